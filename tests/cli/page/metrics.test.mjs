// Any metric or counter drives the page.
import { deepEqual, equal, match } from "node:assert/strict";
import { cellsOf, chosenRow, click, control, fact, goBy, openTab } from "./reader.mjs";
import { page, pageTest, row, table, text, textView, texts } from "./reader.mjs";
import { expectSoundTabs, inBothWidths } from "./reader.mjs";

const MARKUP = "</script><img src=x>";
const choices = () => page.locator("#metric option").allTextContents();
const choice = () => page.locator("#metric :checked").textContent();

async function widthsOf(...names) {
  const boxes = ["all", ...names].map((name) => page.locator(`.box[aria-label^="${name},"]`));
  const [whole, ...parts] = await Promise.all(boxes.map((box) => box.boundingBox()));
  return parts.map(({ width }) => (width / whole.width).toFixed(2));
}

pageTest("the choices are the profile's metrics and counters", "figures", async () => {
  const fixed = ["host time", "calls", "joules", "bytes allocated"];
  deepEqual(await choices(), [...fixed, MARKUP, "counter:calls", "items", "credit"]);
  await inBothWidths(async () => {
    for (const label of await choices()) {
      await goBy(label);
      await expectSoundTabs();
    }
  });
});

for (const metric of ["joules", "items"])
  pageTest(`the tree has the text view's figures: ${metric}`, "figures", async () => {
    await goBy(metric);
    const lines = textView(metric).filter(([name]) => /^(main|\W+ (load|solve))$/.test(name));
    const expected = lines.map(([name, , total, share, self]) => [name, total, share, self]);
    const shown = (await cellsOf(".rows > *")).map((cells) => cells.slice(0, 4));
    equal(expected.length, 3);
    deepEqual(
      shown.sort(),
      expected.map(([name, ...rest]) => [name.match(/\w+$/)[0], ...rest]).sort(),
    );
  });

pageTest("the metric sizes the flame graph and the callers", "figures", async () => {
  deepEqual(await widthsOf("load", "solve"), ["0.10", "0.80"]);
  await goBy("bytes allocated");
  deepEqual(await widthsOf("load", "solve"), ["0.75", "0.25"]);
  equal(await text(".box small"), "4.00 MiB|4.00 MiB|3.00 MiB|1.00 MiB");
  await openTab("Callers");
  deepEqual(await table("Callees"), [
    ["load", "1", "3.00 MiB", "75.0%", "3.00 MiB"],
    ["solve", "4", "1.00 MiB", "25.0%", "1.00 MiB"],
  ]);
  await goBy("items");
  deepEqual((await table("Callees"))[0], ["solve", "4", "6.00 k", "60.0%", "6.00 k"]);
});

pageTest(
  "a counter's negative amounts keep their sign, and boxes stay inside",
  "figures",
  async () => {
    await goBy("credit");
    await click(row("load"));
    match(await chosenRow(), /^load\|-2.50 k\|\|-2.50 k\|/);
    deepEqual(await widthsOf("main", "solve"), ["1.00", "1.00"]);
  },
);

pageTest("the details list every metric, and lead to it", "figures", async () => {
  await click(row("solve"));
  deepEqual(await table("Metrics"), [
    ["host time", "800 ms", "800 ms", "80.0%"],
    ["calls", "4", "4", "66.7%"],
    ["joules", "est. 30 J", "est. 30 J", "15.0%"],
    ["bytes allocated", "1.00 MiB", "1.00 MiB", "25.0%"],
  ]);
  await click(page.locator("#details").getByRole("button", { name: "joules" }));
  deepEqual([await choice(), await fact("joules total")], ["joules", "est. 30 J"]);
  await goBy(MARKUP);
  equal(await text("#details .note"), `It has no figure for ${MARKUP}.`);
});

pageTest("very many counters are cut short, but never the chosen one", "counters", async () => {
  const all = await choices();
  equal(all.length, 2 + 1000 + 1 + 1);
  deepEqual(all.slice(-2), ["c2999", "1,999 more counters: export with --metric NAME"]);
  equal(await choice(), "c2999");
  await click(control("Expand all"));
  deepEqual(await texts(".box span"), ["all", "main", "s2999"]);
  await click(row("s0"));
  deepEqual(await table("Counters"), [["c0", "1", "1.00 k/s"]]);
});
