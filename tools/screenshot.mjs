// Usage: node tools/screenshot.mjs OUT PICTURE.png, through `make screenshot`.
//
// Profiles the demo, and takes a picture of its page.

import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { launch, settled } from "../tests/viewer/browser.mjs";

const [out, picture] = process.argv.slice(2);
const cwd = resolve(out, "screenshot");
cpSync("examples/demo", cwd, { recursive: true });
for (const command of ["run -q clusters.R", "view -o profile.html"])
  execFileSync(resolve(out, "bin/mixprof"), command.split(" "), { cwd, stdio: "inherit" });

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
await page.goto(pathToFileURL(resolve(cwd, "profile.html")).href);
await settled(page);
await page.screenshot({ path: picture });
await browser.close();
