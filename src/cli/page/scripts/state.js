// What the reader has chosen, which every view follows. address.js keeps it in the URL.
/** @import { Scope } from "./data.js" */
/** @import { Metric } from "./metrics.js" */

export const state = {
  /** @type {Scope | null} */
  chosen: null,
  /** @type {number | null} The place of one among the chosen scope's slowest calls, from 0. */
  call: null,
  /** A title in TABS. */
  tab: "Scopes",
  /** main.js sets it before any view is built. */
  metric: /** @type {Metric} */ ({}),
  /** @type {Metric | null} What colours the flame graph, if not the names. */
  colour: null,
  /** @type {[from: number, to: number] | null} What every time axis shows, in ns; null is all. */
  range: null,
  /** In lower case. */
  query: "",
  dark: false,
};

/** The scope that the page opened on, until a link makes a choice of it. main.js sets it. */
export const opening = { chosen: /** @type {Scope | null} */ (null) };

/** @type {Partial<Record<Scope["tree"], Scope>>} What was last chosen in each tree. */
export const lastChosen = {};

/**
 * `recalled` says that Back, Forward or a link has changed what `recall` gives.
 * @typedef {Partial<typeof state> & {recalled?: true}} Changes
 */

/** @type {((changes: Changes) => void)[]} */
const listeners = [];

/** @param {Changes} changes */
export function change(changes) {
  if ("chosen" in changes && changes.chosen !== state.chosen) changes = { call: null, ...changes };
  Object.assign(state, changes);
  if (changes.chosen) lastChosen[changes.chosen.tree] = changes.chosen;
  for (const listener of listeners) listener(changes);
}

/** @param {(changes: Changes) => void} listener */
export function onChange(listener) {
  listeners.push(listener);
}

/** The views' own places, and who hears when a view changes one. */
export const memory = { texts: /** @type {Map<string, string>} */ (new Map()), onChange() {} };

/**
 * Keeps a part of a view's own place, such as its zoom. No other view is told.
 * @param {string} key With a dot after the view's name, as in "scopes.zoom".
 * @param {string} text Empty for the default.
 */
export function remember(key, text) {
  if (text) memory.texts.set(key, text);
  else memory.texts.delete(key);
  memory.onChange();
}

/**
 * What was remembered, or "". It may come from a stale or mangled link, and so be any text.
 * @param {string} key
 */
export function recall(key) {
  return memory.texts.get(key) ?? "";
}

/** @param {{name: string}} named */
export function matches({ name }) {
  return !state.query || name.toLowerCase().includes(state.query);
}

/**
 * A view's matches of the search, in the order in which Enter goes through them.
 * @typedef {object} Matches
 * @property {() => number} count
 * @property {() => number} current The place of the chosen one, from 0, or -1 if none is chosen.
 * @property {(place: number) => void} goTo Chooses one, and brings it into sight.
 */

/** @type {WeakMap<Element, Matches>} */
const offeredMatches = new WeakMap();

/**
 * The search box steps through these while `view` is the first in sight that has offered any.
 * @param {Element} view
 * @param {Matches} found
 */
export function offerMatches(view, found) {
  view.setAttribute("data-matches", "");
  offeredMatches.set(view, found);
}

export function matchesInSight() {
  const views = [...document.querySelectorAll("[data-matches]")];
  const view = views.find((each) => !each.closest("[hidden]"));
  return view && offeredMatches.get(view);
}
