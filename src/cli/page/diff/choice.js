// What the reader of a comparison has chosen: a row, a box of it, and the side that gives the widths.
import { addressOf, itemAt } from "../scripts/address.js";
import { recall, remember } from "../scripts/state.js";
import { boxFacts, rowFacts } from "./comparison.js";

/** @import { Box, Path, Side } from "./comparison.js" */

export class ComparisonChoice {
  /** @type {Path | null} */
  path = null;
  /** @type {Box | null} */
  chosen = null;
  /** @type {Side} */
  side = "new";
  #paths;
  #boxes;

  /**
   * @param {Path[]} paths
   * @param {Box[]} boxes
   */
  constructor(paths, boxes) {
    this.#paths = paths;
    this.#boxes = boxes;
  }

  /** @param {Box} box */
  chooseBox(box) {
    [this.path, this.chosen] = [box.path ?? null, box];
    this.#remember();
  }

  /** @param {Path} path */
  choosePath(path) {
    this.#findBox(path);
    this.#remember();
  }

  /** @param {Side} side */
  chooseSide(side) {
    this.side = side;
    this.#remember();
  }

  /** Goes to what the URL says, or else to the first row. */
  recall() {
    const [row, box, side] = ["row", "box", "side"].map((part) => recall(`diff.${part}`));
    const path = row ? itemAt(this.#paths, row) : undefined;
    this.side = "new";
    this.#findBox(path ?? this.#paths[rowFacts().path?.[0] ?? 0]);
    const found = box ? itemAt(this.#boxes, box) : undefined;
    if (found) [this.path, this.chosen] = [found.path ?? null, found];
    if (side === "old" || side === "new") this.side = side;
  }

  /**
   * Takes the path's box that has changed the most, and the other side if only that shows it.
   * @param {Path} path
   */
  #findBox(path) {
    const facts = boxFacts();
    const growth = (/** @type {Box} */ { id }) => Math.abs(facts.new[id] - facts.old[id]);
    /** @type {Side[]} */
    const sides = [this.side, this.side === "new" ? "old" : "new"];
    [this.path, this.chosen] = [path, null];
    for (const side of sides) {
      const drawn = this.#boxes.filter((box) => box.path === path && facts[side][box.id] > 0);
      if (drawn.length === 0) continue;
      this.chosen = drawn.reduce((best, box) => (growth(box) > growth(best) ? box : best));
      this.side = side;
      return;
    }
  }

  #remember() {
    const { path, chosen } = this;
    remember("diff.row", path ? addressOf(path) : "");
    remember("diff.box", chosen && (!path || path.isFunction) ? addressOf(chosen) : "");
    remember("diff.side", this.side);
  }
}
