// How each scope's time is spread over a job's ranks, from ranks.c.
import { formatCount, formatDuration } from "./format.js";
import { readRows, rowCount } from "./tables.js";

/** @import { Metric } from "./metrics.js" */

/**
 * Over the ranks that ran the scope. `fastest` and `slowest` are the ranks of `min` and `max`.
 * It is of the total outside MPI, unless `isSelf`. The root stands for the whole run.
 * @typedef {Record<"node" | "ranks" | "min" | "mean" | "max" | "imbalance" | "excess" | "fastest" |
 *   "slowest" | "isSelf", number>} Spread
 */

/** @param {Metric} metric */
export function hasSpreads({ id }) {
  return rowCount(`ranks-${id}`) > 0;
}

/**
 * That of one scope of the tree, or of them all with the worst first.
 * @param {Metric} metric
 * @param {import("./data.js").Scope} [scope]
 * @returns {Spread[]}
 */
export function spreadsOf({ id }, scope) {
  return readRows(`ranks-${id}`, scope && ["node", scope.id]);
}

/**
 * The rank that the others wait for, as the text views name it, with its scope and its time there.
 * @returns {{node: number, max: number, text: string} | undefined}
 */
export function readStraggler() {
  return /** @type {any} */ (readRows("straggler")[0]);
}

/**
 * For a plain table.
 * @param {Spread} spread
 */
export function spreadRows({ ranks, min, mean, max, fastest, slowest }) {
  return [
    [`slowest: rank ${slowest}`, formatDuration(max)],
    [`mean of ${formatCount(ranks)}`, formatDuration(mean)],
    [`fastest: rank ${fastest}`, formatDuration(min)],
  ];
}
