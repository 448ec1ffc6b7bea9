// Chromium, for the viewer's tests, its benchmark and its screenshot.

import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

export function launch() {
  const found = execFileSync("sh", ["-c", "command -v chromium || command -v chromium-browser"]);
  return chromium.launch({
    executablePath: found.toString().trim(),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

// Waits until the page has drawn what was last asked of it.
export async function settled(page) {
  await page.waitForFunction(() => performance.getEntriesByName("drawn").length > 0);
  await page.evaluate(async () => {
    for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame);
  });
  await page.waitForFunction(() => !document.body.ariaBusy);
}
