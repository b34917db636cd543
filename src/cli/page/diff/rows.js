// The table of a comparison, and the details of its chosen row.
import { element, factList, present, textWidth } from "../scripts/dom.js";
import { nameHeading } from "../scripts/labels.js";
import { marksOf } from "../scripts/marks.js";
import { TABLE, wantedByName, widthOfColumns } from "../scripts/table-widths.js";
import { Table } from "../scripts/table.js";
import { boxFacts, comparedCell, comparedCells, comparedColumns } from "./comparison.js";
import { judgementOf, readComparison, rowFacts, scopesAround } from "./comparison.js";

/** @import { Box, Path } from "./comparison.js" */

const MAIN_TITLES = ["old", "new", "change"];

/** Long names get more room only once every figure is in sight. */
const MOST_NAME_ROOM = 340;

/** @param {string} title Of a column. */
function meaningOfColumn(title) {
  const figure = readComparison().includesChildren ? "total" : "own amount";
  return {
    self: "The change outside its children",
    old: `Its ${figure} in an old run`,
    new: `Its ${figure} in a new run`,
    change: "From old to new",
    calls: "In a run",
    "per call": "The change in a call",
    interval: "The range of changes that noise allows",
  }[title];
}

/** @param {Path} path */
function judgementLabel(path) {
  const kind = path.fails ? "fails" : path.hasChanged ? "changed" : "";
  return element("span", { class: `judgement ${kind}` }, judgementOf(path));
}

/** @param {Path} path */
const notesOn = ({ marks }) => marksOf(/** @type {Parameters<typeof marksOf>[0]} */ ({ marks }));

/** @param {Path} path */
function pathBadges(path) {
  const around = scopesAround(path);
  return [
    ...notesOn(path).map(({ sign, text }) =>
      element("span", { class: "badge warning", title: text }, sign),
    ),
    element("span", { class: "context" }, around && `in ${around}`),
  ];
}

/**
 * Only the longest texts are measured, and of those only so many as tell their widest form.
 * @param {string} title
 * @param {string[]} texts
 */
function widthForTexts(title, texts) {
  const longest = texts.reduce((most, { length }) => Math.max(most, length), 0);
  const long = texts.filter(({ length }) => length > longest - 3).slice(0, 5000);
  const forms = new Set([`↓${title}`, ...long.map((text) => text.replace(/\d/g, "0"))]);
  return Math.ceil(18 + Math.max(...[...forms].map((form) => textWidth(form, 13))));
}

/**
 * @param {Path[]} paths
 * @param {(path: Path) => void} choose
 */
export function comparisonTable(paths, choose) {
  const { path: ids = [], judgement = [] } = rowFacts();
  /** @type {import("../scripts/columns.js").Column<Path>[]} */
  const columns = [
    {
      title: "verdict",
      meaning: "What has changed comes first, by its effect",
      value: ({ row }) => -row,
      text: judgementLabel,
      width: widthForTexts("verdict", judgement) + 8,
    },
    ...comparedColumns().map((column) => ({
      title: column.title,
      meaning: meaningOfColumn(column.title),
      isMain: MAIN_TITLES.includes(column.title),
      value: (/** @type {Path} */ { row }) => comparedCells(column).key[row],
      text: (/** @type {Path} */ path) => comparedCell(path, column),
      width: widthForTexts(column.title, comparedCells(column).text),
    })),
  ];
  const roots = ids.map((id) => paths[id]);
  const heading = roots.some(({ isFunction }) => isFunction) ? "scope or function" : "scope";
  const wanted = roots.slice(0, TABLE.sampledNames).map(({ name }) => wantedByName(name, 0));
  const nameRoom = Math.min(MOST_NAME_ROOM, Math.max(TABLE.leastName, ...wanted));
  document.body.style.setProperty("--whole-table", `${nameRoom + widthOfColumns(columns)}px`);
  return new Table({
    heading,
    roots,
    columns: () => columns,
    nameRoom,
    badges: pathBadges,
    choose,
  });
}

/**
 * @param {{path: Path | null, chosen: Box | null}} choice
 * @returns {(Node | string)[]}
 */
export function comparisonDetails({ path, chosen }) {
  const named = path ?? chosen;
  const own = chosen && boxFacts().ownWidths[chosen.id];
  /** @type {[string, string][]} */
  const cells = path ? comparedColumns().map((each) => [each.title, comparedCell(path, each)]) : [];
  return present([
    path && element("p", { class: "path" }, scopesAround(path)),
    ...(named ? nameHeading(named.name) : []),
    path && element("p", {}, judgementLabel(path)),
    factList([...cells, ["in this box", own ?? ""]]),
    ...(path ? notesOn(path) : []).map(({ text }) => element("p", { class: "note warning" }, text)),
  ]);
}
