// The warnings that concern a tab's data, in a strip above it.
import { button, element } from "./dom.js";
import { counted, formatCount, withMicro } from "./format.js";
import { leadTo } from "./links.js";
import { readRows } from "./tables.js";

/** @import { Tab } from "./tabs.js" */

/** @typedef {{kind: string, message: string, count: number}} Warning */
/** @typedef {"scopes" | "device" | "samples" | "heap" | "sensors"} Subject */

const WARNINGS_IN_STRIP = 2;

/**
 * The first rule that fits a warning's kind and message says what it is about. A warning that none
 * fits, as one of a later version, is about everything.
 * @type {[RegExp, Subject[]][]}
 */
const WARNING_RULES = [
  [/^write_failed the calls and times /, ["scopes"]],
  [/^(bad_option|write_failed) /, []],
  [/^sensor /, ["sensors"]],
  [/^device /, ["device"]],
  [/^not_recorded .*allocations/, ["heap"]],
  [/^biased_samples |^not_recorded .*sampl|^(not_recorded|site_limit) .*waits/, ["samples"]],
  [/^(site_limit|source_changed|no_debug_info) |^not_recorded call stacks/, ["samples", "heap"]],
  [/^not_recorded parallel|^\w+_(limit|name) |^(unmatched_end|unclosed_scope) /, ["scopes"]],
  [/^(reentered|fiber_misuse|clock_stepped_back|bad_value|shares_in_doubt) /, ["scopes"]],
];

/**
 * Nothing if it is about everything.
 * @param {Pick<Warning, "kind" | "message">} warning
 */
export function subjectsOf({ kind, message }) {
  return WARNING_RULES.find(([rule]) => rule.test(`${kind} ${message}`))?.[1];
}

/**
 * @param {Warning} warning
 * @param {Tab} tab
 * @param {Tab[]} tabs
 */
function concerns(warning, tab, tabs) {
  const about = subjectsOf(warning);
  /** @param {Tab} each */
  const fits = ({ subjects = [] }) => subjects.some((subject) => about?.includes(subject) ?? true);
  // A warning may be the very reason that its tab is missing.
  return fits(tab) || (tab === tabs[0] && about?.length !== 0 && !tabs.some(fits));
}

/**
 * @param {Tab} tab
 * @param {Tab[]} tabs
 */
export function warningStrip(tab, tabs) {
  /** @type {Warning[]} */
  const all = readRows("warnings");
  const warnings = all.filter((warning) => concerns(warning, tab, tabs));
  const items = warnings.slice(0, WARNINGS_IN_STRIP).map(({ message, count }) => {
    const text = message.length > 400 ? `${message.slice(0, 400)}…` : message;
    const times = count > 1 && ` (${formatCount(count)} times)`;
    return element("li", {}, element("b", {}, "Warning: "), withMicro(text), times);
  });
  const more = counted(warnings.length - items.length, "more warning");
  if (warnings.length > items.length)
    items.push(
      element(
        "li",
        {},
        button(more, () => leadTo({ tab: "Diagnostics" })),
      ),
    );
  return items.length > 0
    ? element("ul", { class: "warnings", "aria-label": "Warnings" }, ...items)
    : "";
}
