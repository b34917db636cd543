// A sortable, searchable table of a tree or a list. Only the rows in sight are in the document.
import { button, element, indexAt, onKeys, onViewport, scrollToShow, viewportOf } from "./dom.js";
import { shortName } from "./format.js";
import { introduceNames } from "./names.js";
import { Outline } from "./outline.js";
import { sortedBy } from "./sorting.js";
import { matches, offerMatches, recall, remember, state } from "./state.js";
import { TABLE, fitNames, wantedByName, widthOfColumns, widthOfNames } from "./table-widths.js";

/** @import { Column } from "./columns.js" */

/** @typedef {{title: string, group?: string, meaning?: string}} Heading */

/**
 * @template Item
 * @typedef {object} TableSpec
 * @property {string} heading Of the names.
 * @property {Item[]} roots
 * @property {() => Column<Item>[]} columns Those that do not fit scroll under the names.
 * @property {number} [nameRoom] What the names claim, in pixels. Without it, their lengths decide.
 * @property {Heading} [sortBy]
 * @property {boolean} [isFolded] It starts with only its roots in sight.
 * @property {(item: Item) => Node[]} [badges]
 * @property {(item: Item) => void} [choose]
 */

let tablesMade = 0;

/** @type {(heading: Heading) => string} */
const headingText = ({ group, title }) => (group ? `${group} ${title}` : title);

/**
 * @template {{name: string, children?: Item[]}} Item
 * @param {Item[]} roots
 */
function namesUnder(roots) {
  const items = [...roots];
  for (const { children = [] } of items) for (const child of children) items.push(child);
  return items.map(({ name }) => name);
}

/** @type {(a: Heading, b: Heading | undefined) => boolean} */
const isSameHeading = (a, b) => a.title === b?.title && a.group === b.group;

/** @template {{name: string, children?: Item[], parent?: Item | null}} Item */
export class Table {
  /** For a toolbar. It says when the search has left no row. */
  status = element("span", { class: "status", role: "status" });
  #id = `table-${tablesMade++}`;
  #head = element("div", { class: "head", role: "row", "aria-rowindex": 1 });
  #body = element("div", { class: "rows", role: "rowgroup" });
  /** @type {Item | null} */
  #current = null;
  #place = -1;
  #reversed = false;
  /** @type {Item[]} In the order of the rows. */
  #matches = [];
  /** How wide the names would like to be. */
  #wantedWidth = 0;
  #drawnViewport = "";
  #isOpened = false;
  /** As they were last remembered or recalled. */
  #folds = "";
  /** @type {Item | undefined} The recalled folds hide it, though it was chosen. */
  #foldedAway;
  #sortKey;
  #foldKey;
  #spec;
  #outline;
  #columns;
  #sortBy;

  /** @param {TableSpec<Item>} spec */
  constructor(spec) {
    this.#spec = spec;
    this.#outline = new Outline(spec.roots, spec.isFolded);
    this.#columns = spec.columns();
    this.#sortBy = spec.sortBy;
    const [view, subject] = [state.tab.toLowerCase(), spec.heading.split(/\W/)[0]];
    this.#sortKey = `${view}.sort-${subject}`;
    this.#foldKey = `${view}.fold-${subject}`;
    this.#recallFolds();
    introduceNames(() => namesUnder(spec.roots));
    const attributes = { role: "treegrid", "aria-label": spec.heading, "data-main": "" };
    this.element = element("div", { class: "table", tabindex: 0, ...attributes });
    this.element.append(this.#head, this.#body);
    onViewport(
      this.element,
      () => this.#draw(),
      () => this.#drawnViewport,
    );
    this.#body.addEventListener("click", (event) => this.#click(event));
    this.#bindKeys();
    offerMatches(this.element, {
      count: () => this.#matches.length,
      current: () => (this.#current ? this.#matches.indexOf(this.#current) : -1),
      goTo: (place) => this.#goTo(this.#matches[place]),
    });
    this.#refresh();
  }

  /**
   * @param {import("./state.js").Changes} changes
   * @param {Item | null} chosen
   */
  update(changes, chosen = this.#current) {
    const isResorted = changes.recalled && recall(this.#sortKey) !== this.#sortText();
    const isRefolded = changes.recalled && recall(this.#foldKey) !== this.#folds;
    if (isRefolded) this.#recallFolds();
    const stale = "query" in changes || "metric" in changes || isResorted || isRefolded;
    if (stale || chosen !== this.#current) {
      this.#current = chosen;
      if (stale) this.#refresh();
      // What the opening or a link unfolds, a reload unfolds again.
      if (this.#findCurrent(chosen !== this.#foldedAway) && this.#isOpened && !changes.recalled)
        this.#rememberFolds();
      this.#showCurrent();
    }
    [this.#isOpened, this.#foldedAway] = [true, undefined];
  }

  /** @param {boolean} expanded */
  expandAll(expanded) {
    for (const item of this.#spec.roots) this.#outline.expand(item, expanded, true);
    this.#list();
    this.#rememberFolds();
  }

  #recallFolds() {
    this.#folds = recall(this.#foldKey);
    this.#foldedAway = this.#outline.readFolds(this.#folds);
  }

  /** What is folded during a search ends with it, and is not remembered. */
  #rememberFolds() {
    if (state.query) return;
    this.#folds = this.#outline.writeFolds(this.#place < 0 ? this.#current : null);
    remember(this.#foldKey, this.#folds);
  }

  #refresh() {
    this.#columns = this.#spec.columns();
    this.#recallSort();
    this.#head.classList.toggle(
      "grouped",
      this.#columns.some(({ group }) => group),
    );
    this.#head.replaceChildren(
      ...[{ title: this.#spec.heading }, ...this.#columns].map((heading, place) =>
        this.#header(heading, place - 1),
      ),
    );
    this.#sort();
  }

  /**
   * @param {Heading} heading
   * @param {number} place Among the columns.
   */
  #header(heading, place) {
    const { title, group, meaning } = heading;
    const sort = button(title, () => this.#sortAgain(heading), {
      "aria-label": group && headingText(heading),
      title: meaning,
    });
    const header = element("div", { role: "columnheader" }, sort);
    if (group && group !== this.#columns[place - 1]?.group) {
      let end = place;
      while (this.#columns[end]?.group === group) end++;
      const label = element(
        "span",
        { class: "group", title: group, "aria-hidden": true },
        shortName(group),
      );
      label.style.setProperty("--span", `${widthOfColumns(this.#columns.slice(place, end))}px`);
      header.append(label);
    }
    return header;
  }

  /**
   * Each press goes on to the next of: sorted, reversed, and the order of first entry.
   * @param {Heading} heading
   */
  #sortAgain(heading) {
    const again = isSameHeading(heading, this.#sortBy);
    this.#sortBy = again && this.#reversed ? undefined : heading;
    this.#reversed = again && !this.#reversed;
    remember(this.#sortKey, this.#sortText());
    this.#sort();
  }

  /** Such as "-self" for the reverse by self, or "none"; empty for the table's usual order. */
  #sortText() {
    const usual = this.#spec.sortBy;
    if (!this.#sortBy) return usual ? "none" : "";
    if (!this.#reversed && isSameHeading(this.#sortBy, usual)) return "";
    return `${this.#reversed ? "-" : ""}${headingText(this.#sortBy)}`;
  }

  /** A column that the table lacks, as it may with another metric, leaves the usual order. */
  #recallSort() {
    const text = recall(this.#sortKey);
    const found = [{ title: this.#spec.heading }, ...this.#columns].find((heading) =>
      [headingText(heading), `-${headingText(heading)}`].includes(text),
    );
    this.#sortBy = found ?? (text === "none" ? undefined : this.#spec.sortBy);
    this.#reversed = found !== undefined && text !== headingText(found);
  }

  #sort() {
    const place = this.#columns.findIndex((column) => isSameHeading(column, this.#sortBy));
    const byName = isSameHeading({ title: this.#spec.heading }, this.#sortBy);
    const sign = this.#reversed ? -1 : 1;
    const collator = byName && new Intl.Collator("en", { numeric: true });
    const value = this.#columns[place]?.value;
    this.#outline.arrange = (items) => {
      if (collator) return [...items].sort((a, b) => sign * collator.compare(a.name, b.name));
      return value ? sortedBy(items, value, sign) : items;
    };
    const direction = byName === this.#reversed ? "descending" : "ascending";
    [...this.#head.children].forEach((header, i) => {
      header.ariaSort = (i === 0 ? byName : i === place + 1) ? direction : null;
    });
    this.#outline.search();
    this.#list();
    const { lines } = this.#outline;
    this.#matches = state.query ? lines.map(({ item }) => item).filter(matches) : [];
    this.status.textContent = state.query && lines.length === 0 ? "No name matches." : "";
  }

  /** True if it had to unfold the row. Only then are the rows listed anew, which sorts them all. */
  #findCurrent(mayUnfold = true) {
    const current = this.#current;
    this.#place = this.#outline.lines.findIndex(({ item }) => item === current);
    if (this.#place >= 0 || !current?.parent || !mayUnfold) return false;
    this.#outline.expandAncestors(current);
    this.#list();
    return true;
  }

  /** @param {Item | undefined} item */
  #goTo(item) {
    if (!item) return;
    this.#current = item;
    if (this.#findCurrent()) this.#rememberFolds();
    this.#moveTo(this.#place);
  }

  #list() {
    this.#outline.list();
    const { lines } = this.#outline;
    this.#place = lines.findIndex(({ item }) => item === this.#current);
    this.#body.style.height = `${lines.length * TABLE.row}px`;
    this.element.ariaRowCount = String(lines.length + 1);
    const widths = lines
      .slice(0, TABLE.sampledNames)
      .map(({ item, depth }) => wantedByName(item.name, depth));
    this.#wantedWidth = Math.max(this.#wantedWidth, ...widths);
    this.#draw();
  }

  #draw() {
    const { clientWidth, clientHeight, scrollTop, scrollLeft } = this.element;
    this.#drawnViewport = viewportOf(this.element);
    if (clientWidth === 0) return;
    const columns = this.#columns;
    const nameWidth = widthOfNames(columns, clientWidth, this.#spec.nameRoom ?? this.#wantedWidth);
    const sizes = columns.map((column) => `${widthOfColumns([column])}px`);
    this.element.style.setProperty("--columns", sizes.join(" "));
    this.element.style.setProperty("--names", `${nameWidth}px`);
    this.element.style.setProperty("--figures", `${widthOfColumns(columns)}px`);
    this.element.classList.toggle("more-left", scrollLeft > 0);
    const beyond = nameWidth + widthOfColumns(columns) - clientWidth - scrollLeft;
    this.element.classList.toggle("more-right", beyond > 1);
    const first = Math.max(0, Math.floor(scrollTop / TABLE.row) - 4);
    const lines = this.#outline.lines.slice(first, first + clientHeight / TABLE.row + 9);
    const deepest = Math.floor(
      Math.max(2, Math.min(nameWidth / 2, nameWidth - 180) / TABLE.indent),
    );
    this.#body.replaceChildren(...lines.map((_, i) => this.#row(first + i, columns, deepest)));
    this.#body.style.paddingTop = `${first * TABLE.row}px`;
    fitNames(
      this.#body,
      lines.map(({ item }) => item.name),
    );
    this.#markCurrent();
  }

  /**
   * Past the `deepest` indent a row gives its level as a number, so that recursion stays in sight.
   * @param {number} place
   * @param {Column<Item>[]} columns
   * @param {number} deepest
   */
  #row(place, columns, deepest) {
    const { item, depth, expanded } = this.#outline.lines[place];
    const label = shortName(item.name, 1000);
    const name = element(
      "div",
      { role: "gridcell" },
      element("span", { class: "twisty" }),
      depth > deepest && element("span", { class: "level" }, String(depth)),
      element(
        state.query && matches(item) ? "mark" : "span",
        { class: "name", title: label },
        label,
      ),
      ...(this.#spec.badges?.(item) ?? []),
    );
    name.style.paddingLeft = `${6 + Math.min(depth, deepest) * TABLE.indent}px`;
    const cells = columns.map(({ text, bar }) => {
      const cell = element("div", { role: "gridcell" }, text(item));
      if (bar) cell.style.setProperty("--share", `${100 * (bar(item) || 0)}%`);
      cell.classList.toggle("bar", Boolean(bar));
      return cell;
    });
    const attributes = {
      id: `${this.#id}-${place}`,
      role: "row",
      "data-index": place,
      "aria-rowindex": place + 2,
      "aria-level": depth + 1,
      "aria-expanded": expanded,
    };
    return element("div", attributes, name, ...cells);
  }

  /** The rows just out of sight are in the document, so a short move needs no new ones at once. */
  #showCurrent() {
    if (this.#place >= 0)
      scrollToShow(
        this.element,
        this.#place * TABLE.row,
        (this.#place + 1) * TABLE.row + this.#head.offsetHeight,
      );
    if (!this.#markCurrent()) this.#draw();
  }

  /** False if its row is not in the document. */
  #markCurrent() {
    const id = `${this.#id}-${this.#place}`;
    this.element.removeAttribute("aria-activedescendant");
    for (const row of this.#body.children) {
      row.ariaSelected = String(row.id === id);
      if (row.id === id) this.element.setAttribute("aria-activedescendant", id);
    }
    return this.element.hasAttribute("aria-activedescendant");
  }

  /** @param {number} place */
  #moveTo(place) {
    const { lines } = this.#outline;
    if (lines.length === 0) return;
    this.#place = Math.max(0, Math.min(place, lines.length - 1));
    this.#current = lines[this.#place].item;
    this.#showCurrent();
    this.#spec.choose?.(this.#current);
  }

  /** @param {boolean} expanded */
  #expand(expanded, recursively = false) {
    if (!this.#current?.children?.length) return;
    this.#outline.expand(this.#current, expanded, recursively);
    this.#list();
    this.#rememberFolds();
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const place = indexAt(event);
    if (place < 0) return;
    this.#moveTo(place);
    if (event.detail === 2 || /** @type {Element} */ (event.target).matches(".twisty"))
      this.#expand(!this.#outline.lines[place].expanded);
  }

  /**
   * To the next column's edge, so that no figure is half under the names.
   * @param {1 | -1} direction
   */
  #scrollSideways(direction) {
    const { scrollLeft, scrollWidth } = this.element;
    const edges = this.#columns.map((_, place, all) => widthOfColumns(all.slice(0, place)));
    if (direction < 0) edges.reverse();
    const next = edges.find((edge) => direction * (edge - scrollLeft) >= 1);
    this.element.scrollLeft = next ?? direction * scrollWidth;
  }

  #bindKeys() {
    const line = () => this.#outline.lines[this.#place] ?? { parent: 0 };
    const page = () => Math.floor(this.element.clientHeight / TABLE.row) - 1;
    onKeys(this.element, {
      ArrowDown: () => this.#moveTo(this.#place + 1),
      ArrowUp: () => this.#moveTo(this.#place - 1),
      PageDown: () => this.#moveTo(this.#place + page()),
      PageUp: () => this.#moveTo(this.#place - page()),
      Home: () => this.#moveTo(0),
      End: () => this.#moveTo(Infinity),
      ArrowRight: ({ shiftKey }) => {
        if (shiftKey || line().expanded === undefined) this.#scrollSideways(1);
        else if (line().expanded) this.#moveTo(this.#place + 1);
        else this.#expand(true);
      },
      ArrowLeft: ({ shiftKey }) => {
        if (shiftKey || this.element.scrollLeft > 0) this.#scrollSideways(-1);
        else if (line().expanded) this.#expand(false);
        else if (line().parent >= 0) this.#moveTo(line().parent);
      },
      Enter: () => this.#expand(!line().expanded),
      "*": () => this.#expand(true, true),
    });
  }
}
