// Levels over time, one chart above another. Every plot shows `state.range`, and has the timeline's
// keys to change it.
import { hueOf } from "./colours.js";
import { addTooltip, button, element, onKeys, onViewport, shape } from "./dom.js";
import { formatInstant, shortName } from "./format.js";
import { Chart, TimeScale, drawBands, drawTimeAxis, isOfSame, titleOf } from "./plot-drawing.js";
import { largestFirst } from "./sorting.js";
import { change, onChange, state } from "./state.js";
import { bindTimeGestures } from "./time-gestures.js";

/** @typedef {{start: number, end: number}} Interval */
/** @typedef {Interval & {name: string, isMixed?: boolean}} Band If mixed, its name is no step's. */
/** @typedef {Interval & {level: number, peak: number}} Reading NaN if unknown. */
/** @typedef {Interval & {part: number}} Gap With the part of it that was not read. */

/**
 * @typedef {object} Series
 * @property {string} title Those with the same one share a chart.
 * @property {string} [name] Of the rank, device or scope.
 * @property {Reading[]} readings By start.
 * @property {Gap[]} [gaps]
 * @property {(level: number) => string} format
 * @property {boolean} [binary] Its ticks are at powers of two.
 */

/**
 * @typedef {object} PlotSpec
 * @property {Series[]} charts
 * @property {Band[]} [bands] Shaded and labelled.
 * @property {string} [legend]
 */

/** Of a chart with more lines, only the highest are read out, and the one that is stressed. */
const MOST_LINES_READ = 4;

const PLOT_HELP =
  "Drag, or W and S, to zoom; A and D pan. The arrows move a cursor, and go from line to line.";

/** @type {(ns: number) => (interval: Interval) => boolean} */
const holdsInstant = (ns) => (interval) => interval.start <= ns && ns < interval.end;

/**
 * Far from 0, a double no longer tells nanoseconds apart.
 * @param {number} ns
 */
const shortestSpanAt = (ns) => Math.max(10, ns * 2 ** -40);

/**
 * A name with its bands' colour, since narrow ones have no label.
 * @param {string} name
 */
export function bandKey(name) {
  const key = element("span", { class: "key" }, shortName(name));
  key.style.setProperty("--hue", String(hueOf(name)));
  return key;
}

/** @type {WeakMap<Element, Plot> | undefined} Plots come and go, so they share one listener. */
let livePlots;

class Plot {
  #bandLayer = shape("svg", { class: "bands" });
  #axis = shape("svg", { class: "instants" });
  #selection = element("div", { class: "selection", hidden: "" });
  #cursorLine = element("div", { class: "cursor", hidden: "" });
  #readout = element("span", { class: "readout", role: "status" });
  #reset = button("Reset zoom", () => this.#resetZoom(), { class: "link" });
  #frame = element("div", { class: "frame", role: "application", tabindex: 0 });
  #scale = new TimeScale({ start: 0, end: 1 }, 0);
  /** NaN until a key or a click has placed it. */
  #cursor = NaN;
  /** @type {Series | null} The line that the cursor is on. */
  #current = null;
  /** @type {Series | null} */
  #stressed = null;
  #charts;
  #lines;
  #bands;
  #end;

  /** @param {PlotSpec} spec */
  constructor({ charts, bands = [], legend }) {
    const titles = [...new Set(charts.map(({ title }) => title))];
    this.#charts = titles.map((title) => {
      const lines = charts.filter((series) => series.title === title);
      return new Chart(lines, (series) => this.#stress(series ?? this.#current));
    });
    this.#lines = this.#charts.flatMap(({ lines }) => lines);
    this.#bands = bands;
    this.#end = Math.max(10, ...charts.map(({ readings }) => readings.at(-1)?.end || 0));
    this.#frame.ariaLabel = `${titles.join(", ")} over time`;
    this.#frame.setAttribute("aria-description", PLOT_HELP);
    this.#frame.classList.toggle("banded", bands.length > 0);
    const parts = this.#charts.map((chart) => chart.element);
    this.#frame.append(this.#bandLayer, ...parts, this.#selection, this.#cursorLine);
    const foot = element("div", { class: "foot" }, this.#axis, this.#readout);
    const caption = element(
      "figcaption",
      {},
      charts.some(({ gaps }) => gaps?.length) && element("span", { class: "legend" }, "not read"),
      element("span", {}, legend, ` ${PLOT_HELP}`),
      this.#reset,
    );
    this.element = element("figure", { class: "plot" }, this.#frame, foot, caption);
    onViewport(this.#frame, () => this.draw());
    this.#bindPointer();
    this.#bindKeys();
    if (!livePlots)
      onChange((changes) => {
        if ("range" in changes)
          for (const each of document.querySelectorAll(".plot")) livePlots?.get(each)?.draw();
      });
    (livePlots ??= new WeakMap()).set(this.element, this);
  }

  /** @returns {Interval} */
  #shown() {
    const [from, to] = (state.range ?? [0, 0]).map((ns) => Math.max(0, Math.min(ns, 2 ** 70)));
    if (!(from < to)) return { start: 0, end: this.#end };
    return { start: from, end: Math.max(to, from + shortestSpanAt(to)) };
  }

  draw() {
    this.#reset.hidden = !state.range;
    const scale = new TimeScale(this.#shown(), this.#frame.clientWidth);
    if (scale.width <= 0) return;
    this.#scale = scale;
    this.#bandLayer.replaceChildren(...drawBands(this.#bands, scale));
    for (const chart of this.#charts) chart.draw(scale);
    this.#axis.replaceChildren(...drawTimeAxis(scale));
    this.#drawCursor();
  }

  #drawCursor() {
    const lines = this.#describe(this.#cursor);
    this.#cursorLine.hidden = !lines;
    if (lines) this.#cursorLine.style.left = `${this.#scale.xOf(this.#cursor)}px`;
    this.#readout.textContent = lines?.join(" · ") ?? "";
  }

  /** @param {Series | null} series */
  #stress(series) {
    this.#stressed = series;
    for (const chart of this.#charts) chart.stress(series);
  }

  /**
   * @param {number} start
   * @param {number} span
   */
  #show(start, span) {
    span = Math.max(span, shortestSpanAt(this.#end));
    start = Math.max(0, Math.min(start, this.#end - span));
    change({ range: span < this.#end ? [start, start + span] : null });
  }

  #resetZoom() {
    this.#frame.focus({ preventScroll: true });
    change({ range: null });
  }

  #span() {
    return this.#scale.end - this.#scale.start;
  }

  /** The cursor if it is in sight, or else the middle. */
  #centre() {
    const isInSight = holdsInstant(this.#cursor)(this.#scale);
    return isInSight ? this.#cursor : this.#scale.start + this.#span() / 2;
  }

  /** @param {number} factor */
  #zoom(factor, about = this.#centre()) {
    factor = Math.max(factor, shortestSpanAt(this.#end) / this.#span());
    this.#show(about - (about - this.#scale.start) * factor, this.#span() * factor);
  }

  /** @param {number} views */
  #pan(views) {
    this.#show(this.#scale.start + views * this.#span(), this.#span());
  }

  /** @param {number} ns */
  #moveCursor(ns) {
    this.#cursor = Math.max(0, Math.min(ns, this.#end - shortestSpanAt(this.#end) / 2));
    if (!holdsInstant(this.#cursor)(this.#scale))
      this.#show(this.#cursor - this.#span() / 2, this.#span());
    this.#drawCursor();
  }

  /**
   * To the next reading of its line, but by a hundredth of the view at least and a tenth at most.
   * @param {1 | -1} sign
   */
  #stepCursor(sign) {
    const [from, span] = [this.#centre(), this.#span()];
    const reading = (this.#current ?? this.#lines[0]).readings.find(holdsInstant(from));
    const length = reading ? reading.end - reading.start : 0;
    const step = from === this.#cursor ? Math.max(span / 100, Math.min(length, span / 10)) : 0;
    this.#moveCursor(from + sign * step);
  }

  /** @param {1 | -1} sign */
  #stepLine(sign) {
    const place = this.#current ? this.#lines.indexOf(this.#current) + sign : 0;
    this.#stress((this.#current = this.#lines[place] ?? this.#current));
    const chart = this.#charts.find(({ lines }) => lines.some((each) => each === this.#current));
    chart?.element.scrollIntoView({ block: "nearest" });
    this.#moveCursor(this.#centre());
  }

  /** To the step at the cursor, or else to its reading. */
  #zoomToCursor() {
    const holds = holdsInstant(this.#centre());
    const found = this.#bands.find(holds) ?? (this.#current ?? this.#lines[0]).readings.find(holds);
    const length = found ? found.end - found.start : 0;
    if (found) this.#show(found.start - length / 10, length * 1.2);
  }

  /**
   * @param {Series[]} lines
   * @param {number} ns
   */
  #readLines(lines, ns) {
    const all = lines.map((series) => {
      const { level = NaN, peak = NaN } = series.readings.find(holdsInstant(ns)) ?? {};
      return { series, level, peak };
    });
    const highest = [...all].sort(largestFirst(({ level }) => level)).slice(0, MOST_LINES_READ);
    const read = all.filter(
      (each) => highest.includes(each) || isOfSame(each.series, this.#stressed),
    );
    const texts = read.map(({ series, level, peak }, place) => {
      const { format, gaps } = series;
      const name = place > 0 ? series.name : titleOf(series);
      if (isNaN(level)) return `${name}: not read`;
      const isHigher = peak > level && format(peak) !== format(level);
      const gap = gaps?.some(holdsInstant(ns)) ? ", with a gap" : "";
      return `${name}: ${format(level)}${isHigher ? `, peak ${format(peak)}` : ""}${gap}`;
    });
    return (
      texts.join("; of ") + (read.length < all.length ? `; ${all.length - read.length} more` : "")
    );
  }

  /** @param {number} ns */
  #describe(ns) {
    if (!holdsInstant(ns)(this.#scale)) return null;
    const band = this.#bands.find(holdsInstant(ns));
    const instant = formatInstant(ns, this.#span() / 200, this.#scale.end);
    const step = band ? `${band.isMixed ? "," : " in"} ${shortName(band.name)}` : "";
    return [instant + step, ...this.#charts.map(({ lines }) => this.#readLines(lines, ns))];
  }

  /** @param {MouseEvent} event */
  #timeAt({ clientX }) {
    return this.#scale.timeAt(clientX - this.#frame.getBoundingClientRect().x);
  }

  /**
   * The nearest line of the chart that the pointer is in.
   * @param {MouseEvent} event
   */
  #lineAt(event) {
    const chart = this.#charts.find((each) => each.levelAt(event.clientY) >= 0);
    if (!chart) return null;
    const [holds, wanted] = [holdsInstant(this.#timeAt(event)), chart.levelAt(event.clientY)];
    /** @param {Series} series */
    const distance = ({ readings }) => Math.abs((readings.find(holds)?.level ?? NaN) - wanted);
    return [...chart.lines].sort(largestFirst(distance, -1))[0];
  }

  #bindPointer() {
    const frame = this.#frame;
    let anchor = 0;
    /** @param {MouseEvent} event */
    const dragged = (event) => ({
      start: Math.max(this.#scale.start, Math.min(anchor, this.#timeAt(event))),
      end: Math.min(this.#scale.end, Math.max(anchor, this.#timeAt(event))),
    });
    frame.addEventListener("pointerdown", (event) => {
      anchor = this.#timeAt(event);
      if (event.button === 0) frame.setPointerCapture(event.pointerId);
    });
    frame.addEventListener("pointermove", (event) => {
      const line = this.#lineAt(event);
      if (line && line !== this.#stressed) this.#stress(line);
      if (!frame.hasPointerCapture(event.pointerId)) return;
      const { x, width } = this.#scale.box(dragged(event));
      Object.assign(this.#selection.style, { left: `${x}px`, width: `${Math.max(0, width)}px` });
      this.#selection.hidden = false;
    });
    frame.addEventListener("pointerup", (event) => {
      if (!frame.hasPointerCapture(event.pointerId)) return;
      const { start, end } = dragged(event);
      if (this.#scale.box({ start, end }).width > 4) return this.#show(start, end - start);
      this.#current = this.#lineAt(event) ?? this.#current;
      if (holdsInstant(anchor)(this.#scale)) this.#moveCursor(anchor);
    });
    frame.addEventListener("pointerleave", () => this.#stress(this.#current));
    frame.addEventListener("lostpointercapture", () => (this.#selection.hidden = true));
    frame.addEventListener("dblclick", () => this.#resetZoom());
    bindTimeGestures(frame, frame, {
      zoom: (factor, about) => this.#zoom(factor, about),
      pan: (views) => this.#pan(views),
      timeAt: (event) => this.#timeAt(event),
      width: () => this.#scale.width,
    });
    addTooltip(frame, (event) => this.#describe(this.#timeAt(event)));
  }

  #bindKeys() {
    onKeys(this.#frame, {
      ArrowLeft: () => this.#stepCursor(-1),
      ArrowRight: () => this.#stepCursor(1),
      ArrowUp: () => this.#stepLine(-1),
      ArrowDown: () => this.#stepLine(1),
      Home: () => this.#moveCursor(0),
      End: () => this.#moveCursor(this.#end),
      Enter: () => this.#zoomToCursor(),
      Escape: () => {
        this.#stress((this.#current = null));
        this.#resetZoom();
      },
    });
  }
}

/**
 * Series without a known reading are left out; nothing if that is all of them.
 * @param {PlotSpec} spec
 */
export function plot(spec) {
  const charts = spec.charts.filter(({ readings }) => readings.some(({ level }) => level >= 0));
  return charts.length > 0 ? new Plot({ ...spec, charts }).element : null;
}
