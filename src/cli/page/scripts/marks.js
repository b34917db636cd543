// The marks and badges that follow a scope's name.
import { homeOf, profile } from "./data.js";
import { element } from "./dom.js";
import { counted, formatCount, withMicro } from "./format.js";
import { statisticOf } from "./metrics.js";
import { state } from "./state.js";
import { readRows } from "./tables.js";

/** @import { Scope } from "./data.js" */
/** @typedef {{bit: number, sign: string, text: string, scopeCount: number}} Mark */

/** Every mark, with its text as a sentence. */
export function allMarks() {
  return /** @type {Mark[]} */ (readRows("marks")).map(({ text, ...mark }) => ({
    ...mark,
    text: `${text[0].toUpperCase()}${withMicro(text.slice(1))}.`,
  }));
}

/** @param {Scope} scope */
export function marksOf({ marks }) {
  return marks ? allMarks().filter(({ bit }) => marks & bit) : [];
}

/** @param {Scope} scope */
export function badgesOf(scope) {
  /** @type {(text: string, title: string, kind?: string) => HTMLElement} */
  const badge = (text, title, kind = "") =>
    element("span", { class: `badge ${kind}`, title }, text);
  const badges = marksOf(scope).map(({ sign, text }) => badge(sign, text, "warning"));
  if (scope.isKernel)
    badges.unshift(
      badge(profile.run.deviceLabel, "A kernel, copy or memset: it has no host time.", "device"),
    );
  if (scope.ranksUnlessAll > 0) {
    const text = `${formatCount(scope.ranksUnlessAll)} of ${counted(profile.run.jobSize, "rank")}`;
    badges.push(badge(text, "Not every rank ran it."));
  }
  if (scope.open > 0)
    badges.push(badge(`${formatCount(scope.open)} open`, "Their time so far is in the total."));
  if (scope.tree === "scopes" && statisticOf(scope, state.metric, "detached") > 0)
    badges.push(badge("detached", "Some or all of its time overlaps the scope around it."));
  if (homeOf(scope)) badges.push(badge(homeOf(scope), "Another file has a scope of this name."));
  return badges;
}
