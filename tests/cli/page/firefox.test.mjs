// The main paths in Firefox. With PAGE_BROWSER=firefox-esr, the other files run there too.
import { deepEqual, equal, match, notEqual, ok } from "node:assert/strict";
import { box, chosen, click, control, names, openTab, page, pageTest, press } from "./reader.mjs";
import { doubleClick, reload, row, tab, text, texts, travel } from "./reader.mjs";

const widthOf = async (name) => (await box(name).boundingBox()).width;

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
    await travel(-1);
    deepEqual([await tab(), await names()], ["Scopes", "main|solve|gemm|tile"]);
    equal(await widthOf("solve"), await widthOf("main"));
  },
);

pageTest("a double click zooms and folds", "all", async () => {
  await doubleClick(box("solve"));
  equal(await widthOf("solve"), await widthOf("all"));
  await doubleClick(row("main"));
  equal(await names(), "main|hung");
  await openTab("Timeline");
  await doubleClick(page.locator("canvas"), { position: { x: 400, y: 270 } });
  equal(await text(".status"), "0.6 ms to 17.1 ms");
});

pageTest("the page of a comparison works", "diff", async () => {
  match(await text("#outcome"), /the most time was added in solve/);
  const fill = (name) => box(name).evaluate((each) => getComputedStyle(each).backgroundColor);
  await click(row("legacy"));
  await reload();
  equal(await text(".box[aria-selected=true] small"), "vanished");
  notEqual(await fill("legacy"), await fill("solve"));
  ok((await widthOf("solve")) > 4 * (await widthOf("legacy")));
  await travel(-1);
  deepEqual([await chosen(), await box("legacy").count()], ["solve", 0]);
});
