// Every tab can be read: its text has contrast, and its columns can be reached.
import { deepEqual, equal, ok } from "node:assert/strict";
import { test } from "node:test";
import { findFaintTexts, watchCanvasTexts } from "./contrast.mjs";
import { box, click, control, follow, openTab, page, pageTest } from "./reader.mjs";
import { resize, row, search, doubleClick } from "./reader.mjs";

const tabTitles = () =>
  page.getByRole("tab").evaluateAll((tabs) => tabs.map((tab) => tab.firstChild.textContent));

async function assertContrast(where) {
  for (const theme of ["first", "second"]) {
    const { seen, faint } = await page.evaluate(findFaintTexts);
    ok(seen.length > 10, `${where} has only ${seen.length} texts`);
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
  await doubleClick(box("solve"));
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

pageTest("so has the text of the timeline, and that which styles add", "all", async () => {
  await page.evaluate(watchCanvasTexts);
  const seen = [];
  async function look() {
    const found = await page.evaluate(findFaintTexts);
    deepEqual(found.faint, []);
    seen.push(...found.seen);
  }
  await resize(900);
  for (const place of ["scope=gemm", "tab=Timeline", "tab=Timeline&search=solve"]) {
    await follow(place);
    await look();
    await click(control("Dark theme"));
    await look();
  }
  for (const label of [/^p50$/, /^↓ $/, /^›$/, /^Search names/, /^solve {2}\d/, /^replay \d+$/])
    ok(
      seen.some((each) => label.test(each)),
      `${label} was not judged`,
    );
  await page.locator("canvas").evaluate((canvas) => {
    const pen = canvas.getContext("2d");
    pen.fillRect(0, 30, 100, 30);
    pen.fillText("unseen", 10, 45);
  });
  deepEqual((await page.evaluate(findFaintTexts)).faint, ['"unseen" has 1.00']);
});
