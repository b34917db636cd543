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

  /** @param {Item[]} roots */
  constructor(roots) {
    this.roots = roots;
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
