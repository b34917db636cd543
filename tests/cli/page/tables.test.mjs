// What all tables and flame graphs have in common: columns, names, shares, colours and their place.
import { deepEqual, equal, match, notEqual, ok } from "node:assert/strict";
import { test } from "node:test";
import { VIEWPORT, drawn } from "./browser.mjs";
import { findFaintTexts } from "./contrast.mjs";
import { cellsOf, chosen, chosenRow, click, control, fact, goBy, names } from "./reader.mjs";
import { openTab, page, pageTest, press, row, table, text, texts } from "./reader.mjs";

const box = (name) => page.locator(`.box[aria-label^="${name},"]:visible`);
const headings = () => texts(".head button");
const sortBy = (title) => click(page.locator(`.head button:text-is("${title}"):visible`));
const tabTitles = () =>
  page.getByRole("tab").evaluateAll((tabs) => tabs.map((tab) => tab.firstChild.textContent));

async function resize(width, height = VIEWPORT.height) {
  await page.setViewportSize({ width, height });
  await drawn(page);
}

async function colourBy(label) {
  await page.locator("#colour").selectOption({ label });
  await drawn(page);
}

async function search(query) {
  await page.locator("#search").fill(query);
  await drawn(page);
}

async function assertContrast(where) {
  for (const theme of ["first", "second"]) {
    const { count, faint } = await page.evaluate(findFaintTexts);
    ok(count > 10, `${where} has only ${count} texts`);
    deepEqual(faint, [], `${where}, in the ${theme} theme`);
    await page.evaluate(() => document.documentElement.classList.toggle("dark"));
  }
}

/** Runs in the page. The headings that no press of Shift and the right arrow shows whole. */
function findLostColumns(view) {
  const [pinned, ...all] = view.querySelectorAll("[role=columnheader]");
  const lost = new Set(all);
  for (let last = -1; view.scrollLeft !== last;) {
    const [frame, name] = [view, pinned].map((part) => part.getBoundingClientRect());
    if (Math.abs(name.left - frame.left) > 1) return ["the names"];
    for (const heading of lost) {
      const { left, right, width } = heading.getBoundingClientRect();
      if (width > 0 && left >= name.right - 1 && right <= frame.right + 1) lost.delete(heading);
    }
    last = view.scrollLeft;
    view.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", shiftKey: true }));
  }
  return [...lost].map((heading) => heading.textContent);
}

/** Runs in the page. The plain tables that are cut off by something that does not scroll. */
function findCutTables() {
  const isCut = (view) => {
    let frame = view.parentElement;
    while (frame !== document.body && getComputedStyle(frame).overflowX === "visible")
      frame = frame.parentElement;
    const isWider = view.getBoundingClientRect().right > frame.getBoundingClientRect().right + 1;
    return isWider && getComputedStyle(frame).overflowX !== "auto";
  };
  return [...document.querySelectorAll("table")].filter(isCut).map((view) => view.ariaLabel);
}

const visited = new Set();
for (const name of ["full", "stacks", "wrapped"])
  pageTest(`each tab has contrast, and all its columns at 800 px: ${name}`, name, async () => {
    await resize(800, 1600);
    for (const title of await tabTitles()) {
      if (visited.has(title)) continue;
      visited.add(title);
      await openTab(title);
      await assertContrast(title);
      deepEqual(await page.evaluate(findCutTables), [], title);
      for (const view of await page.locator(".table:visible").all())
        deepEqual(await view.evaluate(findLostColumns), [], title);
    }
    await resize(VIEWPORT.width);
  });

test("those were all the tabs", () => {
  const all = "Callers Diagnostics Energy Heap Kernels Lines Ranks Scopes Stacks Steps Timeline";
  deepEqual(
    all.split(" ").filter((title) => !visited.has(title)),
    [],
  );
});

pageTest("badges, matches and faded boxes have contrast", "all", async () => {
  await click(row("hung"));
  await assertContrast("a chosen row with a badge");
  await search("so");
  await click(box("solve"), { clickCount: 2 });
  await assertContrast("a search in a zoomed graph");
  await page.evaluate(() => (document.querySelector("h1").style.opacity = 0.5));
  equal((await page.evaluate(findFaintTexts)).faint.length, 1, "the check finds faint text");
});

pageTest("a box of any hue or heat has contrast", "all", async () => {
  await page.evaluate(() => {
    const model = document.querySelector(".box:not(.root):has(small)");
    const hues = Array.from({ length: 36 }, (_, i) => ["--hue", 10 * i]);
    const heats = ["hottest", "coldest", "neutral"].map((name) => ["--paint", `var(--${name})`]);
    const boxes = [...hues, ...heats].map(([name, value], i) => {
      const copy = model.cloneNode(true);
      copy.style = `${name}: ${value}; left: ${(i % 8) * 110}px; top: ${(i >> 3) * 23}px; width: 110px`;
      return copy;
    });
    model.parentElement.replaceChildren(...boxes);
  });
  await assertContrast("the boxes");
});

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
    await click(box("solve"), { clickCount: 2 });
    const basis = `100% is ${whole}, by ${metric}`;
    match(await text(".toolbar > span"), new RegExp(`^Zoomed to ${share}. ${basis}:`));
    deepEqual([(await chosenRow()).split("|")[2], await fact("share")], [share, share]);
    equal(await text(".basis"), `${basis}.`);
    await box("solve").hover();
    ok((await text("#tooltip")).includes(`, ${share}`));
  }
});

pageTest("a long name keeps its method and what differs", "names", async () => {
  const expected = [/float.*::assemble/, /double.*::assemble/, /factorise/];
  for (const width of [800, VIEWPORT.width]) {
    await resize(width);
    for (const selector of [".rows .name", ".box span"]) {
      const labels = page.locator(`${selector}:text-matches("assemble|factorise")`);
      const shown = await labels.allTextContents();
      expected.forEach((pattern, i) => match(shown[i], pattern));
      const isCut = (label) => label.scrollWidth > label.clientWidth;
      for (const label of await labels.all()) equal(await label.evaluate(isCut), false);
    }
    match(await names(), /\|select.*buyers.*payment\|select.*guests.*payment$/);
  }
  await click(page.locator(".rows .name").nth(1));
  match(await chosen(), /FiniteElementSolver<.*float.*>::assemble\(…\)$/);
  match(await text(".full-name"), /^physics::.*unsigned long\)$/);
});

pageTest("scopes of one name show their own files", "names", async () => {
  deepEqual(await texts(".rows .badge"), ["a/util.c", "b/util.c"]);
  await click(row("helper").last());
  equal(await text("#details .place"), "/src/b/util.c:9");
  await click(control(/^callers$/));
  deepEqual([await fact("share"), (await chosenRow()).split("|")[2]], ["2.0%", "3.0%"]);
  match(await text(".basis"), /The 2 scopes of this name have 3.0%.$/);
  await click(row("helper"));
  equal(await text("#details section:first-child .place"), "");
  const [heavier, lighter] = await table("Called from");
  match(heavier[0], /double.*\/src\/b\/util.c:9$/);
  match(lighter[0], /float.*\/src\/a\/util.c:3$/);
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
});

pageTest("the sort and the zoom are in the address", "all", async () => {
  const view = async () => [await names(), await text(".box span"), await text("[aria-sort]")];
  const opening = await view();
  await sortBy("self");
  await sortBy("self");
  await click(box("solve"), { clickCount: 2 });
  const changed = await view();
  changed.forEach((part, i) => notEqual(part, opening[i]));
  await page.waitForFunction(() => /zoom/.test(location.hash) && /-self/.test(location.hash));
  const link = new URL(page.url()).hash;
  const follow = async (hash) => {
    await page.evaluate((to) => {
      location.hash = to;
      return new Promise((done) => addEventListener("hashchange", done));
    }, hash);
    await drawn(page);
  };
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
