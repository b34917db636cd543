// Annotated source: the kept lines of one file, with the figures beside them.
import { element, toolbar } from "./dom.js";
import { shortName } from "./format.js";
import { placesInFile } from "./places.js";
import { readExcerpts, readFrames } from "./stacks.js";

/** @import { Place } from "./places.js" */

/**
 * A line of the source that has no figures has no place either.
 * @typedef {import("./columns.js").Column<Place | undefined>} PlaceColumn
 */

/** Only this many rows are in the document on each side of the chosen one. */
const LISTING_REACH = 500;

export class Listing {
  #path = element("span", { class: "place file" });
  #scroller = element("div", { class: "listing", tabindex: 0, "aria-label": "Source" });
  element = element("div", { class: "pane" }, toolbar("Source", this.#path), this.#scroller);
  #stacks;
  #columns;
  #heat;

  /**
   * @param {number[]} stacks Those that its figures sum.
   * @param {PlaceColumn[]} columns
   * @param {(place: Place | undefined) => number} heat 1 for the hottest line.
   */
  constructor(stacks, columns, heat) {
    this.#stacks = stacks;
    this.#columns = columns;
    this.#heat = heat;
  }

  /** @param {Place} place */
  show({ frame, name }) {
    const { rows } = readFrames();
    const [file, line] = [rows.file[frame], rows.line[frame]];
    const texts = line ? readExcerpts().get(file) : undefined;
    this.#path.replaceChildren(element("bdi", { title: file }, file));
    if (!texts) {
      const cause = line
        ? "Its source was not found when the program ran."
        : "It has no line numbers.";
      this.#scroller.replaceChildren(
        element("p", { class: "empty" }, `${shortName(name)}: ${cause}`),
      );
      return;
    }
    const headings = [...this.#columns.map(({ title }) => title), "line", ""];
    const head = element("tr", {}, ...headings.map((title) => element("th", {}, title)));
    const body = element("tbody", {}, ...this.#rows(file, texts, line));
    this.#scroller.replaceChildren(element("table", {}, element("thead", {}, head), body));
    const chosen = /** @type {HTMLElement} */ (body.querySelector("[aria-current]"));
    this.#scroller.scrollTop = chosen.offsetTop - this.#scroller.clientHeight / 2;
  }

  /**
   * @param {string} file
   * @param {Map<number, string>} texts
   * @param {number} chosen
   */
  #rows(file, texts, chosen) {
    const parts = placesInFile(this.#stacks, file);
    const kept = [...new Set([...texts.keys(), ...parts.keys()])].sort((a, b) => a - b);
    const place = kept.indexOf(chosen);
    const shown = kept.slice(Math.max(0, place - LISTING_REACH), place + LISTING_REACH);
    const skip = () => this.#row(undefined, "⋯", "", { class: "skip" });
    const rows = shown.flatMap((line, i) => {
      const current = { "aria-current": line === chosen || undefined };
      const row = this.#row(parts.get(line), String(line), texts.get(line) ?? "", current);
      return line > (shown[i - 1] ?? 0) + 1 ? [skip(), row] : [row];
    });
    return shown.at(-1) === kept.at(-1) ? rows : [...rows, skip()];
  }

  /**
   * @param {Place | undefined} place
   * @param {string} number
   * @param {string} text
   * @param {import("./dom.js").Attributes} attributes
   */
  #row(place, number, text, attributes) {
    const cells = [...this.#columns.map((column) => column.text(place)), number, text];
    const row = element("tr", attributes, ...cells.map((cell) => element("td", {}, cell)));
    row.classList.toggle("warm", Boolean(place));
    // The square root tells a warm line from a cold one.
    row.style.setProperty("--heat", `${100 * Math.sqrt(Math.min(1, this.#heat(place) || 0))}%`);
    return row;
  }
}
