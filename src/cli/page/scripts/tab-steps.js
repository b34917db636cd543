// The steps of kp_mark, in the sequence in which they began, with all their metrics and counters.
import { columnOf } from "./columns.js";
import { profile } from "./data.js";
import { toolbar } from "./dom.js";
import { formatAmount, formatRate } from "./format.js";
import { callsColumn, figureColumn, scopeTable, shareColumn } from "./scope-table.js";
import { statisticColumns, withFigures } from "./scope-table.js";
import { state } from "./state.js";
import { readRows } from "./tables.js";

/** @import { Counter, Scope } from "./data.js" */
/** @import { ScopeColumn } from "./scope-table.js" */

/** A step's details have the rest. */
const MOST_STEP_COUNTERS = 24;

/** @returns {ScopeColumn[]} */
function counterColumns() {
  const all = /** @type {Counter[]} */ (readRows("steps-counters")).filter(({ node }) => node > 0);
  const names = [...new Set(all.map(({ name }) => name))].slice(0, MOST_STEP_COUNTERS);
  return names.flatMap((name) => {
    const counters = all.filter((counter) => counter.name === name);
    const byStep = new Map(counters.map((counter) => [counter.node, counter]));
    /** @type {(field: "sum" | "rate") => (step: Scope) => number} */
    const read = (field) => (step) => byStep.get(step.id)?.[field] ?? NaN;
    return [
      columnOf("sum", read("sum"), formatAmount, name),
      columnOf(`rate ${counters[0].basis}`.trim(), read("rate"), formatRate, name),
    ];
  });
}

/** @type {import("./tabs.js").Tab["build"]} */
export function stepsTab(panel) {
  const steps = profile.steps[0].children;
  const [first, ...others] = profile.metrics.filter(({ includesChildren }) => includesChildren);
  const ofFirst = [
    figureColumn(first, "total"),
    shareColumn(first, "share"),
    callsColumn(steps),
    figureColumn(first, "mean"),
    ...statisticColumns(first, "min", "max"),
  ];
  const rest = withFigures(steps, [
    ...others.map((metric) => ({ ...figureColumn(metric, "total"), group: metric.label })),
    ...counterColumns(),
  ]);
  if (rest.length > 0) for (const column of ofFirst) column.group = first.label;
  const columns = [...ofFirst, ...rest];
  const table = scopeTable("step", steps, { columns: () => columns });
  panel.append(toolbar("Steps", table.status), table.element);
  return (changes) => table.update(changes, state.chosen);
}
