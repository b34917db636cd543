// The run and its trees, from page.c and scopes.c. Their figures are in metrics.js.
import { introduceNames } from "./names.js";
import { tellingPaths } from "./paths.js";
import { readColumns, readRows, rowCount } from "./tables.js";

/** @import { Columns } from "./tables.js" */

/**
 * @typedef {object} Run
 * @property {string} program
 * @property {string} summary What follows the program's name in a text view's heading.
 * @property {string} host
 * @property {string} occasion
 * @property {string} clock
 * @property {string} deviceLabel
 * @property {number} pid
 * @property {number} unixMs
 * @property {number} scopeCost
 * @property {number} jobSize 0 unless it is the sum of several ranks.
 * @property {number} callsNotKept Finished calls that are not on the timeline.
 * @property {number} isFlat
 */

/**
 * @typedef {object} NodeFacts
 * @property {string} name
 * @property {number} isKernel Or a copy or a memset.
 * @property {number} marks The sum of their bits.
 * @property {number} calls
 * @property {number} open
 * @property {number} openNs
 * @property {number} ranksUnlessAll How many ranks ran it, or 0 if all did.
 */

/**
 * A scope, a step, or in "names" all the scopes with one name. Its id is its place in its tree's
 * list, where parents come first, and number 0 is a root that stands for the whole.
 * @typedef {NodeFacts & {tree: Tree, id: number, parent: Scope | null, children: Scope[]}} Scope
 */

/** @typedef {"scopes" | "steps" | "names" | `stacks-${string}`} Tree */
/** @typedef {{node: number, name: string, sum: number, rate: number, basis: string}} Counter */

/** @type {Partial<Record<Tree, Scope[]>>} */
const trees = {};

/** @param {Tree} tree */
function readTree(tree) {
  /** @type {Columns<NodeFacts & {parent: number}>} */
  const { parent, name, isKernel, marks, calls, open, openNs, ranksUnlessAll } = readColumns(tree);
  introduceNames(() => name ?? []);
  /** @type {Scope[]} */
  const list = [];
  for (let id = 0, count = rowCount(tree); id < count; id++) {
    list.push({
      tree,
      id,
      parent: id > 0 ? list[parent[id]] : null,
      children: [],
      name: name[id],
      isKernel: isKernel[id],
      marks: marks[id],
      calls: calls[id],
      open: open[id],
      openNs: openNs[id],
      ranksUnlessAll: ranksUnlessAll[id],
    });
    list[id].parent?.children.push(list[id]);
  }
  return list;
}

/** Each part is read when it is first wanted. */
export const profile = {
  /** @returns {Run} */
  get run() {
    return /** @type {Run[]} */ (readRows("run"))[0];
  },
  /** @returns {import("./metrics.js").Metric[]} */
  get metrics() {
    return (metricRows ??= readRows("metrics"));
  },
  get scopes() {
    return (trees.scopes ??= readTree("scopes"));
  },
  get steps() {
    return (trees.steps ??= readTree("steps"));
  },
  get names() {
    return (trees.names ??= readTree("names"));
  },
};

/** @type {import("./metrics.js").Metric[] | undefined} */
let metricRows;

/**
 * The first two are known only if several threads ran it.
 * @typedef {Record<"threads" | "slowestThread" | "perCycle", number>} NodeFigures
 */

/**
 * @param {Scope} scope
 * @param {keyof NodeFigures} field
 */
export function nodeFigureOf({ tree, id }, field) {
  return /** @type {Columns<NodeFigures>} */ (readColumns(tree))[field][id];
}

/** @returns {Columns<{file: string, line: number}>} */
const readSites = (tree = "scopes") => readColumns(`${tree}-sites`);

/**
 * Where its macro stands, or "" if that is unknown. A name has a site only if all its scopes
 * stand there.
 * @param {Scope} scope
 * @returns {string}
 */
export function siteOf(scope) {
  if (scope.tree === "names") {
    const [site = "", other] = new Set(scopesNamed(scope).map(siteOf));
    return other === undefined ? site : "";
  }
  const { file, line } = readSites(scope.tree);
  return file[scope.id] && `${file[scope.id]}:${line[scope.id]}`;
}

/** @type {{names: Set<number>, files: Map<string, string>} | undefined} */
let homes;

/** The rows of "names" whose scopes are in several files, and the telling ends of those files. */
function findHomes() {
  const [{ name = [] }, { file }] = [readMembers(), readSites()];
  /** @type {string[]} */
  const firstFiles = Array(rowCount("names"));
  const names = new Set(
    name.filter((row, id) => row > 0 && file[id] && (firstFiles[row] ??= file[id]) !== file[id]),
  );
  const files = names.size > 0 ? file.filter((_, id) => names.has(name[id])) : [];
  return { names, files: tellingPaths(files) };
}

/**
 * Enough of a scope's file to tell it from the scopes of its name in other files; "" without such.
 * @param {Scope} scope
 */
export function homeOf({ tree, id }) {
  if (tree !== "scopes") return "";
  const { names, files } = (homes ??= findHomes());
  return (names.has(readMembers().name?.[id]) && files.get(readSites().file[id])) || "";
}

/**
 * @param {Scope} scope
 * @returns {Counter[]}
 */
export function countersOf({ tree, id }) {
  return readRows(`${tree}-counters`, ["node", id]);
}

/** @returns {Columns<{name: number}>} */
const readMembers = () => readColumns("members");

/**
 * The row of "names" that a scope of the tree is part of.
 * @param {Scope | null} scope
 */
export function nameRowOf(scope) {
  return scope?.tree === "scopes" ? profile.names[readMembers().name[scope.id]] : undefined;
}

/**
 * How many scopes have this one's name, and what stands for their row of "names" when figures are
 * read. It spares reading all of that tree.
 * @param {Scope} scope
 */
export function namesakesOf(scope) {
  const { name = [] } = readMembers();
  const id = scope.tree === "scopes" ? name[scope.id] : NaN;
  const count = name.reduce((sum, each) => sum + Number(each === id), 0);
  return { count, row: /** @type {Scope} */ ({ ...scope, tree: "names", id }) };
}

/**
 * The scopes that a row of "names" stands for.
 * @param {Scope} row
 */
export function scopesNamed(row) {
  const { name } = readMembers();
  return profile.scopes.filter(({ id }) => name[id] === row.id);
}

/**
 * From the top level down to the scope itself.
 * @template {{parent: Item | null}} Item
 * @param {Item} scope
 */
export function pathOf(scope) {
  const path = [];
  for (let above = scope; above.parent; above = above.parent) path.push(above);
  return path.reverse();
}
