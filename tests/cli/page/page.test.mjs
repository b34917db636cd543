// The tabs of scopes, kernels, steps and the timeline.
import { deepEqual, equal, match, notEqual, ok } from "node:assert/strict";
import { readFileSync } from "node:fs";
import { box, chosen, chosenRow, click, control, fact, goBy, names, page } from "./reader.mjs";
import { doubleClick, pageTest, press, resize, row, table, text, texts } from "./reader.mjs";

const cellsIn = (name) => text(`table[aria-label="${name}"] td`);

pageTest("the tree sorts, collapses and searches", "all", async () => {
  equal(await text("#summary"), "9 scopes, 25.7 ms, 2 threads");
  equal(await names(), "main|solve|copy|gemm|tile|io.write|request|elsewhere|hung");
  await click(control("self"));
  await click(control("self"));
  equal(await names(), "hung|main|io.write|elsewhere|request|solve|gemm|tile|copy");
  equal(await text("[aria-sort=ascending]"), "self");
  await click(control("self"));
  equal(await names(), "main|request|solve|gemm|tile|copy|elsewhere|io.write|hung");
  await click(page.locator(".twisty").first());
  equal(await names(), "main|hung");
  await press("/", "T", "i", "Space");
  equal(await names(), "main|solve|gemm|tile");
  equal(await text(".rows mark"), "tile");
  await press("Escape", "Enter", "*", "ArrowDown", "ArrowDown", "ArrowLeft");
  equal(await names(), "main|request|solve|elsewhere|io.write|hung");
  await press("ArrowRight", "ArrowRight");
  equal(await chosen(), "gemm");
});

pageTest("the details follow the choice and the metric", "all", async () => {
  await click(row("solve"));
  match(await chosenRow(), /^solve\|17.7 ms\|68.9%\|17.6 ms\|5\|\|3.55 ms\|/);
  deepEqual([await fact("min"), await fact("max")], ["3.04 ms", "5.00 ms"]);
  equal(await cellsIn("Counters"), "bytes|256|14.4 k/s per thread|flops|4.00 M|225 M/s per thread");
  match(await cellsIn("Threads"), /^replay \d+\|4\|12.7 ms\|worker \d+\|1\|5.00 ms$/);
  const bars = await page.locator(".bars [role=listitem]").evaluateAll((all) => {
    return all.map((bar) => parseInt(bar.ariaLabel));
  });
  equal(
    bars.reduce((a, b) => a + b),
    5,
  );
  await click(row("hung"));
  equal(await text("#details .note"), "1 call still open: 2.00 ms so far.");
  await click(row("gemm"));
  await goBy("device time");
  match(await chosenRow(), /^gemm\|3.60 ms\|69.2%\|2.40 ms\|4\|60.0 µs\|900 µs\|/);
  deepEqual(await table("Metrics"), [
    ["host time", "60.0 µs", "40.0 µs", "0.2%"],
    ["device time", "3.60 ms", "2.40 ms", "69.2%"],
    ["calls", "8", "4", "34.8%"],
  ]);
  await click(control("Steps", "tab"));
  await click(row("load"));
  match(await chosenRow(), /^load\|3.00 ms\|11.7%\|1\|/);
  await click(control("Steps", "tab"));
  await press("ArrowRight");
  match(await text(".sheet td"), /^unmatched_end .*\|1\|hung \|replay \d+\|2.00 ms\|files\|2\|/);
});

pageTest("--metric sets the first choice", "device", async () => {
  equal(await page.locator("#metric :checked").textContent(), "device time");
  equal(await text(".box span"), "all|main|solve|gemm|tile|copy");
  equal(await fact("gpu total"), "5.20 ms");
});

pageTest("the flame graph has one scale, and zooms", "all", async () => {
  const width = async (name) => (await box(name).boundingBox()).width;
  const pixelsPerMs = (await width("io.write")) / 3;
  const ms = async (name) => ((await width(name)) / pixelsPerMs).toFixed(1);
  // The 15.74 ms of spans and 7 ms of added time overlap main's 23.74 ms, and have no box.
  deepEqual([await ms("all"), await ms("main"), await ms("hung")], ["25.7", "23.7", "2.0"]);
  equal(await box("request").count(), 0);
  await doubleClick(box("solve"));
  equal(await width("solve"), await width("all"));
  match(await chosenRow(), /^solve\|17.7 ms/);
  await press("Escape", "ArrowUp", "ArrowDown", "ArrowRight", "Enter");
  equal(await text(".box span"), "all|main|io.write");
  await click(row("hung"));
  equal(await ms("hung"), "2.0");
});

pageTest("a scope has one share, wherever it is shown", "pool", async () => {
  const [whole, accept] = await Promise.all(
    ["all", "accept"].map((each) => box(each).boundingBox()),
  );
  equal((accept.width / whole.width).toFixed(2), "0.80");
  match(await text(".toolbar > span"), /^100% is 10.0 ms, by host time: .* summed over threads/);
  await box("accept").hover();
  match(await text("#tooltip"), /8.00 ms, 80.0%total 2.00 ms/);
  await click(box("accept"));
  match(await chosenRow(), /^accept\|2.00 ms\|80.0%\|/);
  equal(await fact("share"), "80.0%");
  match(await text("#details .note"), /^Its share is 8.00 ms of the 10.0 ms in all/);
  await click(control("Callers", "tab"));
  match(await chosenRow(), /^accept\|2.00 ms\|80.0%\|/);
  await click(row("accept"));
  deepEqual([await fact("share"), await fact("self share")], ["80.0%", "20.0%"]);
  await click(row("request"));
  match(await chosenRow(), /^request\|[\d.]+ ms\|\|/);
  equal(await fact("share"), "");
});

pageTest("the timeline chooses, zooms and pans", "all", async () => {
  await click(control("Timeline", "tab"));
  const [range, call] = [() => text(".status"), () => text("footer [role=status]")];
  equal(await range(), "0.0 ms to 25.7 ms");
  const canvas = page.locator("canvas");
  const position = { x: 400, y: 270 };
  await click(canvas, { position });
  equal(await call(), "request · 13.7 ms · from 2.0 ms on spans");
  const alpha = await canvas.evaluate((drawing, { x, y }) => {
    const { data } = drawing.getContext("2d").getImageData(x, y - 23, 1, 24);
    return [data.at(-1), data[3]];
  }, position);
  deepEqual(alpha, [255, 0], "the span is painted, and the lane above it is not");
  await press("ArrowUp");
  equal(await call(), "request · 2.00 ms · from 1.00 ms on spans");
  await press("Enter");
  equal(await range(), "0.80 ms to 3.20 ms");
  await press("d");
  equal(await range(), "1.40 ms to 3.80 ms");
  await page.mouse.move(700, 600);
  await page.mouse.down();
  await page.mouse.move(700 - 796 / 2, 600);
  await page.mouse.up();
  equal(await range(), "2.60 ms to 5.00 ms");
  await press("Escape", "ArrowDown", "ArrowDown");
  match(await call(), /^gemm · 900 µs · from .* on gpu 0, stream 1$/);
  equal(await chosen(), "gemm");
});

for (const name of ["gpu", "sampled"])
  pageTest(`the Kernels tab has the text view's figures: ${name}`, name, async () => {
    const lines = readFileSync(`${name}.txt`, "utf8").replaceAll(" us", " µs").split("\n");
    const end = lines.findIndex((line) => line.startsWith("in all"));
    await click(control("Kernels", "tab"));
    const shown = await page
      .locator(".rows > :visible")
      .evaluateAll((rows) =>
        rows.map(({ children: [label, ...cells] }) => [
          label.querySelector(".name").textContent + (label.textContent.endsWith("?") ? " ?" : ""),
          ...cells.map((cell) => cell.textContent).filter(Boolean),
        ]),
      );
    deepEqual(
      shown,
      lines.slice(3, end).map((line) => line.split(/ {2,}/)),
    );
    const totals = lines[end].replace(/([\d.]+ \w+) \?/, "est. $1");
    deepEqual(await texts(".totals dd"), totals.match(/(est\. )?[\d.]+ \w+/g));
  });

pageTest("the Kernels tab sorts, searches and leads to the tree", "gpu", async () => {
  await click(control("Kernels", "tab"));
  await click(page.locator(".rows .name:visible").first());
  match(await chosen(), /^void gemm<float, 128>/);
  equal(await cellsIn("Called from"), "main › forward|64|38.4 ms|main › check|4|2.80 ms");
  await click(control("main › check"));
  equal(await text("[role=tab][aria-selected=true]"), "Scopes");
  match(await chosenRow(), /^void gemm.*\|4\|2.80 ms\|/);
  await click(row("memset"));
  await click(control("Kernels", "tab"));
  deepEqual([await chosen(), await fact("dropped")], ["memset", "1"]);
  await click(control(/^host self$/));
  match(await names(), /^upload\|forward\|check\|prefetch\|main\|void/);
  await click(control("memory bytes/s"));
  await click(control("memory bytes/s"));
  match(await names(), /^memset\|copy host to device\|/);
  await press("/", "<", "i", "Enter", "Home");
  equal(await names(), "<img src=x>");
  await click(control("Scopes", "tab"));
  equal(await text("#details .path"), "main › forward");
  equal(await page.locator("img").count(), 0);
});

pageTest("a narrow window scrolls to the last column, and keeps the names", "gpu", async () => {
  await resize(400, 700);
  await click(control("Kernels", "tab"));
  await click(control("work flop/s"));
  match(await names(), /^forward\|/);
  ok((await row("forward").boundingBox()).x >= 0);
  equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
});

pageTest("kernels have device times only, and other streams lie apart", "gpu", async () => {
  await click(control("Scopes", "tab"));
  await click(row("copy host to device"));
  match(await chosenRow(), /^copy host to devicegpu\|\|\|\|8\|4.00 ms\|+$/);
  deepEqual(
    [await fact("gpu total"), await fact("max"), await fact("self")],
    ["4.00 ms", "550 µs", ""],
  );
  equal(await cellsIn("Counters"), "bytes|80.0 M|20.0 G/s");
  equal(await page.locator(".box.kernel").count(), 0);
  await goBy("device time");
  await click(box("forward"));
  // 59.6 ms on its stream, less 44.8 ms of kernels. The 25.6 ms of prefetch only add to the total.
  match(await chosenRow(), /^forward\|85.2 ms\|92.6%\|14.8 ms\|64\|/);
  equal(await fact("on its stream"), "59.6 ms");
  const [whole, kernel, apart] = await Promise.all(
    ["forward", "<img src=x>", "prefetch"].map((name) => box(name).boundingBox()),
  );
  equal((((apart.x - kernel.x - kernel.width) / whole.width) * 85.2).toFixed(1), "14.8");
  await click(box("prefetch"));
  match(await chosenRow(), /^prefetchdetached\|25.6 ms\|/);
});

pageTest("a profile of kernels alone starts on the device", "bare", async () => {
  await click(control("Scopes", "tab"));
  equal(await text(".box span"), "all|saxpy");
  match(await chosenRow(), /^saxpydevice\|4.00 ms\|100.0%\|4.00 ms\|4\|/);
});

pageTest("sampled device times are marked as estimates", "sampled", async () => {
  const marked = () => text(".rows > :has(.badge.warning) .name");
  equal(await marked(), "forward|prefetch");
  await click(row("prefetch"));
  await goBy("device time");
  deepEqual(
    [await fact("gpu total"), await fact("calls"), await fact("timed calls")],
    ["est. 25.6 ms", "64", "48"],
  );
  equal(
    await text("#details .note.warning"),
    "? Device time estimated from a sample of the calls.",
  );
  equal(await text('.rows > :has(:text("est.")) .name'), "main|forward|prefetch");
  match(await text(".box.root small"), /^est\. .* ms$/);
  await click(control("Steps", "tab"));
  equal(await marked(), "train");
});

pageTest("steps have device time and counters", "gpu", async () => {
  await click(control("Steps", "tab"));
  equal(await text(".group"), "host|gpu|device bytes|samples|flops|<i>errors");
  await click(row("train"));
  match(
    await chosenRow(),
    /^train\|3.14 ms\|.*\|85.2 ms\|\|\|2.05 k\|653 k\/s\|256 G\|81.6 T\/s\|\|$/,
  );
  await click(control("samples sum"));
  await click(control("samples sum"));
  equal(await names(), "load|train|<b>check</b>", "-5 is less than 2048, and none is last");
});

pageTest("names stay text", "odd", async () => {
  const shown = await texts(".rows .name");
  const expected = ['quote"d', "back\\slash", "two\\nlines", "\\x1b[31mred", "<!--", "bad\\xff"];
  expected.push(
    "</script><img src=x onerror=alert(1)>",
    "宽字符",
    "\\u202eright",
    '" "',
    "\ufffdff",
  );
  for (const name of expected) ok(shown.includes(name), `${name} is not in ${shown}`);
  await click(row("a,b"));
  await press("End");
  equal(await text("#details .full-name"), "long".repeat(5000));
  await press("Home");
  equal(await text("#details .place"), "</script><img>.c:7");
  equal(await text("h1"), "<img src=x>");
  await click(control("Timeline", "tab"));
  await click(control("Diagnostics", "tab"));
  equal(await text(".sheet td"), "<img> <!--<script>|all data|1");
  equal(await page.locator("img").count(), 0);
});

pageTest("an empty profile says so", "empty", async () => {
  equal(await text(".empty"), "No scopes were recorded.");
  equal(await text("[role=tab]"), "Scopes|Diagnostics");
});

pageTest("one distrusted scope, in both themes and a narrow window", "one", async () => {
  match(await text("#details .note"), /^\* Too short to trust/);
  equal(await text("#metric"), "host timecalls");
  equal(await text("[role=tab]"), "Scopes|Diagnostics");
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await press("Tab", "Tab", "Tab", "Enter");
  notEqual(await background(), light);
  await resize(400, 700);
  match(await chosenRow(), /^only\*\|100 ns\|100.0%\|/);
  equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
});

pageTest("the largest figures claim no digits that were lost", "huge", async () => {
  deepEqual([await fact("calls"), await fact("host total")], ["9.22e+18", "9223372037 s"]);
});

pageTest("deep recursion stays in sight", "deep", async () => {
  await press("/", "Enter", "End");
  match(await chosenRow(), /^255recurse\|1.00 µs\|0.4%/);
  equal(await page.locator(".box[aria-selected=true]").getAttribute("aria-level"), "257");
});

pageTest("a long table holds only the rows in sight", "wide", async () => {
  equal(await names(), "main");
  await click(control("Expand all"));
  equal(await control("scope", "treegrid").getAttribute("aria-rowcount"), "3002");
  await press("/", "Enter", "End");
  match(await chosenRow(), /^n0\|1 ns\|/);
  ok((await page.locator(".rows > *").count()) < 50);
});
