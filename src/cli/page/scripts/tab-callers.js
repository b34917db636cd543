// The `callers` view: each name, with the scopes that call it and those that it calls.
import { nameRowOf, profile } from "./data.js";
import { button, element, plainTable, sideBySide, toolbar } from "./dom.js";
import { formatCount, formatInUnit, formatShare, shortName } from "./format.js";
import { scopeTable, shareColumn, treeColumns } from "./scope-table.js";
import { largestFirst } from "./sorting.js";
import { change, state } from "./state.js";
import { readByNode, readRows, rowCount } from "./tables.js";

/** @import { Scope } from "./data.js" */
/** @import { Amount } from "./metrics.js" */

/**
 * The calls from one name to another, from callers.c. Its figures are the callee's in those calls,
 * and its id counts from 1. An end is NaN if that name has no figures, and so no row.
 * @typedef {Record<"id" | "caller" | "callee" | "calls", number>} Edge
 */

const EDGE_LETTERS = 48;

/**
 * @param {string} heading
 * @param {Scope} row
 * @param {"caller" | "callee"} end The end of the edges at which `row` is.
 */
function edgeTable(heading, row, end) {
  const { metric } = state;
  /** @type {(field: keyof Amount, edge: number) => number} */
  const read = readByNode(`edges-figures-${metric.id}`, rowCount("edges") + 1);
  /** @type {(field: keyof Amount, edge: Edge) => string} */
  const text = (field, { id }) =>
    formatInUnit(read(field, id), metric.unit, read("isEstimate", id) > 0);
  /** @type {Edge[]} */
  const all = readRows("edges", [end, row.id]);
  const edges = all.filter(({ caller, callee }) => caller > 0 && callee > 0);
  const rows = edges.sort(largestFirst(({ id }) => read("weight", id))).map((edge) => () => {
    const other = profile.names[end === "caller" ? edge.callee : edge.caller];
    return [
      button(shortName(other.name, EDGE_LETTERS), () => change({ chosen: other }), {
        class: "link",
        title: shortName(other.name, 1000),
      }),
      formatCount(edge.calls),
      text("total", edge),
      formatShare(read("share", edge.id)),
      text("self", edge),
    ];
  });
  const headings = [heading, "calls", "total", "%", "self"];
  return plainTable(headings, rows) ?? plainTable([heading], [["none"]]);
}

/** @type {import("./tabs.js").Tab["build"]} */
export function callersTab(panel) {
  const rows = profile.names[0].children;
  function columns() {
    const all = treeColumns(rows);
    all.splice(
      all.findIndex(({ title }) => title === "self") + 1,
      0,
      shareColumn(state.metric, "selfShare"),
    );
    return all;
  }
  const table = scopeTable("name", rows, { columns, sortBy: { title: "%" } });
  const edges = element("div", { class: "edges", tabindex: -1 });
  panel.append(toolbar("By name", table.status), table.element, edges);
  /** @type {Scope | null} */
  let shown = null;
  return (changes) => {
    // A scope stays chosen, and the row of its name stands for it.
    const chosen =
      state.chosen?.tree === "names" ? state.chosen : (nameRowOf(state.chosen) ?? rows[0]);
    table.update(changes, chosen);
    if ("metric" in changes) shown = null;
    if (chosen === shown) return;
    shown = chosen;
    // A link that led here is about to go, and would take the keyboard's place with it.
    if (edges.contains(document.activeElement)) edges.focus();
    edges.replaceChildren(
      sideBySide(
        edgeTable(`Callers of ${shortName(chosen.name, EDGE_LETTERS)}`, chosen, "callee"),
        edgeTable("Callees", chosen, "caller"),
      ),
    );
  };
}
