// The columns of a table.
import { formatCount } from "./format.js";
import { TABLE } from "./table-widths.js";

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [meaning] Its heading's tooltip.
 * @property {string} [group] A heading that it shares with its neighbours.
 * @property {(item: Item) => number} value To sort by; NaN if unknown.
 * @property {(item: Item) => string | Node} text
 * @property {number} [width] In pixels.
 * @property {boolean} [isMain] The names give way until it is in sight.
 * @property {(item: Item) => number} [bar] A fraction to draw behind the figure.
 */

/**
 * @template Item
 * @param {string} title
 * @param {(item: Item) => number} value NaN if unknown.
 * @param {(figure: number) => string} format
 * @param {string} [group]
 * @returns {Column<Item>}
 */
export function columnOf(title, value, format, group) {
  return { title, group, value, text: (item) => format(value(item)) };
}

/**
 * A column of counts, wide enough for the largest in these rows.
 * @template Item
 * @param {string} title
 * @param {(item: Item) => number} count NaN if unknown.
 * @param {Item[]} rows
 * @returns {Column<Item>}
 */
export function countColumn(title, count, rows) {
  const most = rows.reduce((largest, row) => Math.max(largest, count(row) || 0), 0);
  const letters = Math.max(formatCount(most).length, title.length);
  return {
    ...columnOf(title, count, formatCount),
    width: Math.max(TABLE.column, 10 + 8 * letters),
  };
}
