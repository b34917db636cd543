// Uses the pages that a test_*.py has left in the current folder, as a reader would.
import { deepEqual, equal } from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { VIEWPORT, drawn, launch } from "./browser.mjs";

const browser = await launch();
export const page = await browser.newPage({ viewport: VIEWPORT });
page.setDefaultTimeout(120_000);
after(() => browser.close());

let [complaints, requests] = [[], []];
page.on("console", (message) => complaints.push(message.text()));
page.on("pageerror", (error) => complaints.push(error.stack));
page.on("request", (request) => requests.push(request.url()));

export function pageTest(title, name, body) {
  test(title, async () => {
    const url = pathToFileURL(`${name}.html`).href;
    [complaints, requests] = [[], []];
    await page.setViewportSize(VIEWPORT);
    await page.goto(url);
    await drawn(page);
    await body();
    const others = requests.filter((each) => each.split("#")[0] !== url);
    deepEqual({ complaints, others }, { complaints: [], others: [] });
  });
}

export const texts = (selector) => page.locator(`${selector}:visible`).allTextContents();
export const text = async (selector) => (await texts(selector)).join("|");
export const names = () => text(".rows .name");
export const chosen = () => text("#details h2");
export const chosenRow = () => text(".rows > [aria-selected=true] > *");
export const fact = (name) => text(`#details dt:text-is("${name}") + dd`);
export const row = (name) => page.locator(`.rows .name:text-is("${name}"):visible`);
export const box = (name) => page.locator(`.box[aria-label^="${name},"]:visible`);
export const tab = () => text("[role=tab][aria-selected=true]");
export const control = (name, role = "button") => page.getByRole(role, { name });

export async function click(locator, options) {
  await locator.click(options);
  await drawn(page);
}

export async function press(...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await drawn(page);
}

export async function goBy(label) {
  await page.locator("#metric").selectOption({ label });
  await drawn(page);
}

export const openTab = (name) => click(control(name, "tab"));

/** The rows of a plain table, by its first heading. */
export const table = (name) => cellsOf(`table[aria-label="${name}"] tbody tr`);

/** The cells that are not empty, for each of these rows. */
export function cellsOf(rows) {
  return page
    .locator(`${rows}:visible`)
    .evaluateAll((all) =>
      all.map(({ children }) => [...children].map((cell) => cell.textContent).filter(Boolean)),
    );
}

/** The same for each line of a text view. */
export function textView(name) {
  const lines = readFileSync(`${name}.txt`, "utf8").replaceAll(" us", " µs").split("\n");
  return lines.map((line) => line.trim().split(/ {2,}/));
}

/** What is in sight does not outgrow the window, show a broken figure or make markup. */
export async function expectSoundView() {
  equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width);
  equal((await page.locator("main").innerHTML()).match(/NaN|undefined|Infinity/), null);
  equal(await page.locator("img").count(), 0);
}

export async function inBothWidths(check) {
  await resize(400, 700);
  await check();
  await resize(VIEWPORT.width);
  await check();
}

export function visitEveryTab() {
  return inBothWidths(async () => {
    for (const handle of await page.getByRole("tab").all()) {
      await click(handle);
      await expectSoundView();
    }
  });
}

/** Playwright does not hear of a step within one document from Firefox. */
export async function travel(by) {
  await page.evaluate(
    (n) => new Promise((done) => (addEventListener("popstate", done), history.go(n))),
    by,
  );
  await drawn(page);
}

export async function follow(fragment) {
  await page.evaluate((hash) => (location.hash = hash), fragment);
  await drawn(page);
}

export async function reload() {
  await page.reload();
  await drawn(page);
}

export async function resize(width, height = VIEWPORT.height) {
  await page.setViewportSize({ width, height });
  await drawn(page);
}

export async function search(query) {
  await page.locator("#search").fill(query);
  await drawn(page);
}
