// The page of a comparison.
import { deepEqual, equal, match, notEqual, ok } from "node:assert/strict";
import { readFileSync } from "node:fs";
import { drawn } from "./browser.mjs";
import { findFaintTexts } from "./contrast.mjs";
import { box, chosen, click, control, expectSoundView, fact, inBothWidths } from "./reader.mjs";
import { names, page, pageTest, press, resize, row, text, texts } from "./reader.mjs";

const chosenBox = () => page.locator(".box[aria-selected=true]").getAttribute("aria-label");
const chosenName = () => text(".rows > [aria-selected=true] .name");
const side = () => text(".switch [aria-pressed=true]");
const widthOf = async (name) => (await box(name).first().boundingBox()).width;

/** Each box as its label and "red", "blue" or "grey", and "dashed" if it is, by level. */
function boxes() {
  return page.locator(".box[role=treeitem]").evaluateAll((all) => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    return all.map((each) => {
      canvas.fillStyle = getComputedStyle(each).backgroundColor;
      canvas.fillRect(0, 0, 1, 1);
      const [red, , blue] = canvas.getImageData(0, 0, 1, 1).data;
      const colour = red - blue > 15 ? "red" : blue - red > 15 ? "blue" : "grey";
      const dashes = getComputedStyle(each, "::after").borderTopStyle.replace("none", "");
      return `${each.ariaLabel.trim()} ${colour} ${dashes}`.trim();
    });
  });
}

/** The page has each row, caution and outcome that the text has, and no other. */
async function equalsText(name) {
  const report = readFileSync(`${name}.txt`, "utf8").replace(/(?<=\d) us\b/g, " µs");
  const parts = report.replaceAll("->", "→").trim().split("\n\n");
  const [[sides, ...relation], [headings, ...lines]] = parts.map((part) => part.split("\n"));
  equal(`kprof: ${await text("h1")}`, sides);
  deepEqual(
    await texts("#cautions li, #outcome").then(([outcome, ...rest]) => [...rest, outcome]),
    [...relation, ...parts.at(-1).split("\n")],
  );
  deepEqual((await texts(".head button")).slice(2), headings.split(/ {2,}/).slice(1));
  const shown = await page.locator(".rows > *").evaluateAll((rows) =>
    rows.map(({ children: [label, judgement, ...cells] }) => {
      const around = label.querySelector(".context").textContent.slice("in ".length);
      const path = [around, label.querySelector(".name").title].filter(Boolean).join(".");
      const rest = [...cells, judgement].map((cell) => cell.textContent).filter(Boolean);
      return [path, ...rest].join("|");
    }),
  );
  const expected = lines.map((line) => line.replace(" > ", ".").split(/ {2,}/).join("|"));
  deepEqual(shown.sort(), expected.sort());
  const cut = (cells) => cells.filter((cell) => cell.scrollWidth > cell.clientWidth).length;
  equal(await page.locator(".rows > * > :not(:first-child)").evaluateAll(cut), 0);
}

pageTest(
  "the verdict and the figures are the text's, and only changes have colour",
  "times",
  async () => {
    await equalsText("times");
    match(
      await text("#outcome"),
      /^regression: over 10% slower; the most time was added in main.solve$/,
    );
    equal(await names(), "solve|cache|check|legacy|io|steady|main");
    equal(await text("#tally"), "7 rows: 5 changed, 1 new, 1 vanished");
    deepEqual(await boxes(), [
      "(all scopes), grey",
      "main, grey",
      "solve, +100% FAILS red",
      "steady, grey",
      "io, +50% red",
      "check, new red dashed",
      "cache, -75% blue",
    ]);
    equal(((await widthOf("solve")) / (await widthOf("check"))).toFixed(1), "10.0");
    await click(control("old").first());
    equal(((await widthOf("solve")) / (await widthOf("legacy"))).toFixed(1), "5.0");
    ok((await boxes()).includes("legacy, vanished blue dashed"));
    equal(await box("check").count(), 0);
  },
);

pageTest(
  "the graph, the table and the search share a choice, which the URL keeps",
  "times",
  async () => {
    const place = async () => [await chosen(), await chosenName(), await chosenBox(), await side()];
    deepEqual(await place(), ["solve", "solve", "solve, +100% FAILS", "new"]);
    await click(box("io"));
    deepEqual([await chosenName(), await fact("calls")], ["io", "30 → 45"]);
    await press("ArrowRight");
    equal(await chosenName(), "check");
    await click(row("legacy"));
    const vanished = ["legacy", "legacy", "legacy, vanished", "old"];
    deepEqual(await place(), vanished);
    await press("/", ..."che", "Enter", "Enter");
    deepEqual([await names(), await text("#match-count")], ["cache|check", "2 of 2"]);
    await click(control("Zoom in"));
    await page.reload();
    await drawn(page);
    deepEqual(await place(), ["check", "check", "check, new", "new"]);
    equal(await widthOf("check"), await widthOf("main"));
    equal(await page.locator("#search").inputValue(), "che");
    await page.goBack();
    await drawn(page);
    notEqual(await widthOf("check"), await widthOf("main"));
    await click(row("cache"));
    await page.goBack();
    await drawn(page);
    equal(await chosenName(), "check");
    await page.evaluate(() => (location.hash = "diff.row=99-x&diff.box=-1&diff.side=both"));
    await drawn(page);
    deepEqual(await place(), ["solve", "solve", "solve, +100% FAILS", "new"]);
  },
);

pageTest("a function's change shows under the caller that made it", "heap", async () => {
  await equalsText("heap");
  deepEqual((await boxes()).slice(1, 7), [
    "main, +38% FAILS red",
    "load, grey",
    "xmalloc, grey",
    "parse, +300% FAILS red",
    "xmalloc, +300% FAILS red",
    "new_table, new red dashed",
  ]);
  await click(row("xmalloc"));
  equal(await chosenBox(), "xmalloc, +300% FAILS");
  await click(box("xmalloc").first());
  await page.reload();
  await drawn(page);
  deepEqual([await chosenName(), await fact("in this box")], ["xmalloc", "5.86 KiB to 5.86 KiB"]);
  await click(box("walk"));
  await press("ArrowUp");
  equal(await chosenName(), "");
});

pageTest("chance in samples is grey", "lines", async () => {
  await equalsText("lines");
  deepEqual((await boxes()).slice(3), ["hot, +300% red", "cold, grey"]);
});

pageTest("two snapshots go call for call", "window", async () => {
  await equalsText("window");
  deepEqual((await boxes()).slice(1), ["slow, +100% red", "same, grey"]);
});

for (const name of ["items", "runs", "device", "flat", "nothing"])
  pageTest(`the page equals the text: ${name}`, name, () => equalsText(name));

for (const name of ["long", "long-heap"])
  pageTest(`long names leave the main figures in sight: ${name}`, name, async () => {
    const inSight = (headings) =>
      headings
        .filter((each) => each.getBoundingClientRect().right <= innerWidth)
        .map((each) => each.textContent);
    for (const width of [800, 900, 1060, 1200, 1280, 1440, 1920]) {
      await resize(width);
      const shown = await page.locator(".head button").evaluateAll(inSight);
      ok(shown.includes("change"), `at ${width} px: ${shown}`);
      if (width === 1920) deepEqual(shown, await texts(".head button"));
    }
  });

pageTest(
  "the verdict shortens each name, and keeps the text's in a tooltip",
  "long-heap",
  async () => {
    const outcome = await text("#outcome");
    match(outcome, /added in \S*insert_or_assign\(…, V\) \S* › \S*insert_or_assign\(…K&\)/);
    match(outcome, / > .*::allocate\(…\), and about as much under .*::construct\(…\)$/);
    ok(outcome.length < 280, outcome);
    const whole = readFileSync("long-heap.txt", "utf8").trim().split("\n").at(-1);
    equal(await page.locator("#outcome").getAttribute("title"), whole);
  },
);

pageTest("a finding of one side is under the verdict", "findings", async () => {
  const [heading, finding] = readFileSync("findings.txt", "utf8")
    .match(/^found .*\n.*/m)[0]
    .split("\n");
  match(finding, /^request's slowest call/);
  deepEqual(await texts("#one-sided li"), [`${heading} ${finding}`]);
});

pageTest("all text can be read in both themes", "times", async () => {
  for (const change of ["old", "Dark theme", "new", "Dark theme"]) {
    await click(control(change).first());
    const { seen, faint } = await page.evaluate(findFaintTexts);
    deepEqual([seen.length > 50, faint], [true, []]);
  }
});

pageTest("names stay text, and all fits a narrow window", "odd", async () => {
  match(await text("h1"), /^from <script><img src=x>.json to odd.json$/);
  ok((await texts(".rows .name")).includes("<!--"));
  equal(
    await text("#details .note"),
    "Too short to trust: a change within the cost of a scope does not count.",
  );
  await inBothWidths(expectSoundView);
});
