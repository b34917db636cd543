// Why it was slow: a scope's history, slowest calls and gauges, from calls.c.
import { pathOf, profile } from "./data.js";
import { byId, element, factList, plainTable } from "./dom.js";
import { formatAmount, formatCount, formatDuration, formatShare, shortName } from "./format.js";
import { scopeLink } from "./labels.js";
import { timelineLink } from "./links.js";
import { plot } from "./plot.js";
import { largestFirst } from "./sorting.js";
import { change, onChange, state } from "./state.js";
import { readRows, rowCount } from "./tables.js";

/** @import { Scope } from "./data.js" */

/**
 * `own` is the time that is in none of its parts.
 * @typedef {Record<"id" | "node" | "ns" | "own" | "at" | "number" | "wait", number>} CallTimes
 * @typedef {CallTimes & {tid: number, rank: number, tag: string}} SlowCall
 */

/** @typedef {Record<"call" | "node" | "count" | "ns", number>} CallPart */
/** @typedef {Record<"node" | "index" | "count" | "ns", number>} Slice Only those with calls. */
/** @typedef {Record<"node" | "last" | "min" | "max" | "mean", number> & {name: string}} Gauge */

function readHistory() {
  return /** @type {Record<"slice" | "count" | "wall", number>[]} */ (readRows("history"))[0];
}

/** @param {Scope} scope */
export function historyCharts(scope) {
  /** @type {Slice[]} */
  const slices = readRows("slices", ["node", scope.id]);
  if (slices.length === 0) return [];
  const { slice, count, wall } = readHistory();
  const end = wall > (count - 1) * slice ? Math.min(wall, count * slice) : count * slice;
  /** @param {(found: Slice | undefined) => number} levelOf */
  const readings = (levelOf) =>
    Array.from({ length: count }, (_, i) => ({
      start: i * slice,
      end: Math.min(end, (i + 1) * slice),
      level: levelOf(slices.find(({ index }) => index === i)),
      peak: NaN,
    }));
  const means = readings((found) => (found ? Math.round(found.ns / found.count) : NaN));
  return [
    { title: "Mean time", readings: means, format: formatDuration },
    { title: "Calls", readings: readings((found) => found?.count ?? 0), format: formatAmount },
  ];
}

/** @param {Scope} scope */
export function historyPlot(scope) {
  const charts = historyCharts(scope);
  if (charts.length === 0) return [];
  const legend = `The calls that ended in each ${formatDuration(readHistory().slice)}.`;
  return [element("h3", { id: "history" }, "history"), plot({ charts, legend })];
}

/**
 * @param {Scope} scope
 * @param {SlowCall} call
 */
function breakdown(scope, call) {
  const depth = pathOf(scope).length;
  /** @type {CallPart[]} */
  const parts = readRows("slowest-parts", ["call", call.id]);
  if (parts.length > 0) parts.push({ call: call.id, node: scope.id, count: 1, ns: call.own });
  const rows = parts.sort(largestFirst(({ ns }) => ns)).map(({ node, count, ns }) => {
    const inner = profile.scopes[node];
    const names = pathOf(inner).map(({ name }) => shortName(name));
    return [
      inner === scope ? "its own code" : scopeLink(inner, names.slice(depth).join(" › ")),
      formatCount(count),
      formatDuration(ns),
      formatShare(Math.min(1, ns / call.ns)),
    ];
  });
  return [
    factList([
      ["waited", formatDuration(call.wait)],
      ["call no.", formatCount(call.number)],
      ["thread", call.tid >= 0 && String(call.tid)],
      ["rank", call.rank >= 0 && String(call.rank)],
    ]),
    plainTable(["Spent in", "calls", "self", "% of call"], rows),
  ];
}

/**
 * @param {Scope} scope
 * @param {number} place
 */
function wayToTimeline(scope, place) {
  const link = timelineLink(scope, place, "Show it on the timeline");
  const reason = rowCount("tracks")
    ? "It is not among the calls that the timeline kept. A larger KPROF_TRACE keeps more."
    : "There is no timeline to show it on. KPROF_TRACE records one.";
  return element("p", { class: "way" }, link ?? reason);
}

/** @param {Scope} scope */
export function slowestCalls(scope) {
  /** @type {SlowCall[]} */
  const calls = readRows("slowest", ["node", scope.id]);
  const items = calls.map((call, place) => {
    const title = `${formatDuration(call.ns)} at ${formatDuration(call.at)}`;
    const summary = element("summary", {}, title, call.tag && element("span", {}, call.tag));
    summary.addEventListener("click", (event) => {
      event.preventDefault();
      change({ call: place === state.call ? null : place });
    });
    const parts = [summary, ...breakdown(scope, call), wayToTimeline(scope, place)];
    const item = element("details", { class: "call" }, ...parts);
    item.open = place === state.call;
    return item;
  });
  return calls.length > 0 ? [element("h3", {}, "slowest calls"), ...items] : [];
}

/** Keeps the chosen call open in the details, and in sight. It goes after startDetails(). */
export function followChosenCall() {
  const follow = () =>
    [...byId("details").getElementsByClassName("call")].forEach((item, place) => {
      if (item.toggleAttribute("open", place === state.call))
        item.scrollIntoView({ block: "nearest" });
    });
  onChange((changes) => ("call" in changes || "tab" in changes) && follow());
  follow();
}

/** @param {Scope} scope */
export function gaugeTable(scope) {
  /** @type {Gauge[]} */
  const gauges = readRows("gauges", ["node", scope.id]);
  const rows = gauges.map(({ name, last, min, max, mean }) => [
    name,
    ...[last, min, max, mean].map(formatAmount),
  ]);
  return plainTable(["Gauges", "last", "min", "max", "mean"], rows);
}
