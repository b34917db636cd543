// The Ranks tab, and ranks in the other tabs.
import { deepEqual, equal, match } from "node:assert/strict";
import { drawn } from "./browser.mjs";
import { cellsOf, chosen, chosenRow, click, control, names, goBy, openTab } from "./reader.mjs";
import { page, pageTest, press, row, table, text, textView, visitEveryTab } from "./reader.mjs";

for (const [metric, label] of [
  ["host", "host time"],
  ["device", "device time"],
])
  pageTest(`the rows are those of the text view: ${metric}`, "job", async () => {
    await openTab("Ranks");
    await goBy(label);
    const lines = textView(metric).slice(3, -2);
    equal(await names(), lines.map(([path]) => path.match(/(\w+)( \(.*)?$/)[1]).join("|"));
    const shown = (await cellsOf(".rows > *")).map(
      ([, excess, slowest, fastest, imbalance, , ...times]) => [
        ...times,
        imbalance,
        excess,
        fastest,
        slowest,
      ],
    );
    deepEqual(
      shown,
      lines.map((cells) => cells.slice(1)),
    );
  });

pageTest("the tab opens on the worst row", "job", async () => {
  await openTab("Ranks");
  equal(await text(".own h2"), "work");
  await openTab("Scopes");
  equal(await chosen(), "step");
});

pageTest("it shows the chosen scope's rows, and leads back to all", "job", async () => {
  await click(row("wait"));
  await openTab("Ranks");
  equal(await names(), "wait");
  await click(control("All scopes"));
  match(await names(), /^work\|.*wait/);
  equal(await text(".own h2"), "wait");
  await click(row("work"));
  await page.reload();
  await drawn(page);
  match(await names(), /^work\|.*wait/);
  await openTab("Scopes");
  equal(await chosen(), "work");
});

pageTest("the straggler is named, and a scope that few ranks ran is marked", "job", async () => {
  match(await text("#summary"), /^5 scopes, 4 ranks \(0-2, 5\), 34.0 ms, 4 threads$/);
  await click(row("print"));
  match(await chosenRow(), /^print1 of 4 ranks\|/);
  await openTab("Ranks");
  match(await chosenRow(), /\|3.00 ms\|rank 0\|rank 0\|1.00\|1\|/);
  await click(control("All scopes"));
  await click(row("work"));
  deepEqual(await table("Ranks"), [
    ["slowest: rank 2", "30.0 ms"],
    ["mean of 4", "16.0 ms"],
    ["fastest: rank 0", "10.0 ms"],
  ]);
  await click(control("imbalance"));
  match(await names(), /^work\|wait\|step\|/);
  await visitEveryTab();
  await openTab("Ranks");
  await goBy("calls");
  equal(await text(".empty"), "Ranks have host time and device time, and no figure for calls.");
});

pageTest("the whole run and self times have rows, which the keys pass", "wrapped", async () => {
  await openTab("Ranks");
  const [, rank, scope] = textView("wrapped")
    .flat()
    .join("\n")
    .match(/^(rank \d+) computes .*?(\w+);/m);
  match(await chosenRow(), new RegExp(`^${scope}.*${rank} straggles`));
  equal(
    await text(".own .note"),
    textView("wrapped")
      .flat()
      .find((line) => line.startsWith(rank + " computes")),
  );
  const all = (await names()).split("|");
  for (const name of ["(whole run)", "simulate", "simulate (self)"])
    equal(all.includes(name), true);
  await click(row(all[0]));
  for (const name of all.slice(1)) {
    await press("ArrowDown");
    equal(await text(".rows > [aria-selected=true] .name"), name);
  }
  await visitEveryTab();
});
