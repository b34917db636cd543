// The main paths in Firefox. With PAGE_BROWSER=firefox-esr, the other files run there too.
import { deepEqual, equal, match, notEqual, ok } from "node:assert/strict";
import { drawn } from "./browser.mjs";
import { chosen, click, control, names, openTab, page, pageTest, press } from "./reader.mjs";
import { row, text, texts } from "./reader.mjs";

const box = (name) => page.locator(`.box[aria-label^="${name},"]`);
const widthOf = async (name) => (await box(name).boundingBox()).width;
const tab = () => text("[role=tab][aria-selected=true]");

/** Playwright does not hear of a step within one document from Firefox. */
async function goBack() {
  await page.evaluate(
    () => new Promise((done) => (addEventListener("popstate", done), history.back())),
  );
  await drawn(page);
}

async function reload() {
  await page.reload();
  await drawn(page);
}

async function expectSoundTab(title) {
  await openTab(title);
  const panel = page.locator("[role=tabpanel]:visible");
  match(await panel.innerText(), /\d/, title);
  equal((await panel.innerHTML()).match(/NaN|undefined|Infinity/), null, title);
}

pageTest("each tab opens", "tabs", async () => {
  match(await page.evaluate(() => navigator.userAgent), /Firefox/);
  const titles = (await texts("[role=tab]")).map((title) => title.replace(/\d+$/, ""));
  equal(
    titles.join(" "),
    "Scopes Callers Stacks Lines Heap Kernels Timeline Steps Energy Diagnostics",
  );
  for (const title of titles) await expectSoundTab(title);
});

pageTest("so does that of the ranks", "job", () => expectSoundTab("Ranks"));

pageTest(
  "a choice, a zoom and a search outlast a reload, and Back undoes them",
  "all",
  async () => {
    await click(box("solve"));
    equal(await text(".rows > [aria-selected=true] .name"), "solve");
    await click(control("Zoom in"));
    await press("/", "t", "i", "Enter");
    await openTab("Timeline");
    await reload();
    deepEqual([await tab(), await chosen()], ["Timeline", "tile"]);
    await goBack();
    deepEqual([await tab(), await names()], ["Scopes", "main|solve|gemm|tile"]);
    equal(await widthOf("solve"), await widthOf("main"));
  },
);

pageTest("the page of a comparison works", "diff", async () => {
  match(await text("#outcome"), /the most time was added in solve/);
  const fill = (name) => box(name).evaluate((each) => getComputedStyle(each).backgroundColor);
  await click(row("legacy"));
  await reload();
  equal(await text(".box[aria-selected=true] small"), "vanished");
  notEqual(await fill("legacy"), await fill("solve"));
  ok((await widthOf("solve")) > 4 * (await widthOf("legacy")));
  await goBack();
  deepEqual([await chosen(), await box("legacy").count()], ["solve", 0]);
});
