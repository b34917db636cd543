// Which rows of a tree a table lists, and in what order.
import { matches, state } from "./state.js";

/**
 * @template Item
 * @typedef {{item: Item, depth: number, parent: number, expanded: boolean | undefined}} Line
 */

/** A tree starts with as many levels open as keep it under this many rows. */
const MOST_ROWS_AT_FIRST = 2000;

/** @type {never[]} */
const NO_CHILDREN = [];

/** @template {{name: string, children?: Item[], parent?: Item | null}} Item */
export class Outline {
  /** @type {Line<Item>[]} */
  lines = [];
  /** @type {(siblings: Item[]) => Item[]} Gives them in the order of their rows. */
  arrange = (siblings) => siblings;
  /** @type {Map<Item, boolean>} */
  #expanded = new Map();
  /**
   * During a search: the matches and their ancestors, and whether each is expanded.
   * @type {Map<Item, boolean> | null}
   */
  #found = null;
  #openLevels = 0;
  /** @type {{items: Item[], mark: string} | undefined} */
  #census;

  /** @param {Item[]} roots */
  constructor(roots, isFolded = false) {
    this.roots = roots;
    if (isFolded) return;
    for (let level = roots, rows = roots.length; level.length > 0; this.#openLevels++) {
      for (const item of level) rows += item.children?.length ?? 0;
      if (rows > MOST_ROWS_AT_FIRST) break;
      level = level.flatMap((item) => item.children ?? []);
    }
  }

  search() {
    const found = (this.#found = state.query ? new Map() : null);
    if (!found) return;
    /** @param {Item} item */
    const visit = (item) => {
      let wanted = matches(item);
      for (const child of item.children ?? []) wanted = visit(child) || wanted;
      if (wanted) found.set(item, true);
      return wanted;
    };
    this.roots.forEach(visit);
  }

  /**
   * @param {Item} item
   * @param {boolean} expanded
   */
  expand(item, expanded, recursively = false) {
    if (!this.#found) this.#expanded.set(item, expanded);
    else if (this.#found.has(item)) this.#found.set(item, expanded);
    if (recursively) for (const child of item.children ?? []) this.expand(child, expanded, true);
  }

  /** @param {Item} item */
  expandAncestors(item) {
    for (let above = item.parent; above; above = above.parent) this.expand(above, true);
  }

  /** All items, each before those under it, and a mark that tells this tree from another. */
  #takeCensus() {
    /** @type {Item[]} */
    const items = [];
    let hash = 0;
    /** @param {Item} item */
    const visit = (item) => {
      items.push(item);
      hash = (31 * hash + item.name.length + 7 * (item.children?.length ?? 0)) % 1679609;
      item.children?.forEach(visit);
    };
    this.roots.forEach(visit);
    return { items, mark: hash.toString(36) };
  }

  /**
   * What has been expanded and collapsed, such as "1x9z.e0-40.c41.h45": the tree's mark, runs of
   * items by their numbers, and a chosen item that is hidden.
   * @param {Item | null} hidden
   */
  writeFolds(hidden) {
    const { items, mark } = (this.#census ??= this.#takeCensus());
    const parts = [mark];
    for (let first = 0, end = 1; first < items.length; first = end++) {
      const expanded = this.#expanded.get(items[first]);
      while (end < items.length && this.#expanded.get(items[end]) === expanded) end++;
      if (expanded !== undefined)
        parts.push(`${expanded ? "e" : "c"}${first}${end > first + 1 ? `-${end - 1}` : ""}`);
    }
    return [...parts, ...(hidden ? [`h${items.indexOf(hidden)}`] : [])].join(".");
  }

  /**
   * Takes any text, and gives the hidden item. Another tree's text leaves the rows as at first.
   * @param {string} text
   */
  readFolds(text) {
    this.#expanded.clear();
    if (!text) return undefined;
    const { items, mark } = (this.#census ??= this.#takeCensus());
    if (!text.startsWith(`${mark}.`)) return undefined;
    for (const [, kind, first, last = first] of text.matchAll(/\.([ec])(\d+)(?:-(\d+))?/g))
      for (const item of items.slice(Number(first), Number(last) + 1))
        this.#expanded.set(item, kind === "e");
    return items[Number(text.match(/\.h(\d+)/)?.[1])];
  }

  list() {
    this.lines = [];
    this.#add(this.#wanted(this.roots), 0, -1);
  }

  /** @param {Item[]} items */
  #wanted(items) {
    const found = this.#found;
    return found ? items.filter((item) => found.has(item)) : items;
  }

  /**
   * @param {Item[]} items
   * @param {number} depth
   * @param {number} parent
   */
  #add(items, depth, parent) {
    for (const item of this.arrange(items)) {
      const children = item.children?.length ? this.#wanted(item.children) : NO_CHILDREN;
      const expanded =
        children.length > 0
          ? ((this.#found ?? this.#expanded).get(item) ?? depth < this.#openLevels)
          : undefined;
      this.lines.push({ item, depth, parent, expanded });
      if (expanded) this.#add(children, depth + 1, this.lines.length - 1);
    }
  }
}
