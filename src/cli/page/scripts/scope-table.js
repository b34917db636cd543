// Tables whose rows are scopes, steps or names.
import { columnOf, countColumn } from "./columns.js";
import { nodeFigureOf, profile } from "./data.js";
import { formatCount, formatDuration, formatRatio, formatShare } from "./format.js";
import { badgesOf } from "./marks.js";
import { figureOf, figureText, hasEstimates, statisticOf } from "./metrics.js";
import { change, state } from "./state.js";
import { Table } from "./table.js";
import { hasKnown } from "./tables.js";

/** @import { NodeFigures, Scope } from "./data.js" */
/** @import { Metric } from "./metrics.js" */
/** @typedef {import("./columns.js").Column<Scope>} ScopeColumn */

/**
 * Leaves out the columns that would be empty.
 * @param {Scope[]} rows
 * @param {ScopeColumn[]} columns
 */
export function withFigures(rows, columns) {
  return columns.filter(({ value }) => rows.some((row) => !isNaN(value(row))));
}

/**
 * @param {Metric} metric
 * @param {"total" | "self" | "mean"} field
 * @returns {ScopeColumn}
 */
export function figureColumn(metric, field) {
  // The whole need not be an estimate where a part is, and "est." needs room.
  const isWide = metric.unit === "count" || hasEstimates(metric);
  return {
    title: field,
    value: (scope) => figureOf(scope, metric, field),
    text: (scope) => figureText(scope, metric, field),
    width: isWide ? 108 : undefined,
  };
}

/**
 * It sorts by the weight, which is more exact than the share.
 * @param {Metric} metric
 * @param {"share" | "selfShare"} field
 * @returns {ScopeColumn}
 */
export function shareColumn(metric, field) {
  return {
    title: field === "share" ? "%" : "self %",
    meaning: `${field === "share" ? "With all under it" : "Its own part"}, as a share of all ${metric.heading}`,
    value: (scope) => figureOf(scope, metric, field === "share" ? "weight" : "selfWeight"),
    text: (scope) => formatShare(figureOf(scope, metric, field)),
    bar: (scope) => figureOf(scope, metric, field),
  };
}

/** @param {Scope[]} rows */
export function callsColumn(rows) {
  return countColumn("calls", (scope) => scope.calls, rows);
}

/**
 * None unless the metric is a time of single calls.
 * @param {Metric} metric
 * @param {(keyof import("./metrics.js").Statistics)[]} fields
 * @returns {ScopeColumn[]}
 */
export function statisticColumns(metric, ...fields) {
  return (metric.isTimed ? fields : []).map((field) =>
    columnOf(
      field === "p999" ? "p99.9" : field,
      (scope) => statisticOf(scope, metric, field),
      formatDuration,
    ),
  );
}

/**
 * The first columns of a table that follows the chosen metric.
 * @param {Scope[]} rows
 */
export function chosenColumns(rows) {
  const { metric } = state;
  return [
    figureColumn(metric, "total"),
    shareColumn(metric, "share"),
    figureColumn(metric, "self"),
    callsColumn(rows),
  ];
}

/**
 * Another metric's column, headed by its name.
 * @param {Metric} metric
 * @returns {ScopeColumn}
 */
function columnBeside(metric) {
  const column = statisticColumns(metric, "callsTotal")[0] ?? figureColumn(metric, "total");
  const width = Math.max(column.width ?? 80, 28 + 7 * metric.label.length);
  return { ...column, title: metric.label, meaning: metric.meaning, width };
}

/**
 * The columns of the `tree` and `flat` views, with the most wanted first.
 * @param {Scope[]} rows
 */
export function treeColumns(rows = profile.scopes) {
  const { metric } = state;
  const others = profile.metrics.filter(
    (other) => other !== metric && other.includesChildren && !other.isOnStacks,
  );
  const near = others.filter((other) => other.isTimed || other.isInTreeView);
  /** @type {(title: string, field: keyof NodeFigures, format: (figure: number) => string, meaning: string) => ScopeColumn[]} */
  const ofNode = (title, field, format, meaning) =>
    hasKnown(rows[0]?.tree, field)
      ? [
          {
            ...columnOf(title, (scope) => nodeFigureOf(scope, field), format),
            meaning,
          },
        ]
      : [];
  // The first of the times is the host's, whose calls are never pending.
  const untimed = profile.metrics
    .filter(({ isTimed }) => isTimed)
    .slice(1)
    .flatMap((device) =>
      /** @type {const} */ (["pending", "dropped"]).map((field) =>
        columnOf(field, (scope) => statisticOf(scope, device, field) || NaN, formatCount),
      ),
    );

  return [
    ...chosenColumns(rows),
    ...withFigures(rows, near.map(columnBeside)),
    figureColumn(metric, "mean"),
    ...statisticColumns(metric, "p50", "p99", "max", "p999", "min"),
    ...withFigures(rows, [
      ...ofNode("threads", "threads", formatCount, "How many threads ran it"),
      ...ofNode("slowest", "slowestThread", formatDuration, "The host time of the slowest thread"),
      ...untimed,
      ...others.filter((other) => !near.includes(other)).map(columnBeside),
      ...ofNode("IPC", "perCycle", formatRatio, "Instructions per cycle"),
    ]),
  ];
}

/**
 * @param {string} heading
 * @param {Scope[]} roots
 * @param {Omit<import("./table.js").TableSpec<Scope>, "heading" | "roots">} spec
 * @returns {Table<Scope>}
 */
export function scopeTable(heading, roots, spec) {
  const choose = (/** @type {Scope} */ chosen) => change({ chosen });
  return new Table({ heading, roots, badges: badgesOf, choose, ...spec });
}
