// Builds elements. Strings only ever become text nodes and attribute values, never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/** @param {Child[]} children */
export function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/**
 * @template {Element} Made
 * @param {Made} made
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fillElement(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined) made.setAttribute(name, String(value));
  made.append(...present(children));
  return made;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  return fillElement(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fillElement(made, attributes, children);
}

/** @type {CanvasRenderingContext2D | undefined} */
let textRuler;

/**
 * In pixels, in the page's font, whose digits are all as wide as 0.
 * @param {string} text
 */
export function textWidth(text, fontSize = 12) {
  if (!textRuler) {
    textRuler = /** @type {CanvasRenderingContext2D} */ (element("canvas").getContext("2d"));
    textRuler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  }
  return (textRuler.measureText(text.replace(/\d/g, "0")).width * fontSize) / 12;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} text
 * @param {() => void} action
 * @param {Attributes} attributes
 */
export function button(text, action, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, text);
  made.addEventListener("click", action);
  return made;
}

/**
 * The strip above a view.
 * @param {string} title
 * @param {Child[]} children
 */
export function toolbar(title, ...children) {
  return element("div", { class: "toolbar" }, element("h2", {}, title), ...children);
}

/**
 * The strip below a view, which says how to read it.
 * @param {string} text
 */
export function footnote(text) {
  return element("p", { class: "footnote" }, text);
}

/**
 * A view that scrolls as a whole.
 * @param {"narrow" | "wide"} width
 * @param {Child[]} children
 */
export function sheet(width, ...children) {
  const content = element("div", { class: width }, ...children);
  return element("div", { class: "sheet", tabindex: 0, "data-main": "" }, content);
}

/**
 * Names and values, without those that are empty.
 * @param {[string, string | false | undefined][]} pairs
 */
export function factList(pairs) {
  const items = pairs.map(
    ([name, value]) =>
      value && element("div", {}, element("dt", {}, name), element("dd", {}, value)),
  );
  return element("dl", {}, ...items);
}

const MOST_PLAIN_ROWS = 200;

/**
 * A short table that does not sort; nothing if it has no rows. For long ones see table.js.
 * @param {string[]} headings
 * @param {(Child[] | (() => Child[]))[]} rows A function is called only if its row is shown.
 * @param {Child[][]} lastRows These are never left out.
 */
export function plainTable(headings, rows, lastRows = []) {
  if (rows.length + lastRows.length === 0) return null;
  /** @type {(tag: "th" | "td", cells: Child[]) => HTMLElement} */
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  /**
   * Each press of the button doubles the rows that show.
   * @param {number} from
   * @returns {HTMLElement[]}
   */
  const linesFrom = (from) => {
    const end = Math.max(MOST_PLAIN_ROWS, 2 * from);
    const lines = rows.slice(from, end).map((row) => line("td", Array.isArray(row) ? row : row()));
    if (end >= rows.length) return lines;
    const showMore = () => {
      const added = linesFrom(end);
      more.replaceWith(...added);
      added[0].tabIndex = -1;
      added[0].focus();
    };
    const more = line("td", [button(`and ${rows.length - end} more`, showMore, { class: "link" })]);
    return [...lines, more];
  };
  return element(
    "table",
    { "aria-label": headings[0] },
    element("thead", {}, line("th", headings)),
    element("tbody", {}, ...linesFrom(0), ...lastRows.map((cells) => line("td", cells))),
  );
}

/** @param {Child[]} tables */
export function sideBySide(...tables) {
  const cells = present(tables).map((table) => element("div", {}, table));
  return element("div", { class: "columns" }, ...cells);
}

/**
 * Runs the action for a key pressed on the element itself. The browser keeps its shortcuts.
 * @param {HTMLElement} target
 * @param {Record<string, (event: KeyboardEvent) => void>} actions
 */
export function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (event.target !== target || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = actions[event.key] ?? actions[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action(event);
  });
}

/**
 * The `data-index` of the element that the event happened in, or -1.
 * @param {Event} event
 */
export function indexAt(event) {
  const found = /** @type {Element} */ (event.target).closest("[data-index]");
  return found ? Number(found.getAttribute("data-index")) : -1;
}

/**
 * Scrolls as little as shows the pixels from `top` to `bottom`.
 * @param {HTMLElement} scroller
 * @param {number} top
 * @param {number} bottom
 */
export function scrollToShow(scroller, top, bottom) {
  scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, bottom - scroller.clientHeight));
}

/**
 * Calls `draw` when a view that holds only what is in sight has scrolled or changed size.
 * @param {HTMLElement} scroller
 * @param {() => void} draw
 * @param {() => string} [drawnViewport] The viewportOf() its last drawing, which is then not repeated.
 */
export function onViewport(scroller, draw, drawnViewport) {
  function redraw() {
    if (!drawnViewport || (scroller.clientWidth > 0 && viewportOf(scroller) !== drawnViewport()))
      draw();
  }
  scroller.addEventListener("scroll", redraw);
  // In the next frame, because drawing may itself change the size by adding a scroll bar.
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(scroller);
}

/** @param {HTMLElement} scroller */
export function viewportOf({ clientWidth, clientHeight, scrollLeft, scrollTop }) {
  return [clientWidth, clientHeight, scrollLeft, scrollTop].join();
}

/**
 * @param {HTMLElement} target
 * @param {(event: MouseEvent) => string[] | null} linesAt
 */
export function addTooltip(target, linesAt) {
  const tooltip = byId("tooltip");
  target.addEventListener("mousemove", (event) => {
    const lines = event.buttons ? null : linesAt(event);
    tooltip.hidden = !lines;
    if (!lines) return;
    tooltip.replaceChildren(...present(lines.map((line) => line && element("div", {}, line))));
    const left = Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 4);
    const top = Math.min(event.clientY + 18, innerHeight - tooltip.offsetHeight - 4);
    tooltip.style.translate = `${Math.max(0, left)}px ${top}px`;
  });
  for (const type of ["mouseleave", "keydown", "wheel", "click"])
    target.addEventListener(type, () => (tooltip.hidden = true), { passive: true });
}
