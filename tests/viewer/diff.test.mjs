// The page that compares two profiles.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertSameRows,
  click,
  clickFlame,
  colourNamed,
  hoverFlame,
  isRounded,
  json,
  open,
  pageOf,
  pixelOf,
  record,
  rowsOf,
  writeFile,
} from "./helpers.mjs";

const version = (grows, shrinks) =>
  record(
    writeFile(
      "steps.R",
      `source("helpers.R")
grows <- function() spin(${grows})
steady <- function() spin(0.6)
shrinks <- function() spin(${shrinks})
main <- function() {
  grows()
  steady()
  shrinks()
}
main()`,
    ),
  );
const files = [version(0.25, 0.9), version(1, 0.2), "--focus", "^main$"];
const html = pageOf("diff", ...files);

test("the flame graph colours what changed, at either profile's widths", async () => {
  const page = await open(html);
  assert.match(await page.locator("h1").textContent(), /^CPU time went from 1\.\d+ s to 1\.\d+ s/);
  const colours = { grows: "much-slower", steady: "same", shrinks: "much-faster" };
  for (const [side, order] of [
    ["after", ["grows", "steady", "shrinks"]],
    ["before", ["shrinks", "steady", "grows"]],
  ]) {
    await click(page, "button", `Widths ${side}`);
    for (const [i, share] of [0.3, 0.7, 0.96].entries()) {
      assert.equal((await hoverFlame(page, 2, share))[0], order[i]);
      const { colour } = await pixelOf(page.locator(".flame canvas"), share, 43);
      assert.equal(colour, await colourNamed(page, colours[order[i]]), order[i]);
    }
  }
  await clickFlame(page, 2, 0.96);
  assert.equal((await hoverFlame(page, 2, 0.02))[0], "grows");
});

for (const [tab, by] of [
  ["Functions", "function"],
  ["Lines", "line"],
])
  test(`the table of ${by}s is the command's`, async () => {
    const page = await open(html);
    await click(page, "tab", tab);
    const { rows } = json("diff", ...files, "--by", by);
    const isSame = ([before, after, change, selfBefore, selfAfter, , name], row) =>
      name.startsWith(row.place ?? row.name) &&
      isRounded(before, row.total_before) &&
      isRounded(after, row.total_after) &&
      isRounded(change, row.total_after - row.total_before) &&
      isRounded(selfBefore, row.self_before) &&
      isRounded(selfAfter, row.self_after);
    assertSameRows(
      await rowsOf(page),
      rows.filter((row) => row.changed),
      isSame,
    );
    await click(page, "checkbox", "Unchanged rows");
    assertSameRows(await rowsOf(page), rows, isSame);
  });
