// The findings under the heading, each of which leads to its evidence.
import { metricHeaded } from "./address-fields.js";
import { profile } from "./data.js";
import { button, byId, element } from "./dom.js";
import { withMicro } from "./format.js";
import { leadTo, showHistory, tabsOfScope, timelineLink } from "./links.js";
import { change, state } from "./state.js";
import { hasStacks } from "./stacks.js";
import { readRows } from "./tables.js";

/**
 * From calls.c.
 * @typedef {object} Finding
 * @property {"waiting" | "slow_call" | "drift" | "straggler"} kind
 * @property {number} node
 * @property {string} text
 * @property {number} place That of its call among the scope's slowest, or NaN.
 * @property {string} metric The heading of the metric that shows a wait.
 * @property {string} stackMetric The same on call stacks.
 */

/** @returns {Finding[]} */
export function readFindings() {
  return readRows("findings");
}

/**
 * The ways to a finding's evidence. Its sentence leads where the first does.
 * @param {Finding} finding
 * @returns {HTMLElement[]}
 */
function evidenceOf({ kind, node, place, ...headings }) {
  const chosen = profile.scopes[node];
  const [waited, onStacks] = [headings.metric, headings.stackMetric].map(metricHeaded);
  // Another finding's link may have left a metric of waiting, which would hide what computes.
  const usual = () =>
    state.metric === waited || state.metric === onStacks ? { metric: profile.metrics[0] } : {};
  /** @param {import("./state.js").Changes} changes */
  const inScopes = (changes) => {
    byId("details").scrollTop = 0;
    change({ tab: "Scopes", chosen, call: null, query: "", ...usual(), ...changes });
  };
  /** @type {(tab: string, changes: () => import("./state.js").Changes) => HTMLElement[]} */
  const inTab = (tab, changes) =>
    tabsOfScope.includes(tab)
      ? [button(tab.toLowerCase(), () => leadTo({ tab, chosen, query: "", ...changes() }))]
      : [];
  const stacks = inTab("Stacks", usual);
  if (kind === "straggler") {
    const ranks = inTab("Ranks", usual);
    return [...ranks, button("scope", () => inScopes({})), ...stacks];
  }
  if (kind === "waiting") {
    const waits = button("waits", () => inScopes({ metric: waited ?? state.metric }));
    const isOnStacks = onStacks && hasStacks(onStacks);
    return [waits, ...(isOnStacks ? inTab("Stacks", () => ({ metric: onStacks })) : [])];
  }
  if (kind === "drift") {
    const history = button("history", () => {
      inScopes({ range: null });
      showHistory();
    });
    return [history, ...stacks];
  }
  const timeline = timelineLink(chosen, place, "timeline");
  return [button("breakdown", () => inScopes({ call: place })), ...(timeline ? [timeline] : [])];
}

export function startFindings() {
  for (const finding of readFindings()) {
    const links = evidenceOf(finding);
    const sentence = button(withMicro(finding.text), () => links[0].click(), { class: "link" });
    byId("findings").append(element("li", {}, sentence, ...links));
  }
  byId("findings").hidden = !byId("findings").firstChild;
}
