// The top of the page: what `mixprof summary` says.

import { chooseFunction, openPlace } from "./choose.js";
import { categoryColour, colouredName, legend } from "./colours.js";
import { fill, make } from "./dom.js";
import { categoryRows, hottestLines } from "./figures.js";
import { percent } from "./format.js";
import { barCell } from "./list.js";
import { placeName, placeText } from "./listing.js";
import { memo } from "./memo.js";
import { isNarrow } from "./selection.js";

const PATH_HEAD = 2;
const PATH_TAIL = 8;

/** @typedef {import("./scene.js").Recording} Recording */

/**
 * @param {{name: string, weight: number}[]} rows
 * @param {number} whole
 */
function categoryBar(rows, whole) {
  const keys = rows.map(({ name, weight }) => ({
    name: `${name} ${percent(weight, whole, 0)}`,
    colour: categoryColour(name),
    weight,
  }));
  const parts = keys.map(({ name, colour, weight }) =>
    make("span", { title: name, style: `flex: ${weight / whole}; background: var(--${colour})` }),
  );
  return make(
    "div",
    { class: "categories" },
    make("div", { class: "split" }, ...parts),
    legend(keys),
  );
}

/**
 * @param {Recording} recording
 * @param {number[]} path
 */
function pathSteps({ profile }, path) {
  const step = (/** @type {number} */ fn) =>
    make("button", { click: () => chooseFunction(fn) }, colouredName(profile.functions[fn]));
  const head = path.slice(0, PATH_HEAD);
  const tail = path.slice(PATH_HEAD).slice(-PATH_TAIL);
  const gap = path.length > head.length + tail.length && make("span", {}, "\u2026");
  return make("div", { class: "crumbs steps" }, ...head.map(step), gap, ...tail.map(step));
}

/**
 * @param {Recording} recording
 * @param {{place: import("./data.js").Place, weight: number}} line
 * @param {number} whole
 */
function hotLine({ profile, sources }, { place, weight }, whole) {
  const [fn, file, line] = place;
  const { name } = profile.functions[fn];
  const text = placeText(sources, place).trim();
  return make(
    "button",
    { class: "row", title: text, click: () => openPlace(place) },
    make("span", { class: "figure" }, barCell(percent(weight, whole, 0), weight / whole)),
    make("span", { class: "place" }, line ? placeName(sources, file, line) : name),
    make(text ? "code" : "span", { class: "text" }, text || (line ? `in ${name}` : "")),
  );
}

/**
 * @param {string} title
 * @param {import("./dom.js").Child[]} content
 */
function summaryPart(title, ...content) {
  return make("section", { "aria-label": title }, make("h2", {}, title), ...content);
}

/** @param {Recording} recording */
export function summaryPanel(recording) {
  const element = make("div", { class: "summary" });
  const draw = memo(
    /**
     * @param {import("./data.js").Metric} metric
     * @param {boolean} isPart
     * @param {Float64Array} weights
     * @param {import("./tree.js").Weighed} functions
     */
    (metric, isPart, weights, functions) => {
      const [whole] = functions.total;
      const scope = isPart ? " in the whole recording" : "";
      const lines = hottestLines(recording, metric, weights).map((line) =>
        hotLine(recording, line, whole),
      );
      const findings = metric.findings.map(({ id, text, remedy }) =>
        make("li", { "data-id": id }, `${text} ${remedy}`),
      );
      // A drag on the timeline must not move the timeline.
      element.style.minHeight = isPart ? `${element.offsetHeight}px` : "";
      fill(element, [
        metric.ending.length > 0 && make("pre", { class: "ending" }, metric.ending.join("\n")),
        recording.profile.memory &&
          make("p", { class: "memory" }, make("strong", {}, "Memory: "), recording.profile.memory),
        whole > 0 && categoryBar(categoryRows(recording, functions, weights), whole),
        make(
          "div",
          { class: "parts" },
          lines.length > 0 &&
            summaryPart("Your hottest lines", make("div", { class: "hot-lines" }, ...lines)),
          make(
            "div",
            {},
            metric.path.length > 0 &&
              summaryPart(metric.pathHeading + scope, pathSteps(recording, metric.path)),
            findings.length > 0 && summaryPart(`Findings${scope}`, make("ul", {}, ...findings)),
          ),
        ),
        make(
          "p",
          { class: "warnings quiet" },
          isPart && "In the whole recording: ",
          metric.warnings.join(" "),
        ),
      ]);
    },
  );
  return {
    element,
    /** @param {import("./scene.js").Scene} scene */
    show(scene) {
      draw(scene.metric, isNarrow(scene.selection), scene.stackTotals.weights, scene.functions);
    },
  };
}
