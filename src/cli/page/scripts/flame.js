// The flame graph, with callers on top. Only the boxes in sight are in the document.
import { pathOf } from "./data.js";
import { addTooltip, button, element, indexAt, onKeys, onViewport } from "./dom.js";
import { scrollToShow, textWidth, toolbar, viewportOf } from "./dom.js";
import { layOutFlame } from "./flame-layout.js";
import { metricLook } from "./flame-look.js";
import { shortName } from "./format.js";
import { introduceNames } from "./names.js";
import { matches, recall, remember, state } from "./state.js";

/**
 * Its id is its place in its tree's list, where parents come first.
 * @template Item
 * @typedef {{tree: string, id: number, name: string, parent: Item | null, children: Item[]}} FlameItem
 */

const FLAME = { row: 23, narrowest: 3, narrowestLabel: 24, padding: 11 };

/** @template {FlameItem<Item>} Item */
export class Flame {
  #scopes;
  #choice;
  #choose;
  #look;
  #layout;
  #zoomed;
  #key = `${state.tab.toLowerCase()}.zoom`;
  /** @type {Uint8Array | null} During a search: by id, whether it or one under it matches. */
  #holdsMatch = null;
  #isShown = false;
  #drawnViewport = "";
  #colours = element("div", { class: "colours" });
  #boxes = element("div", { class: "boxes" });
  #legend = element("span");
  #zoomIn = button("Zoom in", () => this.#zoom(this.#chosen()));
  #reset = button("Reset", () => this.#zoom(this.#scopes[0]));
  toolbar = toolbar("Flame graph", this.#legend, this.#colours, this.#zoomIn, this.#reset);
  element = element("div", { class: "flame", role: "tree", "aria-label": "Flame graph" });

  /**
   * @param {Item[]} scopes A whole tree.
   * @param {{chosen: Item | null, metric?: unknown}} choice What it follows.
   * @param {(scope: Item) => void} choose
   * @param {import("./flame-look.js").FlameLook<Item>} [look] Without it they are a profile's scopes, by
   *   the choice's metric.
   */
  constructor(scopes, choice, choose, look) {
    this.#scopes = scopes;
    this.#choice = choice;
    this.#choose = choose;
    this.#look =
      look ??
      /** @type {NonNullable<typeof look>} */ (
        /** @type {Function} */ (metricLook)(scopes, choice)
      );
    this.#layout = layOutFlame(scopes, this.#look);
    this.#zoomed = this.#recalledZoom();
    this.#search();
    introduceNames(() => scopes.map(({ name }) => name));
    this.element.tabIndex = 0;
    this.element.append(this.#boxes);
    onViewport(
      this.element,
      () => this.#draw(),
      () => this.#drawnViewport,
    );
    this.#boxes.addEventListener("click", (event) => {
      const scope = this.#scopes[indexAt(event)];
      if (scope?.parent) this.#choose(scope);
      if (scope && (event.detail === 2 || !scope.parent)) this.#zoom(scope);
    });
    addTooltip(this.#boxes, (event) => {
      const scope = this.#scopes[indexAt(event)];
      return scope ? this.#look.describe(scope) : null;
    });
    onKeys(this.element, {
      ArrowUp: () => this.#moveTo(this.#chosen().parent),
      ArrowDown: () => this.#moveTo(this.#layout.childrenOf(this.#chosen())[0]),
      ArrowLeft: () => this.#moveSideways(-1),
      ArrowRight: () => this.#moveSideways(1),
      Enter: () => this.#zoom(this.#chosen()),
      Backspace: () => this.#zoom(this.#zoomed.parent ?? this.#zoomed),
      Escape: () => this.#zoom(this.#scopes[0]),
    });
  }

  /** @param {import("./state.js").Changes} changes */
  update(changes) {
    this.#look.update?.(changes);
    if ("metric" in changes) this.#layout = layOutFlame(this.#scopes, this.#look);
    this.#colours.replaceChildren(this.#look.colours?.() ?? "");
    if ("query" in changes) this.#search();
    if (changes.recalled) this.#zoomed = this.#recalledZoom();
    const { widths, levels } = this.#layout;
    this.#boxes.style.height = `${levels * FLAME.row}px`;
    this.element.style.setProperty("--height", `${levels * FLAME.row}px`);
    const path = pathOf(this.#chosen());
    // A zoom gives way as far as it must to hold a scope that has just been chosen.
    const isNewChoice = changes.chosen && !changes.recalled && this.#isShown;
    const holds = (/** @type {Item} */ scope) =>
      widths[scope.id] > 0 &&
      (!isNewChoice || path.includes(scope) || pathOf(scope).includes(this.#chosen()));
    let zoomed = this.#zoomed;
    while (zoomed.parent && !holds(zoomed)) zoomed = zoomed.parent;
    if (changes.chosen || !this.#isShown)
      scrollToShow(this.element, path.length * FLAME.row, (path.length + 1) * FLAME.row + 8);
    this.#isShown = true;
    this.#zoom(zoomed);
  }

  #recalledZoom() {
    const [tree, id] = recall(this.#key).split(":");
    const [root] = this.#scopes;
    return (tree === root.tree && this.#scopes[Number(id)]) || root;
  }

  #search() {
    const scopes = this.#scopes;
    const holds = (this.#holdsMatch = state.query ? new Uint8Array(scopes.length) : null);
    for (let id = scopes.length - 1; holds && id > 0; id--)
      if (holds[id] || matches(scopes[id])) holds[id] = holds[scopes[id].parent?.id ?? 0] = 1;
  }

  #chosen() {
    const { chosen } = this.#choice;
    return chosen?.tree === this.#scopes[0].tree ? chosen : this.#scopes[0];
  }

  /** @param {Item | null | undefined} scope */
  #moveTo(scope) {
    if (scope?.parent) this.#choose(scope);
  }

  /** @param {number} step */
  #moveSideways(step) {
    const siblings = this.#layout.childrenOf(this.#chosen().parent ?? this.#scopes[0]);
    this.#moveTo(siblings[siblings.indexOf(this.#chosen()) + step]);
  }

  /** @param {Item} scope */
  #zoom(scope) {
    const { widths } = this.#layout;
    if (scope !== this.#zoomed && (widths[scope.id] > 0 || !scope.parent)) {
      this.#zoomed = scope;
      remember(this.#key, scope.parent ? `${scope.tree}:${scope.id}` : "");
    }
    this.#legend.replaceChildren(widths[0] > 0 ? this.#look.legend(this.#zoomed) : "");
    this.#legend.title = this.#legend.textContent ?? "";
    this.#draw();
  }

  #draw() {
    const { widths, lefts, childrenOf } = this.#layout;
    const [{ scrollTop, clientHeight }, zoomed] = [this.element, this.#zoomed];
    const scale = this.#boxes.clientWidth / widths[zoomed.id];
    this.#drawnViewport = viewportOf(this.element);
    if (scale === 0) return;
    if (zoomed.parent) childrenOf(zoomed.parent);
    const [top, bottom] = [scrollTop / FLAME.row - 2, (scrollTop + clientHeight) / FLAME.row + 1];
    const chosenPath = new Set(pathOf(this.#chosen()));
    const boxes = document.createDocumentFragment();
    /** @type {(box: HTMLElement, level: number, left: number, width: number) => void} */
    const place = (box, level, left, width) => {
      box.style.top = `${level * FLAME.row}px`;
      box.style.left = `${(left - lefts[zoomed.id]) * scale}px`;
      box.style.width = `${width * scale}px`;
      boxes.append(box);
    };
    const pinned = new Set();
    /**
     * A match that is too narrow for a box gets a pin, unless one is there already.
     * @type {(scope: Item, level: number) => void}
     */
    const pinMatches = (scope, level) => {
      if (level > bottom || !this.#holdsMatch?.[scope.id]) return;
      const spot = level + 1e4 * Math.floor((lefts[scope.id] * scale) / FLAME.narrowest);
      if (level >= top && !pinned.has(spot) && matches(scope)) {
        pinned.add(spot);
        const pin = element("div", { class: "box pin", role: "none", "data-index": scope.id });
        place(pin, level, lefts[scope.id], 0);
      }
      for (const child of childrenOf(scope)) pinMatches(child, level + 1);
    };
    /** @type {(scope: Item, level: number) => void} */
    const visit = (scope, level) => {
      if (level > bottom) return;
      const [left, width] = [lefts[scope.id], widths[scope.id]];
      if (level >= top) place(this.#box(scope, level, width * scale), level, left, width);
      // Neighbours that are too narrow to draw become one grey box.
      let [from, to] = [0, 0];
      const flush = () => {
        if (level >= top && (to - from) * scale >= 1)
          place(element("div", { class: "box crowd", role: "none" }), level + 1, from, to - from);
      };
      for (const child of childrenOf(scope)) {
        if (widths[child.id] * scale >= FLAME.narrowest || chosenPath.has(child)) {
          visit(child, level + 1);
          continue;
        }
        pinMatches(child, level + 1);
        if ((lefts[child.id] - to) * scale > 0.5) {
          flush();
          from = lefts[child.id];
        }
        to = lefts[child.id] + widths[child.id];
      }
      flush();
    };
    const above = [this.#scopes[0], ...pathOf(zoomed)].slice(0, -1);
    above.forEach((scope, level) => {
      const box = this.#box(scope, level, widths[zoomed.id] * scale);
      box.classList.add("above");
      place(box, level, lefts[zoomed.id], widths[zoomed.id]);
    });
    if (widths[zoomed.id] > 0) visit(zoomed, above.length);
    this.#boxes.replaceChildren(boxes);
    this.#reset.ariaDisabled = String(!zoomed.parent);
    const active = this.#boxes.querySelector("[aria-selected=true]");
    if (active) this.element.setAttribute("aria-activedescendant", active.id);
    else this.element.removeAttribute("aria-activedescendant");
  }

  /**
   * @param {Item} scope
   * @param {number} level
   * @param {number} pixels
   */
  #box(scope, level, pixels) {
    const figure = this.#look.figure(scope);
    const box = element("div", {
      id: `box-${scope.tree}-${scope.id}`,
      class: `box ${!scope.parent ? "root" : matches(scope) ? "" : "unmatched"}`,
      role: "treeitem",
      "data-index": scope.id,
      "aria-level": level + 1,
      "aria-label": `${shortName(scope.name)}, ${figure}`,
      "aria-selected": scope === this.#choice.chosen,
    });
    this.#look.paint(box, scope);
    if (pixels >= FLAME.narrowestLabel) {
      const name = shortName(scope.name, pixels - FLAME.padding, textWidth);
      box.append(element("div", {}, element("span", {}, name), element("small", {}, figure)));
    }
    return box;
  }
}
