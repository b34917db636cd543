// Keeps the reader's place in the URL's fragment, so that a reload, Back and a link all lead to it.
import { change, memory, onChange, state } from "./state.js";

/** @import { Changes } from "./state.js" */

/**
 * A part of the state. A field is left out of the URL while it is as the page opened.
 * @typedef {object} AddressField
 * @property {string} key Without a dot, which marks what a view remembers.
 * @property {() => string} write
 * @property {(text: string, earlier: Changes) => Changes} read Gets what the fields before it gave,
 *   and any text at all. It gives nothing for one that it cannot use.
 */

/** Browsers refuse more than 100 changes of the URL in 10 s. */
const ADDRESS = { burst: 40, windowMs: 10_000, delayMs: 250, longestName: 60 };

/** @type {AddressField} */
export const QUERY_FIELD = {
  key: "search",
  write: () => state.query,
  read: (text) => ({ query: text.trim().toLowerCase() }),
};

/** @param {{name: string}} named */
function nameInAddress({ name }) {
  return [...name.slice(0, 2 * ADDRESS.longestName)].slice(0, ADDRESS.longestName).join("");
}

/** @param {{id: number, name: string}} item */
export function addressOf(item) {
  return `${item.id}-${nameInAddress(item)}`;
}

/**
 * The name decides, since a link may be to another export of the program, with other ids.
 * @template {{name: string}} Item
 * @param {Item[]} items By id.
 * @param {string} text
 */
export function itemAt(items, text) {
  const [, id, name] = text.match(/^(?:(\d+)-)?(.*)$/s) ?? [];
  /** @param {Item | undefined} item */
  const isIt = (item) => item?.name.startsWith(name) && nameInAddress(item) === name;
  return isIt(items[Number(id)]) ? items[Number(id)] : items.find(isIt);
}

/**
 * Takes the state as it is for the opening one, goes to the URL's place, and follows both from then.
 * @param {AddressField[]} fields
 */
export function startAddress(fields) {
  const defaults = fields.map(({ write }) => write());
  let written = new Map();
  /** What the latest entry of the history has changed. More changes of that only amend it. */
  let amendable = new Set();
  /** @type {number[]} */
  let times = [];
  let isDue = false;

  function place() {
    /** @type {[string, string][]} */
    const pairs = fields.map(({ key, write }) => [key, write()]);
    return new Map([...pairs.filter(([, text], i) => text !== defaults[i]), ...memory.texts]);
  }

  function save() {
    times = times.filter((time) => time > performance.now() - ADDRESS.windowMs);
    isDue = false;
    const next = place();
    const keys = [...written.keys(), ...next.keys()];
    const changed = keys.filter((key) => written.get(key) !== next.get(key));
    if (changed.length === 0) return;
    const amends = !changed.includes("tab") && changed.some((key) => amendable.has(key));
    const fragment = next.size > 0 ? `#${new URLSearchParams([...next])}` : "";
    history[amends ? "replaceState" : "pushState"](
      null,
      "",
      location.href.split("#")[0] + fragment,
    );
    [written, amendable] = [next, new Set(changed.includes("tab") ? [] : changed)];
    times.push(performance.now());
  }

  function saveSoon() {
    if (isDue) return;
    isDue = true;
    if (times.length < ADDRESS.burst) queueMicrotask(save);
    else setTimeout(save, ADDRESS.delayMs);
  }

  /** What the views make of a place, when they are shown it, is no step of the reader's. */
  function settle() {
    [written, amendable] = [place(), new Set()];
  }

  function restore() {
    queueMicrotask(settle);
    const given = new URLSearchParams(location.hash.slice(1));
    /** @type {Changes} */
    const changes = {};
    fields.forEach(({ key, read }, i) => {
      Object.assign(changes, read(defaults[i], changes));
      if (given.has(key)) Object.assign(changes, read(given.get(key) ?? "", changes));
    });
    memory.texts = new Map([...given].filter(([key, text]) => key.includes(".") && text));
    // A view that hears of a change may start afresh, so it hears only of real ones.
    const isNew = (/** @type {[string, unknown]} */ [key, value]) =>
      key === "call" || key === "chosen" || value !== state[/** @type {keyof state} */ (key)];
    change({ ...Object.fromEntries(Object.entries(changes).filter(isNew)), recalled: true });
  }

  restore();
  onChange(saveSoon);
  memory.onChange = saveSoon;
  addEventListener("popstate", restore);
  // Typing, dragging and a run of keys are one step each, but every click is a new one.
  for (const type of ["pointerdown", "click", "change"])
    addEventListener(type, () => amendable.clear(), { capture: true });
}
