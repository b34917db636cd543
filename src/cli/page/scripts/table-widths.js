// How a table's width is shared between its names and its columns.
import { textWidth } from "./dom.js";
import { shortName } from "./format.js";

export const TABLE = {
  row: 26,
  column: 80,
  leastName: 230,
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
export function widthInSight(columns, room) {
  let count = columns.length;
  if (widthOfColumns(columns) <= room) return widthOfColumns(columns);
  while (count > 1 && widthOfColumns(columns.slice(0, count)) + TABLE.arrow > room) count--;
  return widthOfColumns(columns.slice(0, count)) + TABLE.arrow;
}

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
