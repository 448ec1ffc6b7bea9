// Recording real profiles, opening their pages, and reading what a reader would see.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach } from "node:test";
import { pathToFileURL } from "node:url";
import { launch, settled } from "./browser.mjs";

export { settled };

const browser = await launch();
const opened = [];
after(() => browser.close());
afterEach(async () => {
  const pages = opened.splice(0);
  await Promise.all(pages.map(({ page }) => page.close()));
  assert.deepEqual(
    pages.flatMap(({ problems }) => problems),
    [],
  );
});

export const newPath = (name) => join(mkdtempSync(join(tmpdir(), "viewer")), name);

export function writeFile(name, text) {
  const path = newPath(name);
  writeFileSync(path, text);
  return path;
}

export function mixprof(...args) {
  const env = { ...process.env, COLUMNS: "400", LANG: "C.UTF-8" };
  const options = { cwd: "tests/cases", env, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 };
  return execFileSync("mixprof", args, options);
}

export const json = (...args) => JSON.parse(mixprof(...args, "--format", "json"));

export function record(...args) {
  const path = newPath("profile.mixprof");
  mixprof("run", "-q", "-o", path, ...args);
  return path;
}

export function pageOf(command, ...args) {
  const path = newPath("page.html");
  mixprof(command, ...args, "-o", path);
  return path;
}

// Any error, dialog or request of the page's fails the test.
export async function open(path, fragment = "", options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const problems = [];
  const url = pathToFileURL(path).href;
  opened.push({ page, problems });
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("dialog", (dialog) => problems.push(dialog.message()));
  page.on("request", (request) => request.url().startsWith(url) || problems.push(request.url()));
  await page.goto(url + fragment);
  if (path.endsWith(".html")) await settled(page);
  return page;
}

export async function click(page, role, name, options) {
  await page.getByRole(role, { name, exact: true }).first().click(options);
  await settled(page);
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await settled(page);
}

// The cells of every row of the current view, which draws only those near the window.
export function rowsOf(page) {
  return page.evaluate(async () => {
    const strip = document.querySelector(".stage .strip");
    const height = parseInt(strip.style.getPropertyValue("--row"));
    const rows = [];
    while (rows.length * height < strip.offsetHeight) {
      scrollBy(0, strip.getBoundingClientRect().top + rows.length * height);
      for (let i = 0; i < 2; i++) await new Promise(requestAnimationFrame);
      const first = parseInt(strip.style.paddingTop) / height;
      [...strip.children].forEach((row, i) => {
        const cells = [...row.children].map(
          (cell) => (cell.querySelector("bdi") ?? cell).textContent,
        );
        rows[first + i] = row.ariaLevel ? [...cells, Number(row.ariaLevel)] : cells;
      });
    }
    scrollTo(0, 0);
    return rows;
  });
}

// Whether a figure, as the page prints it, is `value` rounded: a percentage, seconds,
// bytes or a count.
export function isRounded(text, value) {
  if (text === "") return value === 0;
  const [, sign, digits, unit] = text
    .replaceAll(",", "")
    .match(/^([<+\u2212]?)([\d.]+) ?(%|ms|s|[kMG]?B|$)/);
  const scale = { ms: 1000, kB: 1e-3, MB: 1e-6, GB: 1e-9 }[unit] ?? 1;
  const step = 10 ** -(digits.split(".")[1]?.length ?? 0);
  const slack = unit === "%" ? 0.001 : 2e-6 * scale; // JSON has whole microseconds
  const gap = Math.abs((sign === "\u2212" ? -digits : digits) - value * scale);
  const isHeldBack = unit === "%" && (sign === "<" || Number(digits) === 100 - step);
  return gap <= (isHeldBack ? step : step / 2) + slack;
}

// Pairs each row on the page with one of the command's, until none of either is left.
export function assertSameRows(shown, expected, isSame) {
  const left = [...expected];
  for (const row of shown) {
    const at = left.findIndex((other) => isSame(row, other));
    assert.ok(at >= 0, `the command has no row like ${JSON.stringify(row)}`);
    left.splice(at, 1);
  }
  assert.deepEqual(left, []);
  assert.ok(shown.length > 0);
}

// Moves the pointer to a row of the flame graph, at a share of its width, and reads the tooltip.
export async function hoverFlame(page, row, share) {
  const flame = page.locator(".flame");
  const { width } = await flame.boundingBox();
  await flame.hover({ position: { x: width * share, y: row * 20 + 10 } });
  return page.getByRole("tooltip").locator("> *").allTextContents();
}

export async function clickFlame(page, row, share) {
  await hoverFlame(page, row, share);
  await page.mouse.down();
  await page.mouse.up();
  await settled(page);
}

// The colour at a share of a canvas's width, as #rrggbb with an opacity.
export function pixelOf(canvas, share, y) {
  return canvas.evaluate(
    (element, at) => {
      const context = element.getContext("2d");
      const { data } = context.getImageData(element.width * at.share, at.y, 1, 1);
      const hex = [...data.slice(0, 3)].map((byte) => byte.toString(16).padStart(2, "0"));
      return { colour: `#${hex.join("")}`, opacity: data[3] / 255 };
    },
    { share, y },
  );
}

export const colourNamed = (page, name) =>
  page.evaluate((key) => getComputedStyle(document.body).getPropertyValue(`--${key}`), name);
