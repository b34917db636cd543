// The reader's place: the URL, the ways to a slow call, the search, and what each tab opens on.
import { deepEqual, equal, match, ok } from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { VIEWPORT, drawn } from "./browser.mjs";
import { chosen, click, control, fact, follow, goBy, openTab, page, pageTest } from "./reader.mjs";
import { press, reload, resize, row, tab, table, text, texts, travel } from "./reader.mjs";

const range = () => text(".toolbar:has(h2:text-is('Timeline')) .status");
const call = () => text("footer [role=status]");
const tally = () => text("#match-count");
const way = (name) => page.locator(`.ways button:text-is("${name}")`);
const stepAt = (place) => page.evaluate((i) => navigation.entries().at(i).key, place);

/** All that the URL has to keep. */
const view = () =>
  page.evaluate(() =>
    [
      ...document.querySelectorAll(`select, input, [role=tab][aria-selected=true], #details .path,
        #details h2, .call[open] summary, [role=tabpanel]:not([hidden]) :is(.status, footer)`),
    ].map((each) => each.value ?? each.textContent),
  );

/** The lefts of the runs of pixels in one row of the timeline, right of the names, that pass. */
function runsAt(y, colour) {
  return page.locator(".timeline canvas").evaluate(
    (canvas, [top, rgba]) => {
      const copy = new OffscreenCanvas(canvas.width, 1).getContext("2d");
      copy.drawImage(canvas, 0, -top);
      const { data } = copy.getImageData(0, 0, canvas.width, 1);
      const passes = (x) =>
        rgba ? String(data.slice(4 * x, 4 * x + 4)) === rgba : data[4 * x + 3] > 0;
      const all = Array.from({ length: canvas.width - 132 }, (_, x) => x + 132);
      return all.filter((x) => passes(x) && (x === 132 || !passes(x - 1)));
    },
    [y, colour],
  );
}

/** Whether a lane, by the y of its top, is hatched near the timeline's left end. */
const isHatched = async (y) => (await runsAt(y + 1)).filter((x) => x < 232).length > 10;

pageTest("Back, Forward and a reload give the same views", "ring", async () => {
  const views = [await view()];
  for (const act of [
    () => click(row("flush")),
    () => goBy("calls"),
    () =>
      page
        .locator("#colour")
        .selectOption({ label: "host time" })
        .then(() => drawn(page)),
    () => click(way("slowest call")),
    () => click(control("Show it on the timeline")),
    () => click(control("Zoom out")),
    () => press("/", "f", "l", "u"),
  ]) {
    await act();
    views.push(await view());
  }
  equal(new Set(views.map(String)).size, views.length);
  await reload();
  for (const earlier of views.toReversed().slice(0, -1)) {
    deepEqual(await view(), earlier);
    await travel(-1);
  }
  deepEqual(await view(), views[0]);
  await travel(5);
  deepEqual(await view(), views[5]);
});

pageTest("a long run of keys is one step, and its end reaches the URL", "ring", async () => {
  await openTab("Timeline");
  const before = await stepAt(-1);
  await page.locator(".timeline").evaluate(async (timeline) => {
    for (const key of "www" + "ad".repeat(150) + "w") {
      timeline.dispatchEvent(new KeyboardEvent("keydown", { key }));
      await null;
    }
  });
  await page.waitForFunction(() => {
    const [from, to] = location.hash.match(/time=(\d+)\.\.(\d+)/).slice(1);
    return to - from < 10e6;
  });
  equal(await stepAt(-2), before);
});

pageTest("a stale or mangled link gives a sensible view", "ring", async () => {
  const first = await view();
  for (const fragment of [
    "%E0%A4%A&&==&tab=Nothing&scope=1-gone&step=9&name=%00&call=9&metric=x&colour=y&time=5..1",
    "scope=__proto__&call=length&time=..Infinity&timeline.call=0-0-NaN&Scopes.zoom=-1",
  ]) {
    await follow(fragment);
    deepEqual(await view(), first);
  }
  await follow("tab=Timeline&scope=99-flush&time=1e30..1e31&timeline.call=%3Cimg%3E");
  await reload();
  deepEqual([await chosen(), await range()], ["flush", "0 ms to 151 ms"]);
});

pageTest("a slow call leads to the timeline, or says that it is not there", "ring", async () => {
  await click(page.locator("#findings button:text-is('timeline')"));
  equal(await tab(), "Timeline");
  match(await call(), /^request · 31.0 ms · from 111.0 ms on replay \d+$/);
  equal(await range(), "107.9 ms to 145.1 ms");
  deepEqual((await table("Spent in"))[0], ["flush", "1", "30.5 ms", "98.4%"]);
  await click(page.locator(".call summary").nth(1));
  match(await text(".call[open] .way"), /^It is not among the calls that the timeline kept/);
  await press("/", "ArrowDown", "Escape");
  // The first thread has lost calls. The second has lost none, and was idle after its one.
  deepEqual([await isHatched(33), await isHatched(92)], [true, false]);
  await page.locator(".timeline canvas").hover({ position: { x: 300, y: 40 } });
  match(await text("#tooltip"), /^Calls not kept/);
});

pageTest("steps, spans and streams are hatched where they lost calls", "rings", async () => {
  await follow("tab=Timeline&time=0..41000000");
  deepEqual(await Promise.all([33, 69, 105, 141].map(isHatched)), [true, true, true, true]);
  await follow("tab=Timeline&time=38500000..41000000");
  deepEqual(await Promise.all([33, 69, 105, 141].map(isHatched)), [false, false, false, false]);
});

pageTest("a track that lost a generator's stretches is hatched", "generator", async () => {
  await follow("tab=Timeline&time=0..40000000");
  equal(await isHatched(33), true);
});

// Each process has steps, a thread, spans and a stream. Only the threads of runs keep their counts.
for (const [name, expected] of Object.entries({
  "untraced-runs": "....",
  "untraced-ranks": "....",
  "mixed-runs": ".....//.",
  "full-ranks": "////////",
}))
  pageTest(`a merge is hatched only where the counts show a loss: ${name}`, name, async () => {
    await follow("tab=Timeline&time=0..19000000");
    const tops = [...expected].map((_, track) => 33 + 36 * track);
    const hatched = await Promise.all(tops.map(isHatched));
    equal(hatched.map((is) => (is ? "/" : ".")).join(""), expected);
    match(await text("footer"), expected.includes("/") ? /blanks may hide some$/ : /not kept$/);
  });

pageTest("a time in which tracing was off is hatched", "paused", async () => {
  await follow("tab=Timeline&time=60000000..70000000");
  equal(await isHatched(56), true);
  await follow("tab=Timeline&time=90000000..90400000");
  equal(await isHatched(56), false);
});

pageTest("the search steps through its matches, and shows the thinnest", "needles", async () => {
  await press("/", "n", "e", "e");
  equal(await tally(), "2 matches");
  await press("Enter", "Enter");
  deepEqual([await tally(), await chosen()], ["2 of 2", "needle"]);
  await openTab("Timeline");
  equal(await tally(), "3 matches");
  const accent = await page.locator(".brand").evaluate((each) => getComputedStyle(each).color);
  const colour = `${accent.match(/\d+/g)},255`;
  deepEqual([(await runsAt(125, colour)).length, (await runsAt(22, colour)).length], [3, 3]);
  await press("/", "Shift+Enter");
  equal(await tally(), "3 of 3");
  await click(control("Next match"));
  equal(await tally(), "1 of 3");
  match(await call(), /^needle · 100 ns · from 300.000000 ms/);
  await press("/", "x");
  deepEqual([await tally(), await control("Next match").count()], ["0 matches", 0]);
});

pageTest("Down keeps the time, and other tabs keep the scope", "needles", async () => {
  await follow("tab=Timeline&time=320000000..420000000");
  const before = await range();
  await press("/", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown");
  deepEqual([await chosen(), await range()], ["straw", before]);
  await press("Escape");
  await click(page.locator(".timeline canvas"), { position: { x: 200, y: 80 } });
  await press("ArrowDown");
  equal(await chosen(), "hay", "the click was at its time, though the middle of main is not");
  await follow("");
  await click(row("leaf").first());
  const leaf = async () => [await text("#details .path"), await chosen()];
  await openTab("Callers");
  deepEqual(await leaf(), ["main › straw", "leaf"]);
  await click(row("leaf"));
  await openTab("Steps");
  deepEqual(await leaf(), ["step", "run"]);
  await reload();
  await openTab("Scopes");
  deepEqual(await leaf(), ["main › straw", "leaf"]);
});

pageTest("every open thread can be reached, by its whole id", "threads", async () => {
  await resize(600);
  await page.evaluate(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    globalThis.written = new Set();
    CanvasRenderingContext2D.prototype.fillText = function (label, ...rest) {
      globalThis.written.add(label);
      fillText.call(this, label, ...rest);
    };
  });
  await openTab("Timeline");
  await press("/", "w", "Shift+Enter");
  match(await call(), / on 4193999: io-worker-pool 4194249$/);
  const written = await page.evaluate(() => [...globalThis.written]);
  ok(
    written.some((each) => /^4193999: .*….* 4194249$/.test(each)),
    String(written),
  );
  await click(page.locator("#details").getByText("and 50 more"));
  equal((await table("Threads")).at(-1)[0], "io-worker-pool 4194249");
  await openTab("Diagnostics");
  await click(page.locator(".sheet").getByText("and 50 more"));
  equal((await table("Still open")).length, 250);
  await page.locator("#search").fill("4194249");
  deepEqual(await table("Still open"), [["wait ", "io-worker-pool 4194249", "1.00 ms"]]);
});

pageTest("a crash is in the heading, and each tab has its own warnings", "warned", async () => {
  equal(await text("#summary strong"), "crashed with signal 11 (SIGSEGV)");
  const shown = {};
  for (const title of ["Scopes", "Stacks", "Lines", "Heap"]) {
    await follow(`tab=${title}`);
    shown[title] = (await texts(".warnings li")).map((each) => each.replace("Warning: ", ""));
  }
  deepEqual(shown, {
    Scopes: ["no meter", "</script><img src=x>"],
    Stacks: ["on ticks", "9 allocations are not counted"],
    Lines: ["on ticks"],
    Heap: ["9 allocations are not counted"],
  });
});

pageTest("each warning of `kprof run` is about the data that it lacks", "incomplete", async () => {
  await openTab("Diagnostics");
  const subjects = {
    "the program has another version": "all data",
    "the calls and times are missing": "scopes",
    "parallel regions": "scopes",
    "call stacks have only": "samples, heap",
    "the table of call stacks": "samples, heap",
    "9 allocations": "heap",
    "the live and peak bytes": "heap",
    "some threads were not sampled": "samples",
    "sampling stopped": "samples",
    "the samples cover": "samples",
    "waits are missing": "samples",
    "the waits of some threads": "samples",
    "the call stacks of waits": "samples",
  };
  const unseen = new Set(Object.keys(subjects));
  for (const [warning, about] of await table("Warnings")) {
    const start = Object.keys(subjects).find((each) => warning.includes(` ${each}`));
    equal(about, subjects[start], warning);
    unseen.delete(start);
  }
  deepEqual([...unseen], []);
});

pageTest("a signal that was sent is no crash", "stopped", async () => {
  equal(await text("#summary"), "0 scopes, ended by signal 15");
});

for (const [name, title] of Object.entries({
  lines: "Lines",
  "lines-by-calls": "Scopes",
  waits: "Stacks",
  heap: "Heap",
  kernels: "Kernels",
  energy: "Energy",
}))
  pageTest(`the page opens on what was measured: ${name}`, name, async () => {
    equal(await tab(), title);
    if (title === "Kernels") equal(await chosen(), "saxpy");
    equal(page.url(), pathToFileURL(`${name}.html`).href);
  });

pageTest("the page opens on a finding, and each leads to its evidence", "server", async () => {
  equal(await chosen(), "store");
  await click(control("store waits for"));
  equal(await fact("wait total"), "1.94 s");
  await click(control("render slowed"));
  equal(await page.locator("#metric :checked").textContent(), "host time");
  const plot = await page.locator("#details .plot").boundingBox();
  ok(plot.y > 0 && plot.y + plot.height <= VIEWPORT.height + 1);
  await click(control("request's slowest call"));
  match(await text(".call[open] .way"), /^There is no timeline/);
});

pageTest("a straggler leads to the ranks, and so does any scope", "wrapped", async () => {
  await click(control("rank 2 computes"));
  equal(await tab(), "Ranks");
  match(await text(".rows > [aria-selected=true] .name"), /^stencil/);
  await openTab("Scopes");
  await click(row("print"));
  await click(way("ranks"));
  match(await text(".rows > [aria-selected=true] .name"), /^print/);
});

pageTest("every tab's handle is in sight in a narrow window", "energy", async () => {
  await resize(801);
  equal(await page.locator("#tabs").evaluate((tabs) => tabs.scrollWidth - tabs.clientWidth), 0);
  ok((await page.locator("header").boundingBox()).height < 70);
});
