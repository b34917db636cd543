// How a table's width is shared between its names and its columns.
import { textWidth } from "./dom.js";
import { shortName } from "./format.js";

export const TABLE = {
  row: 26,
  column: 80,
  leastName: 230,
  leastNameBesideMain: 150,
  indent: 14,
  font: 13,
  arrow: 8,
  sampledNames: 300,
};

/** @type {(columns: {width?: number}[]) => number} */
export const widthOfColumns = (columns) =>
  columns.reduce((sum, { width }) => sum + (width ?? TABLE.column), 0);

/**
 * The width of the first columns that fit whole, since part of a figure would read as another
 * figure. If there are more, it takes in a margin for the arrow that says so.
 * @param {{width?: number}[]} columns
 * @param {number} room
 */
function widthInSight(columns, room) {
  let count = columns.length;
  if (widthOfColumns(columns) <= room) return widthOfColumns(columns);
  while (count > 1 && widthOfColumns(columns.slice(0, count)) + TABLE.arrow > room) count--;
  return widthOfColumns(columns.slice(0, count)) + TABLE.arrow;
}

/**
 * Up to the last main column, with the margin for the arrow.
 * @param {{width?: number, isMain?: boolean}[]} columns
 */
function widthOfMainColumns(columns) {
  const count = columns.map(({ isMain }) => isMain).lastIndexOf(true) + 1;
  return widthOfColumns(columns.slice(0, count)) + TABLE.arrow;
}

/**
 * The names claim up to half of a table, but not the room of its main columns. They also get what
 * the whole columns in sight leave.
 * @param {{width?: number, isMain?: boolean}[]} columns
 * @param {number} room
 * @param {number} wanted
 */
export function widthOfNames(columns, room, wanted) {
  const spare = Math.max(TABLE.leastNameBesideMain, room - widthOfMainColumns(columns));
  const claim = Math.min(room / 2, spare, Math.max(TABLE.leastName, wanted));
  return Math.floor(room - widthInSight(columns, room - claim));
}

/** @type {(name: string, depth: number) => number} A guess, since measuring would take long. */
export const wantedByName = (name, depth) => 60 + depth * TABLE.indent + 7 * name.length;

/** With less room, what follows a name would be a stray letter. */
const LEAST_CONTEXT = 40;

/**
 * Shortens the names that are cut off. Only the layout tells how much room the badges leave them.
 * @param {HTMLElement} rows
 * @param {string[]} names Of those rows, in full.
 */
export function fitNames(rows, names) {
  const labels = [...rows.querySelectorAll(".name")];
  const rooms = labels.map((label) => label.scrollWidth > label.clientWidth && label.clientWidth);
  /** @param {string} text */
  const widthOf = (text) => 1.02 * textWidth(text, TABLE.font);
  rooms.forEach((room, i) => {
    if (!room) return;
    const text = (labels[i].textContent = shortName(names[i], room, widthOf));
    if (room - widthOf(text) < LEAST_CONTEXT)
      labels[i].parentElement?.querySelector(".context")?.remove();
  });
}
