// Where the page opens: on what was measured, and on the scope of the first finding.
import { profile } from "./data.js";
import { placesOf } from "./details.js";
import { readFindings } from "./findings.js";
import { readCourse } from "./header.js";
import { figureOf } from "./metrics.js";
import { hasStacks } from "./stacks.js";
import { readColumns, rowCount } from "./tables.js";

/** @import { Metric } from "./metrics.js" */

/**
 * The tabs that suit the profile, best first. It may lack any of them.
 * @param {Metric} metric
 */
function suitableTabs(metric) {
  const { isMetricGiven } = readCourse();
  const onStacks = (isMetricGiven ? [metric] : [metric, ...profile.metrics]).find((each) =>
    hasStacks(each),
  );
  // Without their text, lines say less than stacks do.
  if (onStacks?.isSampled)
    return [rowCount("source-lines") ? "Lines" : "Stacks", "Stacks", "Lines"];
  if (onStacks) return ["Heap", "Stacks"];
  if (isMetricGiven) return [];
  const hasKernels = profile.scopes.some(({ isKernel }) => isKernel);
  const hasEnergy = profile.metrics.some(({ unit }) => unit === "joules");
  return [hasKernels ? "Kernels" : "", hasEnergy || profile.scopes.length === 1 ? "Energy" : ""];
}

/** The largest scope with the name in the first row of the Kernels tab. */
function heaviestKernel() {
  const metric = profile.metrics.filter(({ isTimed }) => isTimed).at(-1);
  /** @type {import("./tables.js").Columns<{node: number}>} */
  const { node } = readColumns("kernels");
  return placesOf(profile.names[node[0]], metric)[0];
}

/** @param {string[]} titles Of the profile's tabs. */
export function openingState(titles) {
  const { metrics, scopes } = profile;
  const metric = metrics.find(({ isChosen }) => isChosen) ?? metrics[0];
  /** @param {import("./data.js").Scope} scope */
  const weightOf = (scope) => figureOf(scope, metric, "weight") || 0;
  const heaviest = scopes[0].children.reduce(
    (best, scope) => (weightOf(scope) > weightOf(best) ? scope : best),
    scopes[1],
  );
  const found = readFindings().find(({ node }) => node > 0);
  const wanted = [...suitableTabs(metric), heaviest ? "" : "Steps"];
  const tab = wanted.find((title) => titles.includes(title)) ?? titles[0];
  const largest = tab === "Kernels" ? heaviestKernel() : heaviest;
  return { metric, tab, chosen: (found ? scopes[found.node] : largest) ?? null };
}
