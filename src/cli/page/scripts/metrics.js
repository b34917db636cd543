// The metrics that the page offers, from metrics.c, and each scope's figures of them, from scopes.c.
import { formatInUnit } from "./format.js";
import { hasAny, readByNode, readRange, rowCount } from "./tables.js";

/** @import { Scope } from "./data.js" */

/**
 * @typedef {object} Metric
 * @property {number} id
 * @property {string} label Short enough to head a column.
 * @property {string} heading As it reads after "by".
 * @property {string} meaning
 * @property {import("./format.js").Unit} unit
 * @property {number} isCounter
 * @property {number} isTimed It is a time of single calls, and so has Statistics.
 * @property {number} includesChildren A scope's usual figure is its total, not its own amount.
 * @property {number} isInTreeView
 * @property {number} isOfOwnThread Its total leaves out the other threads under a scope.
 * @property {number} isOnStacks
 * @property {number} isSampled It comes from samples, or counts them.
 * @property {number} isChosen By `--metric`, or as the profile's default.
 */

/**
 * @typedef {object} Amount
 * @property {number} total With all the scopes under it.
 * @property {number} self
 * @property {number} weight What its share and its box in the flame graph stand for.
 * @property {number} selfWeight
 * @property {number} share
 * @property {number} selfShare
 * @property {number} whole What the shares are of. Negative amounts add their size to it.
 * @property {number} isEstimate
 * @property {number} mean For each call.
 */

/**
 * @typedef {object} Statistics
 * @property {number} timedCalls
 * @property {number} callsTotal The time of those alone, without what is under the scope.
 * @property {number} min
 * @property {number} p50
 * @property {number} p90
 * @property {number} p99
 * @property {number} p999
 * @property {number} max
 * @property {number} deviation
 * @property {number} slowestCall Its number, from 1.
 * @property {number} slowestAt When that call ended.
 * @property {number} pending Calls whose time has not arrived yet.
 * @property {number} dropped Calls whose time was lost.
 * @property {number} overhead kprof's own cost within the total.
 * @property {number} lent Self time that is left to other fibers' or parents' scopes.
 * @property {number} unweighed The time of spans and added calls, which has no share.
 * @property {number} detached The time that is not part of the parent's.
 * @property {number} beside The part of that on other threads or streams.
 * @property {number} isMostlyDetached
 * @property {number} firstBin Its histogram is the bins from this one up to `endBin`.
 * @property {number} endBin
 */

/** @type {Record<string, ((field: any, node: number) => number)[]>} */
const lookups = {};

/**
 * @param {"figures" | "statistics"} table
 * @param {Scope} scope
 * @param {Metric} metric
 */
function lookupOf(table, { tree }, { id }) {
  const place = 2 * id + Number(table === "statistics");
  return ((lookups[tree] ??= [])[place] ??= readByNode(`${tree}-${table}-${id}`, rowCount(tree)));
}

/** @typedef {(metric: Metric, field: keyof Amount, id: number) => number} FigureReader */

/** @type {Partial<Record<import("./data.js").Tree, FigureReader>>} */
const suppliedFigures = {};

/**
 * Gives the figures of a tree that the script has grown, and that is in no table.
 * @param {import("./data.js").Tree} tree
 * @param {FigureReader} read
 */
export function supplyFigures(tree, read) {
  suppliedFigures[tree] = read;
}

/**
 * @param {Scope} scope
 * @param {Metric} metric
 * @param {keyof Amount} field
 */
export function figureOf(scope, metric, field) {
  const read = suppliedFigures[scope.tree];
  return read ? read(metric, field, scope.id) : lookupOf("figures", scope, metric)(field, scope.id);
}

/**
 * @param {Scope} scope
 * @param {Metric} metric
 * @param {keyof Statistics} field
 */
export function statisticOf(scope, metric, field) {
  return lookupOf("statistics", scope, metric)(field, scope.id);
}

/**
 * A figure in the metric's unit, marked if it is an estimate.
 * @param {Scope} scope
 * @param {Metric} metric
 * @param {"total" | "self" | "weight" | "mean"} field
 */
export function figureText(scope, metric, field) {
  const isEstimate = figureOf(scope, metric, "isEstimate") > 0;
  return formatInUnit(figureOf(scope, metric, field), metric.unit, isEstimate);
}

/**
 * What the shares in a scope's tree are of.
 * @param {Scope} scope
 * @param {Metric} metric
 */
export function wholeText(scope, metric) {
  const root = { ...scope, id: 0, tree: scope.tree === "names" ? "scopes" : scope.tree };
  const whole = figureOf(root, metric, "whole") || figureOf(root, metric, "weight");
  return formatInUnit(whole, metric.unit, figureOf(root, metric, "isEstimate") > 0);
}

/**
 * The bins of a scope's histogram, shortest first.
 * @param {Scope} scope
 * @param {Metric} metric
 * @returns {{ns: number, count: number}[]}
 */
export function binsOf(scope, metric) {
  const [first, end] = /** @type {const} */ (["firstBin", "endBin"]).map((field) =>
    statisticOf(scope, metric, field),
  );
  return readRange(`${scope.tree}-bins-${metric.id}`, first, end);
}

/**
 * Whether any scope's figure is an estimate.
 * @param {Metric} metric
 */
export function hasEstimates({ id }) {
  return hasAny(`scopes-figures-${id}`, "isEstimate");
}
