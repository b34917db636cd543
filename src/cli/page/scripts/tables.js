// Reads the tables that the C files write; table.h describes their form. In every table, times are
// in ns, a figure that is unknown is NaN, and a flag is 0 or 1.

/**
 * @template Row
 * @typedef {{[Field in keyof Row]: Row[Field][]}} Columns
 */

/** @param {string} name */
export function rowCount(name) {
  return Number(document.getElementById(`data-${name}`)?.dataset.rows ?? 0);
}

/**
 * @param {(number | string | null)[] | {from: number} | number | null} values
 * @param {number} count
 */
function expand(values, count) {
  if (Array.isArray(values))
    return values.includes(null) ? values.map((each) => each ?? NaN) : values;
  if (values === null || typeof values === "number") return Array(count).fill(values ?? NaN);
  return Array(count)
    .fill(values.from)
    .map((from, place) => from + place);
}

/** @type {Map<string, any>} */
const parsedTables = new Map();

/**
 * An array for each field, which is parsed when it is first read. A table without rows has no
 * fields either.
 * @template Row
 * @param {string} name
 * @returns {Columns<Row>}
 */
export function readColumns(name) {
  if (parsedTables.has(name)) return parsedTables.get(name);
  /** @type {any} */
  const columns = {};
  const text = document.getElementById(`data-${name}`)?.textContent;
  for (const line of text?.slice(1, -1).split(",\n") ?? []) {
    const colon = line.indexOf(":");
    /** @type {unknown[] | undefined} */
    let values;
    const parse = () => {
      const member = JSON.parse(line.slice(colon + 1));
      return typeof member === "string" ? columns[member] : expand(member, rowCount(name));
    };
    const get = () => (values ??= parse());
    Object.defineProperty(columns, line.slice(1, colon - 1), { get, enumerable: true });
  }
  parsedTables.set(name, columns);
  return columns;
}

/**
 * An object for each row, or for each in which one field has a certain value.
 * @template Row
 * @param {string} name
 * @param {[field: keyof Row, value: number]} [where]
 * @returns {Row[]}
 */
export function readRows(name, where) {
  const columns = /** @type {Columns<Row>} */ (readColumns(name));
  const fields = /** @type {(keyof Row)[]} */ (Object.keys(columns));
  const rows = [];
  const keys = where && columns[where[0]];
  for (let place = 0, count = rowCount(name); place < count; place++) {
    if (keys && keys[place] !== where[1]) continue;
    const row = /** @type {Row} */ ({});
    for (const field of fields) row[field] = columns[field][place];
    rows.push(row);
  }
  return rows;
}

/**
 * Gives a function that looks up one field of a node's row, and is NaN if the node has no row.
 * @template {Record<string, number>} Row
 * @param {string} name Of a table with at most one row for each node.
 * @param {number} nodeCount
 * @returns {(field: keyof Row, node: number) => number}
 */
export function readByNode(name, nodeCount) {
  const columns = /** @type {Columns<Row>} */ (readColumns(name));
  const places = new Int32Array(nodeCount).fill(-1);
  columns.node?.forEach((node, place) => (places[node] = place));
  return (field, node) => (places[node] < 0 ? NaN : (columns[field]?.[places[node]] ?? NaN));
}
