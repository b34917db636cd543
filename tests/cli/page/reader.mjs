// Uses the pages that pages.py has left in the current folder, as a reader would.
import { deepEqual } from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { VIEWPORT, drawn, isFirefox, launch, quietFrame } from "./browser.mjs";

export const browser = await launch();
export const page = await browser.newPage({ viewport: VIEWPORT });
page.setDefaultTimeout(120_000);
const devTools = isFirefox ? null : await page.context().newCDPSession(page);

let [complaints, requests] = [[], []];
page.on("console", (message) => complaints.push(message.text()));
page.on("pageerror", (error) => complaints.push(error.stack));
page.on("request", (request) => requests.push(request.url()));

const started = [];
export const testsDone = () => Promise.all(started);

export function pageTest(title, name, body) {
  const run = test(title, async () => {
    const url = pathToFileURL(`${name}.html`).href;
    [complaints, requests] = [[], []];
    await page.setViewportSize(VIEWPORT);
    await page.goto(url);
    // From 50 entries on, a new one pushes out another.
    await devTools?.send("Page.resetNavigationHistory");
    await drawn(page);
    await body();
    const others = requests.filter((each) => each.split("#")[0] !== url);
    deepEqual({ complaints, others }, { complaints: [], others: [] });
  });
  started.push(run);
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

/** Runs in the page. Brings the only match into sight, and gives a point at which it is on top. */
function pointOn(matches, position) {
  if (matches.length !== 1) throw new Error(`${matches.length} elements match`);
  const [target] = matches;
  if (target.closest(":disabled, [aria-disabled=true]")) throw new Error("it is disabled");
  for (const place of [null, "nearest", "center"]) {
    if (place) target.scrollIntoView({ block: place, inline: place });
    const [edges] = target.getClientRects();
    const { x, y } = position ?? { x: edges.width / 2, y: edges.height / 2 };
    const point = { x: Math.round(edges.x + x), y: Math.round(edges.y + y) };
    if (target.contains(document.elementFromPoint(point.x, point.y)))
      return { ...point, hasScrolled: Boolean(place) };
  }
  throw new Error("it is covered");
}

/** Playwright's own way to an element waits for frames, though the page is drawn by then. */
async function reach(locator, position) {
  const point = await locator.evaluateAll(pointOn, position);
  if (!point.hasScrolled) return point;
  await drawn(page);
  return locator.evaluateAll(pointOn, position);
}

export async function click(locator, { position } = {}) {
  const { x, y } = await reach(locator, position);
  await page.mouse.click(x, y);
  await drawn(page);
}

/** Firefox counts only the clicks within one command, and Playwright sends it one for each press. */
function doubleClickInFirefox(x, y) {
  const session = page._connection.toImpl(page).delegate._session;
  const once = ["pointerDown", "pointerUp"].map((type) => ({ type, button: 0 }));
  const actions = [{ type: "pointerMove", x, y }, ...once, ...once];
  return session.send("input.performActions", {
    context: session.sessionId,
    actions: [{ type: "pointer", id: "pw_mouse", actions }],
  });
}

export async function doubleClick(locator, { position } = {}) {
  const { x, y } = await reach(locator, position);
  if (isFirefox) {
    await page.evaluate(() => addEventListener("mouseup", (e) => (window.clicks = e.detail), true));
    // On a busy machine, the second click may come too late to count.
    for (let tries = 0; tries < 20; tries++) {
      await doubleClickInFirefox(x, y);
      if (await page.evaluate(() => window.clicks === 2)) break;
    }
  } else await page.mouse.dblclick(x, y);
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

export const openTab = (name) => click(page.locator("[role=tab]", { hasText: name }));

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

/** Runs in the page. What is in sight must not outgrow the window, break a figure or make markup. */
function findFlaws() {
  const { scrollWidth } = document.documentElement;
  return [
    scrollWidth !== innerWidth && `it is ${scrollWidth} px wide`,
    document.querySelector("main").innerHTML.match(/NaN|undefined|Infinity/)?.[0],
    document.querySelector("img") && "it has an image",
  ].filter(Boolean);
}

export const expectSoundView = async () => deepEqual(await page.evaluate(findFlaws), []);

export async function inBothWidths(check) {
  await resize(400, 700);
  await check();
  await resize(VIEWPORT.width);
  await check();
}

/** Runs in the page, since the messages for a click cost as much as the drawing of a tab. */
async function findFlawsOfTabs() {
  const handles = document.querySelectorAll("[role=tab]");
  const flaws = handles.length > 0 ? [] : ["there is no tab"];
  for (const handle of handles) {
    const { x, y } = pointOn([handle]);
    document.elementFromPoint(x, y).click();
    await quietFrame();
    const found = handle.ariaSelected === "true" ? findFlaws() : ["it does not open"];
    flaws.push(...found.map((flaw) => `${handle.textContent}: ${flaw}`));
  }
  return flaws;
}

export async function expectSoundTabs() {
  const helpers = [pointOn, quietFrame, findFlaws].join("\n");
  deepEqual(await page.evaluate(`(() => { ${helpers}; return (${findFlawsOfTabs})(); })()`), []);
}

export const visitEveryTab = () => inBothWidths(expectSoundTabs);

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
