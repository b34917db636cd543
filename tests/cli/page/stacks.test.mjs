// The Callers, Stacks, Lines and Heap tabs.
import { deepEqual, equal, match, ok } from "node:assert/strict";
import { drawnLevels, tooltipAt } from "./plots.mjs";
import { cellsOf, chosen, chosenRow, click, control, goBy, names, openTab } from "./reader.mjs";
import { page, pageTest, press, row, table, text, textView } from "./reader.mjs";
import { reload, visitEveryTab } from "./reader.mjs";

const MARKUP = "</script><img src=x>";
const listing = () => cellsOf(".listing tbody tr");
const figures = async () => (await cellsOf(".rows > *")).map((cells) => cells.slice(1));

pageTest("callers and callees are those of the text view, in recursion too", "calls", async () => {
  await openTab("Callers");
  const shown = [];
  for (const name of (await names()).split("|")) {
    await click(row(name));
    const [, total, share, self, selfShare, calls] = (await chosenRow()).split("|");
    const flat = textView("flat").find((cells) => cells.includes(name));
    ok(
      String(flat).includes(`${self},${selfShare}`),
      `${self} and ${selfShare} are not in ${flat}`,
    );
    shown.push([name, calls, total, share, self]);
    for (const heading of [`Callers of ${name}`, "Callees"])
      shown.push(...(await cellsOf(`[aria-label="${heading}"] tr:has(button)`)));
  }
  const lines = textView("callers").slice(3, -1);
  const expected = lines.map((cells) =>
    cells.map((cell) => cell.replace("from ", "")).filter((cell) => cell !== "to"),
  );
  deepEqual(shown, expected);
});

pageTest("a caller is a link, and the choice goes to and from the tree", "calls", async () => {
  await click(row("visit").first());
  await openTab("Callers");
  equal(await chosen(), "visit");
  await click(page.locator(".edges").getByRole("button", { name: "walk" }).first());
  match(await chosenRow(), /^walk\|/);
  await press("Tab", "Enter");
  equal(await chosen(), "main");
  await openTab("Scopes");
  match(await chosenRow(), /^main\|/);
});

pageTest("samples lie beside the source", "sites", async () => {
  await openTab("Lines");
  equal(await text(".totals dd"), "800 ms|200");
  equal(await names(), `a.c:10 in f|libz.so|b.c:7 in f|a.c:30 in ${MARKUP}`);
  deepEqual((await figures())[0], ["560 ms", "70.0%", "140"]);
  equal(await text(".rows > :has(.badge.warning) .name"), `a.c:30 in ${MARKUP}`);
  deepEqual(await listing(), [
    ["⋯"],
    ["9", "{"],
    ["560 ms", "70.0%", "10", "\twork();"],
    ["11", "  grab();"],
    ["⋯"],
    ["8.00 ms", "1.0%", "?", "30", `\\x1b[31m${MARKUP}`],
  ]);
  await press("/", "Enter", "ArrowDown");
  match(await text(".listing"), /^libz.so: It has no line numbers/);
  await press("ArrowDown");
  match(await text(".listing"), /^b.c:7 in f: Its source was not found/);
  await click(control("by scope"));
  equal(await names(), `${MARKUP}|main|(no scope)`);
  await press("/", "3", "0", "Enter", "End");
  equal(await names(), `main|a.c:30 in ${MARKUP}`);
  match(await text(".listing [aria-current] td"), /\|30\|/);
});

pageTest("the heap goes by line, by scope and over time", "sites", async () => {
  await openTab("Heap");
  equal(await text(".totals dd"), "4.00 MiB|123,456,789,022|3.00 MiB|1.00 MiB");
  equal(await names(), "a.c:11 in f|libz.so");
  deepEqual(await figures(), [
    ["4.00 MiB", "100.0%", "3.00 MiB", "1.00 MiB", "123,456,789,013"],
    ["90 B", "0.0%", "10 B", "9"],
  ]);
  const count = page.locator(".rows :text('123,456'):visible");
  ok(await count.evaluate((cell) => cell.scrollWidth <= cell.clientWidth), "it is not cut short");
  equal(await text(".listing th"), "bytes|%|peak|live||line|");
  equal(
    await text(".listing [aria-current] td"),
    "4.00 MiB|100.0%|3.00 MiB|1.00 MiB||11|  grab();",
  );
  await click(control("by scope"));
  equal(await names(), `${MARKUP}|main|(no scope)`);
  deepEqual((await figures())[1], ["1.00 MiB", "25.0%", "1.00 MiB", "1.00 MiB", "1"]);
  deepEqual(await drawnLevels(0, [0.1, 0.9], 1), [2, 2]);
  match(await tooltipAt(0.4, 1), /s in fill\|Heap of process 5: 1.00 MiB; of process 6: 2.00 MiB$/);
  await visitEveryTab();
});

pageTest("a metric on stacks sorts its tab, and sizes the flame graph", "sites", async () => {
  await openTab("Scopes");
  await goBy("live bytes");
  equal(await text(".box span"), "all|main");
  await openTab("Heap");
  await click(control("by scope"));
  equal(await names(), `main|(no scope)|${MARKUP}`);
  await goBy("bytes at the peak");
  equal(await names(), `${MARKUP}|main|(no scope)`);
  deepEqual((await figures())[0].slice(0, 2), ["2.00 MiB", "66.7%"]);
});

pageTest("call stacks go from the top and from the bottom", "deep", async () => {
  equal(await text("[role=tab][aria-selected=true]"), "Stacks");
  const tree = "[solve]|main|slow|memcmp|fast|memcmp|(unknown callers)|walk";
  equal(await names(), tree);
  equal(await text(".box span"), `all|${tree}`);
  deepEqual((await figures())[3], ["600 ms", "60.0%", "600 ms"]);
  equal(await text(".rows .badge"), "cut");
  await click(page.locator(".box:visible", { hasText: "fast" }));
  match(await chosenRow(), /^fast.*\|250 ms\|/);
  await click(control("from the bottom"));
  equal(await names(), "memcmp|walk");
  await click(page.locator(".box:visible", { hasText: "slow" }));
  equal(await chosenRow(), "slow|600 ms|60.0%");
  await click(row("walk"));
  await press("Enter");
  await reload();
  equal(await names(), "memcmp|slow|fast|walk|(unknown callers)");
  await goBy("live bytes");
  equal(await text(".box span"), "all|xmalloc|leaker|main");
});

for (const [name, metric] of [
  ["unscoped", /by sampled time/],
  ["unscoped-heap", /by .*bytes/],
])
  pageTest(`without scopes, the stacks go by what was measured: ${name}`, name, async () => {
    await openTab("Stacks");
    match(await text(".toolbar"), metric);
    await visitEveryTab();
  });

pageTest("without scopes or source, the line table stands alone", "textless", async () => {
  equal(await text("[role=tab]"), "Scopes|Stacks|Lines|Diagnostics");
  await openTab("Lines");
  match(await names(), /^a.c:10 in f\|b.c:7 in f\|/);
  equal(await page.locator(".listing").count(), 0);
});

pageTest("a long file shows the lines around the chosen one", "long", async () => {
  const isInSight = () =>
    page.locator(".listing [aria-current]").evaluate((line) => {
      const { x, y } = line.getBoundingClientRect();
      return line.contains(document.elementFromPoint(x + 5, y + 5));
    });
  await openTab("Lines");
  for (const line of [15000, 2]) {
    await click(row(`a.c:${line}`));
    equal(await text(".listing [aria-current] td:last-child"), `line${line};`);
    ok(await isInSight());
    ok((await page.locator(".listing tr").count()) < 1100);
  }
});

pageTest("functions and files of one name are told apart", "namesakes", async () => {
  await openTab("Lines");
  match(
    await names(),
    /^b\/util.c:2 in helper\|.*a\/util.c:2 in helper.*\|fem.cc:9 in .*assemble_matrix/,
  );
  for (const folder of ["a", "b"]) {
    await click(row(`${folder}/util.c:2 in helper`));
    equal(await text(".listing [aria-current] td:last-child"), `in_${folder}();`);
    equal(await text(".own .place"), `/p/${folder}/util.c:2`);
  }
  deepEqual(await table("In scopes"), [
    ["run › solve", "400 ms", "80.0%"],
    ["run › load", "100 ms", "20.0%"],
  ]);
  deepEqual(await table("Called from"), [["main.c:5 in main", "500 ms", "100.0%"]]);
  await openTab("Stacks");
  await click(control("from the bottom"));
  await click(row("helper in a/util.c"));
  equal(await chosenRow(), "helper in a/util.ca/util.c:2|200 ms|20.0%");
  deepEqual(await table("Lines"), [["a/util.c:2in_a();", "200 ms"]]);
  deepEqual((await table("Metrics")).at(-1), ["bytes allocated", "1.00 MiB", "100.0%"]);
});

pageTest("stacks, lines and the heap follow the chosen scope", "namesakes", async () => {
  await openTab("Scopes");
  await click(row("load"));
  await openTab("Stacks");
  equal(await names(), "[load]|main|helper in a/util.c|helper in b/util.c");
  deepEqual((await figures())[2], ["200 ms", "66.7%", "200 ms"]);
  await click(control("from the bottom"));
  equal(
    await text(".box span"),
    "all|helper in a/util.c|main|[load]|helper in b/util.c|main|[load]",
  );
  await openTab("Lines");
  equal(await text(".totals dd"), "300 ms|300");
  await click(row("b/util.c:2 in helper"));
  equal(await text(".listing [aria-current] td"), "100 ms|33.3%||2|in_b();");
  await click(control("All scopes"));
  equal(await text(".listing [aria-current] td"), "500 ms|50.0%||2|in_b();");
  await click(control("run › solve"));
  equal(await text(".totals dd"), "500 ms|500");
  await openTab("Heap");
  equal(await text(".empty"), "No line in solve has any bytes allocated.");
  await openTab("Scopes");
  equal(await chosen(), "solve");
});

pageTest("a row chooses its scope, and the URL keeps both", "namesakes", async () => {
  await openTab("Stacks");
  const all = await figures();
  await click(row("helper in a/util.c"));
  deepEqual(await figures(), all);
  await reload();
  deepEqual(await figures(), all);
  match(await chosenRow(), /^helper in a/);
  await openTab("Lines");
  await click(control("by scope"));
  match(await chosenRow(), /^load/);
  await click(row("solve"));
  await reload();
  match(await chosenRow(), /^solve/);
  await openTab("Stacks");
  match(await chosenRow(), /^\[solve\]/);
});

pageTest("any metric on stacks colours their flame graph", "namesakes", async () => {
  await openTab("Stacks");
  await page.locator("#colour").selectOption({ label: "bytes allocated" });
  const label = (name) =>
    page.locator(`.box[aria-label^="${name}"]:visible`).first().getAttribute("aria-label");
  match(
    await label("helper in a"),
    /200 ms, bytes allocated per second of sampled time: 5.00 MiB$/,
  );
  equal(await label("[solve]"), "[solve], 500 ms");
});
