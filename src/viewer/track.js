// The picture of one thread over time: how it spent each moment, above its regions.

import { categoryColour, swatch } from "./colours.js";
import { ENTRY } from "./data.js";
import { fitted, freshContext, make } from "./dom.js";
import { percent } from "./format.js";

const BIN_WIDTH = 3;
const REGION_ROW = 15;
const MOST_REGION_ROWS = 3;

/** @typedef {import("./scene.js").Recording} Recording */
/** @typedef {{from: number, to: number}} Span */

/**
 * @typedef {object} Bins
 * @property {number} count
 * @property {Float64Array} shares for each bin, each category's share of it
 * @property {Int32Array} regions for each bin, the region that was longest at a stretch in it
 */

/**
 * A wait starts at its time, and a sample stands for the CPU time that led up to it.
 * @param {Recording} recording
 * @param {number} track
 * @param {Span} span
 * @param {number} width
 * @returns {Bins}
 */
export function binTrack({ profile, entries }, track, { from, to }, width) {
  const count = Math.max(Math.floor(width / BIN_WIDTH), 1);
  const kinds = profile.categories.length;
  const shares = new Float64Array(count * kinds);
  const regions = new Int32Array(count);
  const longest = new Float64Array(count);
  const scale = count / (to - from);
  let stretch = { bin: -1, region: 0, length: 0 };
  for (let i = entries.firsts[track]; i < entries.firsts[track + 1]; i++) {
    if (entries.metrics[i] !== 0) continue;
    const length = entries.weights[i] * scale;
    const time = (entries.starts[i] - from) * scale;
    const start = entries.kinds[i] & ENTRY.wait ? time : time - length;
    const category = entries.stackCategories[entries.stacks[i]];
    const region = entries.regions[i];
    for (let bin = Math.max(Math.floor(start), 0); bin < Math.min(start + length, count); bin++) {
      const share = Math.min(start + length, bin + 1) - Math.max(start, bin);
      shares[bin * kinds + category] += share;
      if (bin !== stretch.bin || region !== stretch.region) stretch = { bin, region, length: 0 };
      stretch.length += share;
      if (stretch.length > longest[bin]) [longest[bin], regions[bin]] = [stretch.length, region];
    }
  }
  return { count, shares, regions };
}

/**
 * A region and those around it, the outermost first.
 * @param {import("./data.js").Profile} profile
 * @param {number} region
 */
function regionChain({ regions }, region) {
  const chain = [];
  for (; region > 0; region = regions[region].parent) chain.unshift(region);
  return chain;
}

/**
 * For each track, the height of its band of regions. Workers are in their R thread's regions, which
 * they need not repeat.
 * @param {Recording} recording
 */
export function regionBands({ profile, entries }) {
  const seen = entries.tracks.map((_, track) => {
    const regions = new Set();
    for (let i = entries.firsts[track]; i < entries.firsts[track + 1]; i++)
      if (entries.regions[i] > 0) regions.add(entries.regions[i]);
    return [...regions];
  });
  const onMain = new Set(seen.filter((_, track) => entries.tracks[track].isMain).flat());
  return seen.map((regions, track) => {
    const own = regions.filter((region) => entries.tracks[track].isMain || !onMain.has(region));
    const depth = own.reduce(
      (most, region) => Math.max(most, regionChain(profile, region).length),
      0,
    );
    return Math.min(depth, MOST_REGION_ROWS) * REGION_ROW;
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {(name: string) => string} colour
 * @param {import("./data.js").Profile} profile
 * @param {Bins} bins
 * @param {{step: number, top: number}} where
 */
function paintRegions(context, colour, profile, bins, { step, top }) {
  const chains = Array.from(bins.regions, (region) => regionChain(profile, region));
  for (let depth = 0; depth < MOST_REGION_ROWS; depth++) {
    const y = top + depth * REGION_ROW + 1;
    for (let start = 0, end = 0; start < bins.count; start = end) {
      const region = chains[start][depth];
      while (end < bins.count && chains[end][depth] === region) end++;
      if (!region) continue;
      const width = (end - start) * step - 1;
      context.fillStyle = colour("region");
      context.fillRect(start * step, y, width, REGION_ROW - 1);
      context.fillStyle = colour("text");
      const label = fitted(context, profile.regions[region].name, width - 6);
      context.fillText(label, start * step + 4, y + REGION_ROW / 2);
    }
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {(name: string) => string} colour
 * @param {import("./data.js").Profile} profile
 * @param {Bins} bins
 * @param {{width: number, height: number, band: number}} size
 */
export function paintTrack(canvas, colour, profile, bins, { width, height, band }) {
  const context = freshContext(canvas, width, height + band);
  const colours = profile.categories.map(({ name }) => colour(categoryColour(name)));
  const step = width / bins.count;
  for (let bin = 0; bin < bins.count; bin++) {
    const shares = bins.shares.subarray(bin * colours.length, (bin + 1) * colours.length);
    const scale =
      height /
      Math.max(
        shares.reduce((sum, share) => sum + share),
        1,
      );
    const x = Math.round(bin * step);
    let y = height;
    shares.forEach((share, category) => {
      if (share === 0) return;
      y -= share * scale;
      context.fillStyle = colours[category];
      context.fillRect(x, y, Math.round((bin + 1) * step) - x, share * scale);
    });
  }
  if (band > 0) paintRegions(context, colour, profile, bins, { step, top: height });
}

/**
 * @param {import("./data.js").Profile} profile
 * @param {Bins} bins
 * @param {number} along a share of the width
 */
export function describeBin(profile, bins, along) {
  const bin = Math.min(Math.floor(along * bins.count), bins.count - 1);
  const count = profile.categories.length;
  const shares = bins.shares.subarray(bin * count, (bin + 1) * count);
  const whole = Math.max(
    shares.reduce((sum, share) => sum + share),
    1,
  );
  const lines = profile.categories.map(
    ({ name }, i) =>
      shares[i] >= 0.005 &&
      make(
        "div",
        {},
        swatch(categoryColour(name)),
        `${name} ${percent(shares[i] + 1e-9, whole, 0)}`,
      ),
  );
  const regions = regionChain(profile, bins.regions[bin]).map((i) => profile.regions[i].name);
  return [
    regions.length > 0 && make("div", { class: "quiet" }, `in ${regions.join(" \u203a ")}`),
    ...lines,
  ];
}
