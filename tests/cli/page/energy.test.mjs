// The Energy tab, and joules in the other tabs.
import { deepEqual, equal, match } from "node:assert/strict";
import { dragOver, drawnLevels, tooltipAt } from "./plots.mjs";
import { chosenRow, click, control, openTab, page, pageTest } from "./reader.mjs";
import { press, row, table, text, visitEveryTab } from "./reader.mjs";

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
  deepEqual(await table("Steps"), [
    ['load, "raw"', "100 J", "1.00 s", "100 W", "100 W", "1.00 GiB", "1.00 GiB"],
    ["train", "600 J", "2.00 s", "300 W", "300 W", "2.00 GiB", "2.00 GiB"],
  ]);
  await press("/", "g", "e");
  deepEqual(await table("Scopes"), [
    ["gemm", "600 J", "600 J", "85.7%"],
    ["(idle)", "0 J", "0.0%"],
    ["(unattributed)", "0 J", "0.0%"],
  ]);
  await click(control("gemm"));
  match(await chosenRow(), /^gemm\|/);
});

pageTest("the plot has the levels, and zooms", "steps", async () => {
  await openTab("Energy");
  equal(await text(".tick"), "0 W|100 W|200 W|300 W|0 B|512 MiB|1.00 GiB|1.50 GiB|2.00 GiB");
  deepEqual(await drawnLevels(0, [0.5, 2], 3), [1, 3]);
  deepEqual(await drawnLevels(1, [0.5, 2], 3), [2, 4]);
  equal(await tooltipAt(2, 3), "2.00 s in train|Power: 300 W|Memory: 2.00 GiB");
  await dragOver(0.2, 0.6, 3);
  match(await tooltipAt(0.2, 0.4), /^(39\d|40\d) ms in load, "raw"\|Power: 100 W\|/);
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
  deepEqual(await secondsOf(":has(> .gap)"), [[1, 2]]);
  deepEqual(await drawnLevels(0, [0.5, 1.5, 2.5], 3), [2, null, 2]);
  equal(await tooltipAt(1.5, 3), "1.50 s|Power: not read|Memory: not read|A gap");
});

for (const name of ["zeros", "largest"])
  pageTest(`every tab survives extreme figures and odd names: ${name}`, name, async () => {
    equal(
      await text("[role=tab]"),
      "Scopes|Callers|Stacks|Lines|Heap|Steps|Ranks|Energy|Diagnostics",
    );
    await visitEveryTab();
  });
