// Findings, slowest calls, history and gauges.
import { deepEqual, equal, match } from "node:assert/strict";
import { drawnLevels, tooltipAt } from "./plots.mjs";
import { chosen, chosenRow, click, control, fact, goBy, names, openTab, page } from "./reader.mjs";
import { pageTest, row, tab, table, text, texts, visitEveryTab } from "./reader.mjs";

pageTest("a finding leads to its call, and that to where the time went", "server", async () => {
  deepEqual(await texts("#findings .link"), [
    "store waits for 93% of its time",
    "request's slowest call, 41.0 ms at 3.10 s on rank 3, spent 39.0 ms in store.flush",
    "render slowed 2.5 times from start to end",
  ]);
  await click(row("render"));
  await openTab("Callers");
  await click(control("request's slowest call"));
  equal(await chosen(), "request");
  equal(await fact("waited"), "39.9 ms");
  deepEqual(await table("Spent in"), [
    ["store › flush", "1", "39.0 ms", "95.2%"],
    ["store", "1", "1.00 ms", "2.4%"],
    ["render", "1", "600 µs", "1.5%"],
    ["its own code", "1", "380 µs", "0.9%"],
  ]);
  await click(control("store › flush"));
  equal(await chosen(), "flush");
});

pageTest("a slow call opens on a click, and its tag stays text", "server", async () => {
  await click(row("request"));
  deepEqual(await texts(".call summary span"), ["GET /cart?<id>=7", "</script><img src=x>"]);
  deepEqual(await table("Spent in"), []);
  await click(page.locator(".call summary").last());
  equal(await fact("call no."), "1,998");
  deepEqual((await table("Spent in"))[0], ["store", "1", "1.00 ms", "52.6%"]);
  await visitEveryTab();
});

pageTest("a wait leads to the stacks that waited in that scope", "blocked", async () => {
  await click(page.locator("#findings button:text-is('stacks')"));
  equal(await tab(), "Stacks");
  equal(await page.locator("#metric :checked").textContent(), "sampled waits");
  equal(await names(), "[store]|main|fsync");
  match(await chosenRow(), /^\[store\]\|200 ms\|100.0%/);
});

pageTest("history is a plot", "server", async () => {
  await click(control("render slowed"));
  await page.locator(".plot").scrollIntoViewIfNeeded();
  equal(await text(".chart .title"), "Mean time|Calls");
  // The ticks are 200 µs apart.
  deepEqual(await drawnLevels(0, [0.1, 1.1, 3.1], 5), [1.5, 2, 3]);
  equal((await tooltipAt(4.9, 5)).replace(/^.*?\|/, ""), "Mean time: 775 µs|Calls: 100");
});

pageTest("gauges and the tail are in the details", "server", async () => {
  await click(row("request"));
  deepEqual(await table("Gauges"), [["queue", "3", "0", "90", "11.5"]]);
  equal(await fact("p99.9"), "1.60 ms");
  await goBy("queue");
  equal(await fact("self"), "11.5");
  await goBy("time waited");
  equal(await fact("wait total"), "1.94 s");
});
