// A flame graph with its root at the top, and the breadcrumbs that lead back out of a zoom.

import { legend, palette } from "./colours.js";
import { fill, fitted, freshContext, make, watchLooks } from "./dom.js";
import { adjust, go, indexIn } from "./state.js";
import { Strip } from "./strip.js";
import { hideTooltip, showTooltip } from "./tooltip.js";
import { childrenOf, pathTo } from "./tree.js";

const FLAME_ROW = 20;
const NARROWEST_BOX = 0.5;
const CRUMBS_SHOWN = 5;

/**
 * @typedef {object} FlameModel
 * @property {import("./tree.js").Tree} tree
 * @property {Float64Array} total the widths
 * @property {string} rootLabel
 * @property {import("./data.js").NamedFunction[]} functions
 * @property {(node: number) => string} colourOf
 * @property {(node: number) => string[]} figuresOf the lines of its tooltip
 */

/** @typedef {{node: number, x: number, width: number}} Box */

/**
 * The rows of boxes: first the path to the zoomed node, and then all that is wide enough below it.
 * @param {FlameModel} model
 * @param {number} zoom
 * @param {number} width
 */
function layOut({ tree, total }, zoom, width) {
  const scale = width / total[zoom];
  /** @type {Box[][]} */
  const rows = pathTo(tree, zoom).map((node) => [{ node, x: 0, width }]);
  for (;;) {
    const row = [];
    for (const parent of rows[rows.length - 1]) {
      let x = parent.x;
      for (const node of childrenOf(tree, total, parent.node, NARROWEST_BOX / scale)) {
        row.push({ node, x, width: total[node] * scale });
        x += total[node] * scale;
      }
    }
    if (row.length === 0) return rows;
    rows.push(row);
  }
}

export class Flame {
  /** @type {Box[][]} */
  rows = [];
  /** @type {FlameModel | undefined} */
  model;
  /** @type {?Uint8Array} */
  matches = null;
  zoom = 0;
  chosen = 0;

  /** @param {{name: string, colour: string}[]} keys */
  constructor(keys) {
    this.canvas = make("canvas");
    this.strip = new Strip(FLAME_ROW, 30, (first, end) => [this.paint(first, end)]);
    this.crumbs = make("nav", { class: "crumbs", "aria-label": "Zoom" });
    /** @type {HTMLElement} */
    this.graph = make(
      "div",
      {
        class: "flame",
        tabindex: 0,
        role: "application",
        "aria-label": "Flame graph. The arrow keys zoom to a caller, a callee or a neighbour.",
        click: (event) => this.zoomTo(this.nodeAt(event), go),
        keydown: (event) => this.press(event),
        mousemove: (event) => this.hover(event),
        mouseleave: hideTooltip,
      },
      this.strip.element,
    );
    const head = make("div", { class: "view-head" }, this.crumbs, legend(keys));
    this.element = make("div", {}, head, this.graph);
    watchLooks(this.graph, () => this.redraw());
  }

  /**
   * @param {FlameModel} model
   * @param {string} zoom
   * @param {?Uint8Array} matches
   * @param {number} chosen a function
   */
  show(model, zoom, matches, chosen) {
    this.model = model;
    this.matches = matches;
    this.chosen = chosen;
    const path = pathTo(model.tree, Math.max(indexIn(zoom, model.tree.count), 0));
    while (path.length > 1 && model.total[path[path.length - 1]] === 0) path.pop();
    this.zoom = path[path.length - 1];
    this.showCrumbs(path);
    this.redraw();
  }

  /** @param {number} node */
  labelOf(node) {
    if (!this.model) return "";
    return node ? this.model.functions[this.model.tree.frames[node]].name : this.model.rootLabel;
  }

  /** @param {number[]} path */
  showCrumbs(path) {
    const crumb = (/** @type {number} */ node) =>
      make(
        "button",
        { class: "link", "aria-current": node === this.zoom, click: () => this.zoomTo(node, go) },
        node ? this.labelOf(node) : "All",
      );
    const shown = path.slice(1).slice(-CRUMBS_SHOWN);
    fill(this.crumbs, [
      crumb(0),
      path.length > shown.length + 1 && make("span", {}, "\u2026"),
      ...shown.map(crumb),
      path.length === 1 && make("small", {}, "Click a frame to zoom in."),
    ]);
  }

  redraw() {
    if (!this.model || !this.graph.isConnected) return;
    this.rows = layOut(this.model, this.zoom, this.graph.clientWidth);
    this.strip.redraw(this.rows.length);
  }

  /**
   * @param {number} first
   * @param {number} end
   */
  paint(first, end) {
    const context = freshContext(this.canvas, this.graph.clientWidth, (end - first) * FLAME_ROW);
    const colour = palette();
    for (let row = first; row < end; row++)
      for (const box of this.rows[row])
        this.paintBox(context, colour, box, (row - first) * FLAME_ROW);
    return this.canvas;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {(name: string) => string} colour
   * @param {Box} box
   * @param {number} y
   */
  paintBox(context, colour, { node, x, width }, y) {
    if (!this.model) return;
    const fn = this.model.tree.frames[node];
    const isFaint = node === 0 || (this.matches ? !this.matches[fn] : node < this.zoom);
    const inner = width - Math.min(width / 4, 1);
    context.fillStyle = colour(node ? this.model.colourOf(node) : "runtime");
    context.globalAlpha = isFaint ? 0.25 : 1;
    context.fillRect(x, y, inner, FLAME_ROW - 1);
    context.globalAlpha = 1;
    if (node > 0 && fn === this.chosen && width > 4) {
      context.strokeStyle = colour("text");
      context.lineWidth = 1.5;
      context.strokeRect(x + 0.75, y + 0.75, inner - 1.5, FLAME_ROW - 2.5);
    }
    context.fillStyle = colour(isFaint ? "text" : "on-colour");
    context.fillText(fitted(context, this.labelOf(node), width - 9), x + 5, y + FLAME_ROW / 2);
  }

  /** @param {MouseEvent} event */
  nodeAt(event) {
    const x = event.clientX - this.graph.getBoundingClientRect().left;
    const boxes = this.rows[this.strip.rowAt(event)] ?? [];
    return boxes.find((box) => box.x <= x && x < box.x + box.width)?.node;
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const node = this.nodeAt(event);
    this.graph.style.cursor = node === undefined ? "" : "pointer";
    if (!this.model || node === undefined) return hideTooltip();
    const fn = node ? this.model.functions[this.model.tree.frames[node]] : undefined;
    showTooltip(event, [
      make("strong", {}, this.labelOf(node)),
      fn && make("div", { class: "quiet" }, [fn.language, fn.home].filter(Boolean).join(", ")),
      ...this.model.figuresOf(node).map((line) => make("div", {}, line)),
    ]);
  }

  /**
   * @param {number | undefined} node
   * @param {(changes: Partial<import("./state.js").State>) => void} change
   */
  zoomTo(node, change) {
    if (!this.model || node === undefined) return;
    hideTooltip();
    if (node === 0) change({ zoom: "" });
    else
      change({ zoom: String(node), fn: String(this.model.tree.frames[node]), file: "", line: "" });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (!this.model || event.altKey || event.metaKey) return;
    const { tree, total } = this.model;
    const siblings = this.zoom ? childrenOf(tree, total, tree.parents[this.zoom]) : [];
    const targets = new Map([
      ["ArrowUp", tree.parents[this.zoom]],
      ["ArrowDown", childrenOf(tree, total, this.zoom)[0]],
      ["ArrowLeft", siblings[siblings.indexOf(this.zoom) - 1]],
      ["ArrowRight", siblings[siblings.indexOf(this.zoom) + 1]],
      ["Escape", 0],
    ]);
    if (!targets.has(event.key)) return;
    event.preventDefault();
    const node = targets.get(event.key);
    this.zoomTo(node, adjust);
    if (node !== undefined) this.strip.reveal(pathTo(tree, node).length - 1, "nearest");
  }
}
