// The ways to choose a function or a line, which are the same in every view.

import { adjust, go } from "./state.js";

/**
 * @param {number} fn
 * @param {boolean} isByKey
 */
export function chooseFunction(fn, isByKey = false) {
  (isByKey ? adjust : go)({ fn: String(fn), file: "", line: "" });
}

/** @param {number} fn */
export function openFunction(fn) {
  go({ view: "source", fn: String(fn), file: "", line: "" });
}

/** @param {import("./data.js").Place} place */
export function openPlace([fn, file, line]) {
  go({ view: "source", fn: String(fn), file: line ? String(file) : "", line: String(line || "") });
}
