// Elements. Text only ever enters the page as text nodes and attribute values.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * An attribute that is a function is a listener, and one that is false or undefined is left out.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => void)>} attributes
 * @param {Child[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  return fill(element, children);
}

/**
 * @template {HTMLElement} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  element.replaceChildren();
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * Clears a canvas, gives it a size in CSS pixels, and returns a context that works in them.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshContext(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  context.textBaseline = "middle";
  return context;
}

/**
 * As much of the text as fits, or nothing if that is too little to read.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} width
 */
export function fitted(context, text, width) {
  const fewest = 3;
  if (width < 8) return "";
  const whole = context.measureText(text).width;
  if (whole <= width) return text;
  const letters = [...text];
  for (let kept = Math.floor((letters.length * width) / whole); kept >= fewest; kept--) {
    const cut = `${letters.slice(0, kept).join("")}\u2026`;
    if (context.measureText(cut).width <= width) return cut;
  }
  return "";
}

/**
 * Calls `redraw` when the element's width or the theme changes.
 * @param {HTMLElement} element
 * @param {() => void} redraw
 */
export function watchLooks(element, redraw) {
  let width = 0;
  new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    redraw();
  }).observe(element);
  new MutationObserver(redraw).observe(document.documentElement, {
    attributeFilter: ["data-theme"],
  });
}
