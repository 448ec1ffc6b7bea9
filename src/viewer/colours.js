// What each colour means. The colours themselves are in theme.css.

import { make } from "./dom.js";

/** In the order of `enum family`. */
export const FAMILIES = [
  { name: "R", colour: "r" },
  { name: "R builtin", colour: "builtin" },
  { name: "native", colour: "native" },
  { name: "BLAS/LAPACK", colour: "blas" },
  { name: "runtime", colour: "runtime" },
];

const CATEGORY_COLOURS = new Map([
  ["R code", "r"],
  ["R builtins", "builtin"],
  ["native code", "native"],
  ["BLAS/LAPACK", "blas"],
  ["GC", "gc"],
  ["allocation", "allocation"],
  ["JIT", "jit"],
  ["threads spinning", "spinning"],
  ["waiting", "waiting"],
]);

/** @param {string} category */
export function categoryColour(category) {
  return CATEGORY_COLOURS.get(category) ?? "runtime";
}

/** A function that gives today's value of a colour, for a canvas. */
export function palette() {
  const style = getComputedStyle(document.documentElement);
  /** @type {Map<string, string>} */
  const values = new Map();
  return (/** @type {string} */ colour) => {
    if (!values.has(colour)) values.set(colour, style.getPropertyValue(`--${colour}`));
    return values.get(colour) ?? "";
  };
}

/** @param {string} colour */
export function swatch(colour) {
  return make("span", { class: "swatch", style: `background: var(--${colour})` });
}

/** @param {{name: string, colour: string}[]} keys */
export function legend(keys) {
  const items = keys.map((key) => make("li", {}, swatch(key.colour), key.name));
  return make("ul", { class: "legend", "aria-label": "Legend" }, ...items);
}

/**
 * A function's name, after its colour.
 * @param {import("./data.js").NamedFunction} fn
 */
export function colouredName(fn) {
  const name = make("bdi", {}, fn.name);
  return make(
    "span",
    { class: "name", title: fn.fullName },
    swatch(FAMILIES[fn.family].colour),
    name,
  );
}
