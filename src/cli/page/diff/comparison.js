// A comparison's paths, rows and boxes, from data.c.
import { withMicro } from "../scripts/format.js";
import { shortPath } from "../scripts/labels.js";
import { readColumns, readRows, rowCount } from "../scripts/tables.js";

/** @import { Columns } from "../scripts/tables.js" */

/**
 * @typedef {object} Comparison
 * @property {string} heading Of its metric.
 * @property {string} oldWhole The width of the whole graph.
 * @property {string} newWhole
 * @property {number} fails
 * @property {number} isOfTimes
 * @property {number} isPerCall A run is unfinished, so its totals mean nothing.
 * @property {number} includesChildren
 * @property {number} isFlat
 */

/**
 * @typedef {object} PathFacts
 * @property {string} name
 * @property {number} isFunction
 * @property {number} marks The sum of their bits.
 * @property {number} arrival 1 if it is new, and -1 if it has vanished.
 * @property {number} hasChanged
 * @property {number} fails
 */

/**
 * A scope, a function under a scope, or the whole. `row` is its place among the rows, or -1.
 * @typedef {PathFacts & {id: number, above: Path | null, row: number}} Path
 */

/**
 * @typedef {object} BoxFacts
 * @property {string} name If it has no path.
 * @property {number} old Its width.
 * @property {number} new
 * @property {number} heat 0 unless it has changed beyond noise.
 * @property {string} ownChange These two are of a function's box, which is a part of its row.
 * @property {string} ownWidths
 */

/**
 * @typedef {object} Box
 * @property {string} tree
 * @property {number} id
 * @property {string} name
 * @property {Box | null} parent
 * @property {Box[]} children
 * @property {Path | undefined} path
 */

/** @typedef {"old" | "new"} Side */
/** @typedef {{id: number, title: string, isUsed: number}} ComparedColumn */

export const readComparison = () => /** @type {Comparison[]} */ (readRows("comparison"))[0];

/** @returns {Columns<BoxFacts & {parent: number, path: number}>} */
export const boxFacts = () => readColumns("boxes");

/** @returns {Columns<{path: number, judgement: string}>} */
export const rowFacts = () => readColumns("rows");

/** @param {"sides" | "cautions" | "findings"} part Of the text. */
export function comparedLines(part) {
  return /** @type {{text: string}[]} */ (readRows(part)).map(({ text }) => withMicro(text));
}

/**
 * A part of the verdict's sentence.
 * @typedef {object} OutcomePiece
 * @property {string} text
 * @property {number} path What the text names, or -1 for other words.
 * @property {number} hasScopes The text names the scopes around it too.
 */

export const readOutcome = () => /** @type {OutcomePiece[]} */ (readRows("outcome"));

/** Those that some row has a cell in. */
export function comparedColumns() {
  return /** @type {ComparedColumn[]} */ (readRows("columns")).filter(({ isUsed }) => isUsed);
}

/**
 * @param {ComparedColumn} column
 * @returns {Columns<{text: string, key: number}>}
 */
export const comparedCells = (column) => readColumns(`cells-${column.id}`);

/**
 * @param {Path} path
 * @param {ComparedColumn | undefined} column
 */
export function comparedCell({ row }, column) {
  const text = (column && comparedCells(column).text[row]) ?? "";
  return withMicro(text).replace("->", "→");
}

/** @param {Path} path */
export const judgementOf = ({ row }) => rowFacts().judgement?.[row] ?? "";

/**
 * The names of the scopes around it, from the outermost.
 * @param {Path} path
 */
export function namesAround(path) {
  const names = [];
  for (let scope = path.above; scope?.above; scope = scope.above) names.push(scope.name);
  return names.reverse();
}

/**
 * The text's dot between the names of a path would be lost beside a "…".
 * @param {string[]} names
 */
export const jointOf = (names) => (names.some((name) => name.includes("…")) ? " › " : ".");

/** @param {Path} path */
export function scopesAround(path) {
  const names = shortPath(namesAround(path));
  return names.join(jointOf(names));
}

/** By id. */
export function readPaths() {
  /** @type {Columns<PathFacts & {parent: number}>} */
  const { parent, name, isFunction, marks, arrival, hasChanged, fails } = readColumns("paths");
  /** @type {Path[]} */
  const paths = [];
  for (let id = 0; id < parent.length; id++) {
    paths.push({
      id,
      above: id > 0 ? paths[parent[id]] : null,
      row: -1,
      name: name[id],
      isFunction: isFunction[id],
      marks: marks[id],
      arrival: arrival[id],
      hasChanged: hasChanged[id],
      fails: fails[id],
    });
  }
  rowFacts().path?.forEach((id, row) => (paths[id].row = row));
  return paths;
}

/** @param {Path[]} paths */
export function readBoxes(paths) {
  const facts = boxFacts();
  /** @type {Box[]} */
  const boxes = [];
  for (let id = 0, count = rowCount("boxes"); id < count; id++) {
    const [parent, path] = [id > 0 ? boxes[facts.parent[id]] : null, paths[facts.path[id]]];
    boxes.push({ tree: "all", id, name: path?.name ?? facts.name[id], parent, children: [], path });
    parent?.children.push(boxes[id]);
  }
  return boxes;
}
