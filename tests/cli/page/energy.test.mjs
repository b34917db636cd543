// The Energy tab, and joules in the other tabs.
import { deepEqual, equal, match } from "node:assert/strict";
import { drawn } from "./browser.mjs";
import { dragOver, drawnLevels, tooltipAt } from "./plots.mjs";
import { cellsOf, chosenRow, click, control, openTab, page, pageTest } from "./reader.mjs";
import { press, row, table, text, texts, visitEveryTab } from "./reader.mjs";

/** The start and end of each, in a plot of 3 s. */
function secondsOf(selector) {
  return page.locator(selector).evaluateAll((all) => {
    const axis = document.querySelector(".grid").getBBox();
    const at = (x) => Number(((3 * (x - axis.x)) / axis.width).toFixed(1));
    return all.map(({ x, width }) => [
      at(x.baseVal.value),
      at(x.baseVal.value + width.baseVal.value),
    ]);
  });
}

pageTest("a device, its steps and its scopes have their figures", "steps", async () => {
  await openTab("Scopes");
  await click(row("gemm"));
  match(await chosenRow(), /^gemm\|2.00 s\|.*\|600 J\|/);
  deepEqual((await table("Metrics")).at(-1), ["joules", "600 J", "600 J", "85.7%"]);
  await openTab("Steps");
  await click(row("train"));
  match(await chosenRow(), /\|600 J$/);
  await openTab("Energy");
  deepEqual(await table("Sensors"), [
    ["gpu 0 Double A", "700 J", "3.00 s", "233 W", "300 W", "1.67 GiB", "2.00 GiB", "counter"],
  ]);
  match(await text(".sheet .note"), /^A meter covers its whole device, other processes included/);
  deepEqual(await table("Steps: gpu 0 Double A"), [
    ['load, "raw"', "100 J", "1.00 s", "100 W", "100 W", "1.00 GiB", "1.00 GiB"],
    ["train", "600 J", "2.00 s", "300 W", "300 W", "2.00 GiB", "2.00 GiB"],
  ]);
  deepEqual(await cellsOf(".rows > *"), [
    ["gemm", "600 J", "600 J", "85.7%"],
    ["copy", "100 J", "100 J", "14.3%"],
    ["(idle)", "0 J", "0.0%"],
    ["(unattributed)", "0 J", "0.0%"],
  ]);
  await press("/", "c", "o", "Enter");
  match(await chosenRow(), /^copy\|/);
  await press("/", "Escape");
  await click(control("Only copy"));
  equal(await text(".rows .name"), "copy");
  await openTab("Scopes");
  match(await chosenRow(), /^copy\|/);
});

const readout = () => text(".readout");
const axis = () => text(".instants text");
const usePlot = () => page.locator(".plot .frame:visible").focus();

pageTest("keys zoom all charts, and move a cursor that reads them out", "steps", async () => {
  await openTab("Energy");
  const whole = await axis();
  await usePlot();
  await press("Home");
  match(await readout(), /^0.00 s in load, "raw" · Power of .*: 100 W · Memory of .*: 1.00 GiB$/);
  await press(...Array(11).fill("ArrowRight"));
  match(await readout(), /^1.10 s in train · Power of .*: 300 W · Memory of .*: 2.00 GiB$/);
  await press("w", "w");
  match(await axis(), /^0.9 s\|.*\|1.5 s$/);
  await press("d");
  match(await axis(), /^1.1 s\|.*\|1.7 s$/);
  deepEqual([await drawnLevels(0, [0.5], 1), await text(".band text")], [[3], "train"]);
  const zoomed = await axis();
  await page.reload();
  await drawn(page);
  equal(await axis(), zoomed);
  await usePlot();
  await press("Home", "Enter");
  match(await axis(), /^0.0 s\|.*\|1.1 s/);
  await press("s", "s");
  equal(await axis(), whole);
  await press("w", "Escape");
  equal(await axis(), whole);
});

pageTest("a scope's history lies on the sensors' axis, and zooms with it", "server", async () => {
  await openTab("Scopes");
  await click(row("render"));
  await openTab("Energy");
  equal(await text(".title"), "Power of cpu 0|Resident size|Mean time of render|Calls of render");
  deepEqual(await drawnLevels(0, [0.5, 1.5], 5), [null, 2]);
  await dragOver(3.05, 3.45, 5);
  await openTab("Scopes");
  await page.locator(".plot:visible").scrollIntoViewIfNeeded();
  match(await axis(), /^3.\d+ s(\|3.\d+ s)*$/);
  await usePlot();
  await press("Escape");
  await openTab("Energy");
  match(await axis(), /^0.0 s\|.*\|4.5 s/);
});

pageTest("past the first marks, a band names a step only if it is alone", "many", async () => {
  await openTab("Energy");
  equal(await text(".band text"), "several steps|last");
  match(await tooltipAt(100, 200), /^100 s, several steps\|/);
  match(await tooltipAt(151, 200), /^151 s in last\|/);
  await usePlot();
  await press("Home", ..."wwwwwwwww");
  equal(await text(".band text"), "short|long|short|long|short|long|short|long");
});

pageTest("a timeline that has every mark names the later steps too", "traced", async () => {
  await openTab("Energy");
  match(await tooltipAt(100.01, 200), /^100 s in (short|long)\|/);
});

pageTest("an older file's samples name no step", "older", async () => {
  await openTab("Energy");
  equal(await text(".band text"), "several steps|steps not kept");
});

pageTest("a job has a labelled line for each rank and each device", "job", async () => {
  await openTab("Energy");
  deepEqual(await cellsOf(".keys"), [
    ["Power", "cpu 0 (host0:0)", "cpu 0 (host1:0)"],
    ["Resident size", "rank 0", "rank 1", "rank 2"],
    ["Heap", "rank 0", "rank 1", "rank 2"],
  ]);
  deepEqual((await tooltipAt(0.15, 4.2)).split("|").slice(2), [
    "Resident size of rank 0: 1.00 MiB; of rank 1: 2.00 MiB; of rank 2: not read",
    "Heap of rank 0: 512 KiB; of rank 1: 1.00 MiB; of rank 2: not read",
  ]);
  match(await text(".sheet .note"), /does not keep which ranks used a device/);
  await dragOver(1.05, 1.95, 4.2);
  const zoomed = await axis();
  await openTab("Heap");
  deepEqual([await axis(), await text(".keys .key")], [zoomed, "rank 0|rank 1|rank 2"]);
});

pageTest("a job's older file says whose memory it has", "older-job", async () => {
  await openTab("Energy");
  equal((await texts(".title"))[1], "Resident size of one rank at a time");
  match(await text(".sheet .note"), /keeps it for one rank at a time/);
});

pageTest("a large job says which ranks it lacks, and each line can be read", "large", async () => {
  await openTab("Energy");
  match(await text(".sheet .note"), /keeps it for 32 ranks of 34: those with the highest peaks/);
  await usePlot();
  await press("ArrowDown", "ArrowDown", "ArrowDown");
  equal(await text(".key.stressed"), "rank 2|rank 2");
  match(
    await readout(),
    /Resident size of rank 2: 3.00 MiB; (of rank \d+: [\d.]+ MiB; ){4}27 more · Heap/,
  );
  await openTab("Heap");
  await control("Processes", "combobox").selectOption({ index: 1 });
  equal(await text(".keys .key"), "rank 0|rank 1");
});

pageTest("the plot has the levels, and zooms", "steps", async () => {
  await openTab("Energy");
  equal(await text(".tick"), "0 W|100 W|200 W|300 W|0 B|512 MiB|1.00 GiB|1.50 GiB|2.00 GiB");
  deepEqual(await drawnLevels(0, [0.5, 2], 3), [1, 3]);
  deepEqual(await drawnLevels(1, [0.5, 2], 3), [2, 4]);
  equal(
    await tooltipAt(2, 3),
    "2.00 s in train|Power of gpu 0 Double A: 300 W|Memory of gpu 0 Double A: 2.00 GiB",
  );
  await dragOver(0.2, 0.6, 3);
  match(await tooltipAt(0.2, 0.4), /^(39\d|40\d) ms in load, "raw"\|Power of .*: 100 W\|/);
  await click(control("Reset zoom"));
  match(await tooltipAt(2, 3), /^2.00 s in train/);
});

for (const name of ["steps", "late"])
  pageTest(`steps are shaded, by their occurrences or their samples: ${name}`, name, async () => {
    await openTab("Energy");
    equal(await text(".band text"), 'load, "raw"|train');
    deepEqual(await secondsOf(".band"), [
      [0, 1],
      [1, 3],
    ]);
  });

pageTest("a gap is marked and not drawn as 0, and makes estimates", "gap", async () => {
  await openTab("Scopes");
  match(await chosenRow(), /^work\|.*\|est\. 198 J\|/);
  await openTab("Energy");
  const [lost, other] = await table("Sensors");
  deepEqual([lost[1], lost.at(-2), other[1], other.length], ["est. 200 J", "1.02 s", "900 J", 8]);
  deepEqual(await secondsOf(":has(> .gap)"), [
    [1, 2],
    [1, 2],
  ]);
  deepEqual(await drawnLevels(0, [0.5, 1.5, 2.5], 3), [1, null, 1]);
  match(
    await tooltipAt(1.5, 3),
    /^1.50 s\|Power of gpu 0 Double A: not read; of gpu 1 Double B: 300 W\|/,
  );
});

for (const name of ["zeros", "largest"])
  pageTest(`every tab survives extreme figures and odd names: ${name}`, name, async () => {
    equal(
      await text("[role=tab]"),
      "Scopes|Callers|Stacks|Lines|Heap|Steps|Ranks|Energy|Diagnostics",
    );
    await visitEveryTab();
  });
