// What all tables and flame graphs have in common: columns, names, shares, colours and their place.
import { deepEqual, equal, match, notEqual, ok } from "node:assert/strict";
import { VIEWPORT, drawn } from "./browser.mjs";
import { box, cellsOf, chosenRow, click, control, fact, follow, goBy, names } from "./reader.mjs";
import { openTab, page, pageTest, press, resize, row, search, text } from "./reader.mjs";
import { chosen, doubleClick, reload, texts, travel } from "./reader.mjs";

const headings = () => texts(".head button");
const sortBy = (title) => click(page.locator(`.head button:text-is("${title}"):visible`));
async function colourBy(label) {
  await page.locator("#colour").selectOption({ label });
  await drawn(page);
}

pageTest("the tree has the text view's columns, which mouse and Tab reach", "server", async () => {
  await resize(800);
  const titles = await headings();
  for (const title of "wait p99 min cpu page-faults cycles IPC".split(" "))
    ok(titles.includes(title), `${title} is not in ${titles}`);
  const [request] = await cellsOf(".rows > *");
  deepEqual([request[titles.indexOf("wait")], request.at(-1)], ["1.94 s", "1.50"]);
  const last = page.locator(".head button").last();
  const isInSight = async () => (await last.boundingBox()).x < 800;
  equal(await isInSight(), false);
  await row("store").hover();
  await page.mouse.wheel(5000, 0);
  await page.locator(".table:not(.more-right)").waitFor();
  ok(await isInSight());
  await page.locator(".head button").nth(2).focus();
  await press("Shift+Tab");
  const [total, name] = await Promise.all(
    [":focus", "[role=columnheader] >> nth=0"].map((each) => page.locator(each).boundingBox()),
  );
  ok(total.x >= name.x + name.width, "the focused heading is not under the names");
  await resize(VIEWPORT.width);
});

pageTest("a metric colours the boxes, as a part of their time or a rate", "server", async () => {
  const fillOf = (name) => box(name).evaluate((each) => each.style.getPropertyValue("--paint"));
  await colourBy("time waited");
  equal(await text(".heat"), "time waited as a part of its host time0100%");
  match(await fillOf("store"), /hottest\) 93%/);
  match(await fillOf("render"), /hottest\) 0%/);
  await box("store").hover();
  match(await text("#tooltip"), /time waited as a part of its host time: 93.3%$/);
  await colourBy("page faults");
  equal(await text(".heat"), "page faults per second of host time0744");
  match(await fillOf("render"), /hottest\) 100%/);
  await colourBy("host time");
  match(await box("request").getAttribute("aria-label"), /self as a part of its host time: 3.1%$/);
  await colourBy("name");
  deepEqual([await text(".heat"), await fillOf("store")], ["", ""]);
});

pageTest("a colour's rate takes in the threads that the box does", "pool", async () => {
  await colourBy("calls");
  const rateOf = async (name) => (await box(name).getAttribute("aria-label")).split(": ").at(-1);
  // Six calls, with the spans and tasks, in 2 ms of its own thread and 6 ms of the workers.
  equal(await rateOf("accept"), "750");
});

pageTest("a share is the same everywhere, by each metric and when zoomed", "all", async () => {
  for (const [metric, share, whole] of [
    ["host time", "68.9%", "25.7 ms"],
    ["device time", "100.0%", "5.20 ms"],
    ["flops", "100.0%", "4.00 M"],
    ["calls", "73.9%", "23"],
  ]) {
    await goBy(metric);
    await doubleClick(box("solve"));
    const basis = `100% is ${whole}, by ${metric}`;
    match(await text(".toolbar > span"), new RegExp(`^Zoomed to ${share}. ${basis}:`));
    deepEqual([(await chosenRow()).split("|")[2], await fact("share")], [share, share]);
    equal(await text(".basis"), `${basis}.`);
    await box("solve").hover();
    ok((await text("#tooltip")).includes(`, ${share}`));
  }
});

pageTest("every match shows, and Enter leads to each", "specks", async () => {
  await search("needle");
  equal(await page.locator(".pin").count(), 2);
  for (const pin of await page.locator(".pin").all()) ok((await pin.boundingBox()).width >= 3);
  await click(control("Collapse all"));
  await page.locator("#search").focus();
  for (const [place, name] of ["wide needle", "thin needle", "deep needle"].entries()) {
    await press("Enter");
    equal(await text("#match-count"), `${place + 1} of 3`);
    equal((await chosenRow()).split("|")[0], name);
    equal(await box(name).getAttribute("aria-selected"), "true");
  }
  await search("no such name");
  deepEqual([await names(), await text(".status")], ["", "No name matches."]);
});

pageTest("a table keeps its place while another tab shows", "specks", async () => {
  await click(control("Expand all"));
  await page.locator(".table").evaluate((view) => (view.scrollTop = 26_000));
  await drawn(page);
  await click(page.locator(".rows .name").nth(10));
  const before = [await names(), await chosenRow()];
  await openTab("Callers");
  await openTab("Scopes");
  deepEqual([await names(), await chosenRow()], before);
  match(page.url(), /fold-scope=\w+\.e0-2505(&|$)/);
});

pageTest("the sort and the zoom are in the address", "all", async () => {
  const view = async () => [await names(), await text(".box span"), await text("[aria-sort]")];
  const opening = await view();
  await sortBy("self");
  await sortBy("self");
  await doubleClick(box("solve"));
  const changed = await view();
  changed.forEach((part, i) => notEqual(part, opening[i]));
  await page.waitForFunction(() => /zoom/.test(location.hash) && /-self/.test(location.hash));
  const link = new URL(page.url()).hash;
  await follow("#scopes.zoom=scopes:length&scopes.sort-scope=nothing");
  deepEqual(await view(), opening);
  await follow(link);
  deepEqual(await view(), changed);

  const other = await page.context().browser().newPage({ viewport: VIEWPORT });
  await other.goto(page.url());
  await drawn(other);
  equal((await other.locator(".rows .name").allTextContents()).join("|"), changed[0]);
  equal((await other.locator(".box span").allTextContents()).join("|"), changed[1]);
  await other.close();
});

pageTest("so are the rows that were expanded and collapsed", "all", async () => {
  const opening = await names();
  await doubleClick(row("gemm"));
  await click(row("hung"));
  equal(await names(), opening.replace("|tile", ""));
  const link = new URL(page.url()).hash;
  await click(row("copy"));
  await click(control("Collapse all"));
  await reload();
  deepEqual([await names(), await chosen()], ["main|hung", "copy"]);
  await travel(-1);
  equal(await names(), opening.replace("|tile", ""));
  await follow(link.replace(/(fold-scope=)\w+/, "$1other"));
  equal(await names(), opening);
  await follow(`${link}.e99-1.c7-99999999999999999999.h-1`);
  equal(await names(), opening.replace("|tile", ""));
});

pageTest("packed figures come out exact", "amounts", async () => {
  await resize(VIEWPORT.width, 1200);
  await sortBy("scope");
  const calls = await texts(".rows > * > :nth-child(5)");
  const expected = [
    5,
    5,
    5,
    5,
    5,
    6,
    7,
    8,
    9,
    10,
    26,
    27,
    1728,
    2 ** 31,
    2 ** 32 + 1,
    2 ** 50,
    0,
    3,
  ];
  deepEqual(
    calls,
    expected.map((count) => count.toLocaleString("en-US")),
  );
  await resize(VIEWPORT.width);
});
