// Reads the tables that the C files write; table.h describes their form. In every table, times are
// in ns, a figure that is unknown is NaN, and a flag is 0 or 1.
import { firstAtLeast } from "./sorting.js";

/**
 * @template Row
 * @typedef {{[Field in keyof Row]: Row[Field][]}} Columns
 */

/** @param {string} name */
export function rowCount(name) {
  return Number(document.getElementById(`data-${name}`)?.dataset.rows ?? 0);
}

/** Of one code. No row takes more than one. */
const MOST_DIGITS = 10;

/**
 * The values of the rows before `end`.
 * @param {string} codes With the sign that gives their scale.
 * @param {number} end
 */
function unpack(codes, end) {
  const scale = codes[0] === "%" ? 1000 : 1;
  const values = new Float64Array(end);
  const digits = new TextEncoder().encode(codes.slice(0, MOST_DIGITS * (end + 2)));
  let isRepeat = false;
  for (let at = 1, place = 0, last = 0, step = 0, isKnown = false; place < end; at++) {
    let code = 0;
    for (; digits[at] >= 63; at++) code = 64 * code + digits[at] - 63;
    code = 27 * code + digits[at] - 33;
    /** @type {number} */
    const count = isRepeat ? code : code === 1 ? 0 : 1;
    if (!isRepeat && code !== 1) {
      isKnown = code !== 0;
      step = !isKnown ? 0 : code & 1 ? (1 - code) / 2 : code / 2 - 1;
    }
    isRepeat = count === 0;
    for (const stop = Math.min(end, place + count); place < stop; place++) {
      last += step;
      values[place] = isKnown ? last / scale : NaN;
    }
  }
  return values;
}

/**
 * @param {(number | string | null)[]} values
 * @param {number} count
 */
function expand(values, count) {
  if (typeof values[0] !== "string") return Float64Array.from(values.map((each) => each ?? NaN));
  const texts = Array(count);
  let place = 0;
  for (const each of values) {
    if (typeof each === "number") texts.fill(texts[place - 1], place, (place += each));
    else texts[place++] = each;
  }
  return texts;
}

/** A table's text, of which each field is decoded when it is first read. */
class StoredTable {
  /** @type {Map<string, string>} */
  lines = new Map();
  /** @type {Map<string, Float64Array | string[]>} */
  #decoded = new Map();

  /** @param {string} name */
  constructor(name) {
    this.count = rowCount(name);
    for (const line of document.getElementById(`data-${name}`)?.textContent?.split("\n") ?? []) {
      const colon = line.indexOf(":");
      this.lines.set(line.slice(0, colon), line.slice(colon + 1));
    }
  }

  /**
   * A field's values, in the rows before `end` at least. The first view needs only the first rows
   * of most fields. One that the table lacks is unknown.
   * @param {string} field
   * @returns {Float64Array | string[]}
   */
  values(field, end = this.count) {
    let values = this.#decoded.get(field);
    if (values && values.length >= end) return values;
    const line = this.lines.get(field) ?? "null";
    // Growing in large steps keeps a walk through all rows from starting over often.
    const count = Math.min(this.count, 16 * end);
    if (line[0] === '"') values = this.values(JSON.parse(line), end);
    else if (line[0] === "[") values = expand(JSON.parse(line), this.count);
    else if ("#%".includes(line[0])) values = unpack(line, count);
    else values = new Float64Array(count).fill(Number(line));
    this.#decoded.set(field, values);
    return values;
  }
}

/** @type {Map<string, StoredTable>} */
const storedTables = new Map();

/** @param {string} name */
function storedTable(name) {
  const table = storedTables.get(name) ?? new StoredTable(name);
  storedTables.set(name, table);
  return table;
}

/** @type {Map<string, any>} */
const columnsByTable = new Map();

/**
 * An array for each field, which is made when it is first read. A table without rows has no fields
 * either.
 * @template Row
 * @param {string} name
 * @returns {Columns<Row>}
 */
export function readColumns(name) {
  if (columnsByTable.has(name)) return columnsByTable.get(name);
  const [table, columns] = [storedTable(name), /** @type {Columns<Row>} */ ({})];
  for (const field of table.lines.keys()) {
    /** @type {unknown[] | undefined} */
    let array;
    const get = () => (array ??= plainArray(table.values(field)));
    Object.defineProperty(columns, field, { get, enumerable: true });
  }
  columnsByTable.set(name, columns);
  return columns;
}

/** @param {Float64Array | string[]} values */
function plainArray(values) {
  if (Array.isArray(values)) return values;
  // Array.from() takes ten times as long.
  const array = Array(values.length);
  for (let place = 0; place < values.length; place++) array[place] = values[place];
  return array;
}

/**
 * An object for each of the rows from `from` up to `end`.
 * @template Row
 * @param {string} name
 * @param {number} from
 * @param {number} end
 * @param {(place: number) => boolean} isWanted
 * @returns {Row[]}
 */
export function readRange(name, from, end, isWanted = () => true) {
  const table = storedTable(name);
  const fields = from < end ? [...table.lines.keys()] : [];
  const columns = fields.map((field) => table.values(field, end));
  const blank = Object.fromEntries(fields.map((field) => [field, null]));
  const rows = [];
  for (let place = from; place < end; place++) {
    if (!isWanted(place)) continue;
    /** @type {any} */
    const row = { ...blank };
    for (let i = 0; i < fields.length; i++) row[fields[i]] = columns[i][place];
    rows.push(row);
  }
  return rows;
}

/** @type {WeakMap<Float64Array, boolean>} */
const areSorted = new WeakMap();

/**
 * The first row that has this key, and the end of the last. Most tables are in the order of their
 * keys, and some have a million rows.
 * @param {Float64Array} keys
 * @param {number} value
 */
function rowsAround(keys, value) {
  if (!areSorted.has(keys)) {
    let place = 1;
    while (keys[place] >= keys[place - 1]) place++;
    areSorted.set(keys, place >= keys.length);
  }
  if (!areSorted.get(keys)) return [Math.max(0, keys.indexOf(value)), keys.lastIndexOf(value) + 1];
  const from = firstAtLeast(keys, value);
  let end = from;
  while (keys[end] === value) end++;
  return [from, end];
}

/**
 * An object for each row, or for each in which one field has a certain value.
 * @template Row
 * @param {string} name
 * @param {[field: keyof Row, value: number]} [where]
 * @returns {Row[]}
 */
export function readRows(name, where) {
  if (!where) return readRange(name, 0, rowCount(name));
  const [field, value] = where;
  const keys = /** @type {Float64Array} */ (storedTable(name).values(String(field)));
  const [from, end] = rowsAround(keys, value);
  return readRange(name, from, end, (place) => keys[place] === value);
}

/**
 * Gives a function that looks up one field of a node's row, and is NaN if the node has no row.
 * @template {Record<string, number>} Row
 * @param {string} name Of a table with at most one row for each node.
 * @param {number} nodeCount
 * @returns {(field: keyof Row, node: number) => number}
 */
export function readByNode(name, nodeCount) {
  const table = storedTable(name);
  /** @type {(field: keyof Row, end?: number) => Float64Array} */
  const numbersOf = (field, end) => /** @type {Float64Array} */ (table.values(String(field), end));
  const nodes = numbersOf("node");
  const places = new Int32Array(nodeCount).fill(-1);
  for (let place = 0; place < nodes.length; place++) places[nodes[place]] = place;
  // A loop over the nodes asks for one field again and again.
  /** @type {keyof Row} */
  let lastField = "node";
  let numbers = nodes;
  return (field, node) => {
    const place = places[node];
    if (!(place >= 0)) return NaN;
    if (field !== lastField || place >= numbers.length) numbers = numbersOf(field, place + 1);
    lastField = field;
    return numbers[place];
  };
}

/**
 * Whether a field is known in any row.
 * @param {string} name
 * @param {string} field
 */
export function hasKnown(name, field) {
  return (storedTable(name).lines.get(field) ?? "null") !== "null";
}

/**
 * Whether a flag is set in any row.
 * @param {string} name
 * @param {string} field
 */
export function hasAny(name, field) {
  return (
    hasKnown(name, field) &&
    storedTable(name).lines.get(field) !== "0" &&
    /** @type {Float64Array} */ (storedTable(name).values(field)).includes(1)
  );
}
