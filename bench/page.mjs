// Usage: node bench/page.mjs mixprof|profvis PAGE.html
//
// Prints the medians of the milliseconds that a page takes to draw, to zoom and to search. NA is a
// page that had not drawn within the limit, or a thing that it cannot do.

import { pathToFileURL } from "node:url";
import { launch } from "../tests/viewer/browser.mjs";

const ROUNDS = 5;
const LIMIT_MS = 60000;

// These run in the page. Each action ends when the frame after it has been painted.
const viewers = {
  mixprof: {
    isDrawn: () => performance.getEntriesByName("drawn").length > 0,
    zoom() {
      const flame = document.querySelector(".flame");
      const { left, top } = flame.getBoundingClientRect();
      flame.dispatchEvent(new MouseEvent("click", { clientX: left + 2, clientY: top + 30 }));
    },
    search() {
      const field = document.querySelector("[type=search]");
      field.value = "s";
      field.dispatchEvent(new Event("input"));
    },
  },
  profvis: {
    isDrawn: () => document.querySelector(".profvis-flamegraph .cell") !== null,
    zoom() {
      const cell = document.querySelector(".profvis-flamegraph .cell");
      cell.dispatchEvent(new MouseEvent("dblclick", { bubbles: true }));
    },
  },
};

const painted = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))";

function timeAction(page, action) {
  if (!action) return NaN;
  return page.evaluate(`(async () => {
    await ${painted};
    const start = performance.now();
    ({ ${action} }).${action.name}();
    await ${painted};
    return performance.now() - start;
  })()`);
}

async function measure(page, viewer, url) {
  await page.goto(url, { timeout: LIMIT_MS });
  await page.waitForFunction(viewer.isDrawn, null, { timeout: LIMIT_MS });
  const drawn = await page.evaluate(`${painted}.then(() => performance.now())`);
  return [drawn, await timeAction(page, viewer.zoom), await timeAction(page, viewer.search)];
}

const [name, path] = process.argv.slice(2);
const browser = await launch();
const rounds = [];
while (rounds.length < ROUNDS) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const times = await measure(page, viewers[name], pathToFileURL(path).href).catch((error) =>
    console.error(error.message),
  );
  if (!times) break;
  rounds.push(times);
  await page.close();
}
const median = (i) => rounds.map((times) => times[i]).sort((a, b) => a - b)[rounds.length >> 1];
console.log([0, 1, 2].map((i) => median(i) || "NA").join("\n"));
await browser.close();
