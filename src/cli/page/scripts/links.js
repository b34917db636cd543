// The ways from a scope to what the other views know of it.
import { button, byId, element } from "./dom.js";
import { callKey } from "./lanes.js";
import { enterView } from "./search.js";
import { change, opening, remember } from "./state.js";
import { readRows, rowCount } from "./tables.js";

/** @import { Scope } from "./data.js" */

/**
 * A call that is on the timeline, from timeline.c. `place` is that among its scope's slowest, or
 * NaN in the row of the scope's longest call there.
 * @typedef {Record<"node" | "place" | "track" | "start" | "duration", number>} KeptCall
 */

/**
 * @param {Scope} scope
 * @returns {KeptCall[]}
 */
export function keptCalls({ tree, id }) {
  return tree === "scopes" ? readRows("kept-calls", ["node", id]) : [];
}

/**
 * @param {number} start
 * @param {number} duration
 * @returns {[number, number]}
 */
export function rangeAround(start, duration) {
  const margin = Math.max(10, duration / 10);
  return [Math.max(0, start - margin), start + duration + margin];
}

/**
 * Opens a tab, and takes the keyboard along, since the link that led there may be hidden now.
 * @param {import("./state.js").Changes} changes
 */
export function leadTo(changes) {
  if (changes.chosen) opening.chosen = null;
  change(changes);
  enterView();
}

/**
 * Leads to one of a scope's slowest calls, or to its longest on the timeline; null if there is none.
 * @param {Scope} chosen
 * @param {number | null} place
 * @param {string} text
 */
export function timelineLink(chosen, place, text) {
  const kept = keptCalls(chosen).find((each) => place === null || each.place === place);
  if (!kept) return null;
  return button(text, () => {
    remember("timeline.call", callKey(kept.track, kept.node, kept.start));
    const range = rangeAround(kept.start, kept.duration);
    const call = kept.place >= 0 ? kept.place : null;
    leadTo({ tab: "Timeline", chosen, call, range, recalled: true });
  });
}

export function showHistory() {
  byId("history")?.parentElement?.scrollIntoView({ block: "nearest" });
}

/** The titles of the tabs that have more on a chosen scope. main.js fills it. */
export const tabsOfScope = /** @type {string[]} */ ([]);

/**
 * For the head of the details.
 * @param {Scope} chosen
 */
export function scopeLinks(chosen) {
  if (chosen.tree !== "scopes" || !chosen.parent) return null;
  /** @param {string} table */
  const isIn = (table) => rowCount(table) > 0 && readRows(table, ["node", chosen.id]).length > 0;
  const links = [
    isIn("slowest") && button("slowest call", () => change({ call: 0 })),
    isIn("slices") && button("history", showHistory),
    timelineLink(chosen, null, "timeline"),
    ...tabsOfScope.map((tab) => button(tab.toLowerCase(), () => leadTo({ tab, chosen }))),
  ];
  const attributes = { class: "ways", role: "group", "aria-label": "More on this scope" };
  return links.some(Boolean) ? element("div", attributes, ...links) : null;
}
