// The `kernels` view: scopes and kernels by name, by their own device time.
import { columnOf } from "./columns.js";
import { nameRowOf, profile } from "./data.js";
import { element, factList, toolbar } from "./dom.js";
import { formatAmount, formatCount, formatDuration } from "./format.js";
import { figureOf, figureText } from "./metrics.js";
import { callsColumn, scopeTable, shareColumn, withFigures } from "./scope-table.js";
import { state } from "./state.js";
import { hasKnown, readByNode, readColumns, readRows } from "./tables.js";

/** @import { Scope } from "./data.js" */
/** @import { ScopeColumn } from "./scope-table.js" */

/**
 * From kernels.c, in the sequence of the text view's rows. The first three are the device's.
 * @typedef {Record<"node" | "mean" | "pending" | "dropped" | "allocated" | "bytes" | "bandwidth" |
 *   "flops" | "flopRate", number>} KernelRow
 */

const timedMetrics = () => profile.metrics.filter(({ isTimed }) => isTimed);

/** @param {Scope[]} rows */
function kernelColumns(rows) {
  const { deviceLabel } = profile.run;
  /** @type {(field: keyof KernelRow, node: number) => number} */
  const read = readByNode("kernels", profile.names.length);
  /** @type {(title: string, field: keyof KernelRow, group: string, format?: (figure: number) => string) => ScopeColumn[]} */
  const column = (title, field, group, format = formatAmount) =>
    hasKnown("kernels", field) ? [columnOf(title, ({ id }) => read(field, id), format, group)] : [];
  const times = timedMetrics().flatMap((metric) => {
    /** @type {(field: "total" | "self") => ScopeColumn} */
    const time = (field) => columnOf(field, (row) => figureOf(row, metric, field), formatDuration);
    const columns = [time("total"), time("self"), shareColumn(metric, "selfShare")];
    return columns.map((each) => ({ ...each, group: metric.label }));
  });
  const figures = [
    withFigures(rows, times),
    column("mean", "mean", deviceLabel, formatDuration),
    column("pending", "pending", deviceLabel, formatCount),
    column("dropped", "dropped", deviceLabel, formatCount),
    column("allocated", "allocated", "memory"),
    column("bytes", "bytes", "memory"),
    column("bytes/s", "bandwidth", "memory"),
    column("flops", "flops", "work"),
    column("flop/s", "flopRate", "work"),
  ].flat();
  // Narrow, to leave a laptop's screen some room for the names.
  return [callsColumn(rows), ...figures.map((each) => ({ ...each, width: 68 }))];
}

function kernelTotals() {
  /** @type {{words: string, sum: number}[]} */
  const sums = readRows("kernel-totals");
  /** @type {(name: string, text: string) => [string, string]} */
  const fact = (name, text) => [name, text];
  const list = factList([
    ...timedMetrics().map((each) => fact(each.label, figureText(profile.scopes[0], each, "total"))),
    ...sums.map(({ words, sum }) => fact(words, formatAmount(sum || NaN))),
  ]);
  return element("div", { class: "totals", role: "group", "aria-label": "In all" }, list);
}

/** @type {import("./tabs.js").Tab["build"]} */
export function kernelsTab(panel) {
  /** @type {import("./tables.js").Columns<KernelRow>} */
  const { node, mean } = readColumns("kernels");
  const rows = node.map((id) => profile.names[id]);
  const columns = kernelColumns(rows);
  const table = scopeTable("name", rows, { columns: () => columns });
  const [{ areSummed }] = /** @type {{areSummed: number}[]} */ (readRows("kernel-rates"));
  const basis = element("span", {}, areSummed ? "Rates are per thread or stream." : "");
  panel.append(toolbar("By name", table.status, basis, kernelTotals()), table.element);
  let isFirstSight = true;
  return (changes) => {
    // A scope stays chosen, and the row of its name stands for it.
    const row = state.chosen?.tree === "names" ? state.chosen : nameRowOf(state.chosen);
    table.update(changes, row ?? null);
    // A host scope's row is far down, and would scroll the heaviest kernels out of sight.
    if (isFirstSight && row !== state.chosen && !(row && mean[rows.indexOf(row)] >= 0))
      table.element.scrollTop = 0;
    isFirstSight = false;
  };
}
