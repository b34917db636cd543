// Long names and namesakes are told apart.
import { deepEqual, doesNotMatch, equal, match, ok } from "node:assert/strict";
import { VIEWPORT } from "./browser.mjs";
import { chosen, chosenRow, click, control, fact, follow, names, page } from "./reader.mjs";
import { pageTest, resize, row, table, text, texts } from "./reader.mjs";

pageTest("a long name keeps its method and what differs", "names", async () => {
  const expected = [/float.*::assemble/, /double.*::assemble/, /factorise/];
  for (const width of [800, VIEWPORT.width]) {
    await resize(width);
    for (const selector of [".rows .name", ".box span"]) {
      const labels = page.locator(`${selector}:text-matches("assemble|factorise")`);
      const shown = await labels.allTextContents();
      expected.forEach((pattern, i) => match(shown[i], pattern));
      const isCut = (label) => label.scrollWidth > label.clientWidth;
      for (const label of await labels.all()) equal(await label.evaluate(isCut), false);
    }
    match(await names(), /\|select.*buyers.*payment\|select.*guests.*payment$/);
  }
  await click(page.locator(".rows .name").nth(1));
  match(await chosen(), /FiniteElementSolver<.*float.*>::assemble\(…\)$/);
  match(await text(".full-name"), /^physics::.*unsigned long\)$/);
});

/** Takes away pairs of brackets from the innermost out, and gives the brackets that are left. */
function unpaired(name) {
  const brackets = name.replace(/[^()<>[\]]/g, "");
  const rest = brackets.replace(/\(\)|<>|\[\]/g, "");
  return rest === brackets ? rest : unpaired(rest);
}

pageTest("overloads and cut names stay readable and apart", "overloads", async () => {
  const headings = [];
  for (const label of (await page.locator(".rows .name").all()).slice(-6)) {
    await click(label);
    headings.push(await chosen());
  }
  match(headings[0], /insert_or_assign\(…, V\) \[…basic_string…\]$/);
  match(headings[1], /insert_or_assign\(…K&\)/);
  match(headings[4], /lookup\(…\) \[…long…\] #766568be$/);
  for (const width of [820, 1010, 1280, 1600]) {
    await resize(width);
    const rows = (await texts(".rows .name")).slice(-6);
    equal(new Set(rows).size, 6, `at ${width} px: ${rows}`);
    for (const name of [...headings, ...rows, ...(await texts(".box span"))]) {
      equal(unpaired(name), "", name);
      doesNotMatch(name, /(…|\.{3})[,; ]*(…|\.{3})/);
    }
  }
});

pageTest("scopes of one name show their own files", "names", async () => {
  deepEqual(await texts(".rows .badge"), ["a/util.c", "b/util.c"]);
  await click(row("helper").last());
  equal(await text("#details .place"), "/src/b/util.c:9");
  await click(control(/^callers$/));
  deepEqual([await fact("share"), (await chosenRow()).split("|")[2]], ["2.0%", "3.0%"]);
  match(await text(".basis"), /The 2 scopes of this name have 3.0%.$/);
  await click(row("helper"));
  equal(await text("#details section:first-child .place"), "");
  const [heavier, lighter] = await table("Called from");
  match(heavier[0], /double.*\/src\/b\/util.c:9$/);
  match(lighter[0], /float.*\/src\/a\/util.c:3$/);
});

pageTest("instances of a template differ in every tab, however narrow", "instances", async () => {
  const instances = async (selector) =>
    (await texts(selector)).filter((name) => /assem|asse…|ass…/.test(name));
  for (const [place, count] of Object.entries({
    "tab=Scopes": 6,
    "tab=Callers": 6,
    "tab=Stacks": 12,
    "tab=Lines": 6,
    "tab=Heap": 6,
    "tab=Heap&heap.by=scope": 6,
  })) {
    await follow(place);
    for (const width of [820, 1010]) {
      await resize(width, 1200);
      const shown = await instances(".rows .name");
      equal(new Set(shown).size, count, `${place} at ${width} px: ${await names()}`);
    }
  }
});

pageTest("details show a long name's method, and all who called", "instances", async () => {
  await resize(800);
  await follow("tab=Callers");
  for (const link of await page.locator(".edges .link").all())
    ok((await link.boundingBox()).height < 40, "it takes two lines at most");
  for (const title of ["Heap", "Stacks"]) {
    await follow(`tab=${title}`);
    await click(page.locator(".rows .name:visible", { hasText: "float" }).last());
    match(await text(".own h2"), /float.*::assemble_stiffness_matrix/);
    match(await text(".own .full-name"), /physics::.*unsigned long\)$/);
  }
  await follow("tab=Heap");
  await click(page.locator(".rows .name:visible", { hasText: "xmalloc" }));
  equal((await table("Called from")).length, 25);
});
