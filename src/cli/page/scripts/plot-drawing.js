// Draws the parts of a plot: its charts, the bands of the steps, and the time axis.
import { hueOf } from "./colours.js";
import { element, shape, textWidth } from "./dom.js";
import { formatInstant, roundStep, shortName } from "./format.js";

/** @import { Band, Gap, Interval, Series } from "./plot.js" */

/** In pixels. plot.css has the same heights. */
export const PLOT = {
  left: 62,
  right: 2,
  labels: 18,
  chart: 84,
  narrowestBand: 3,
  bandLabel: 80,
  letter: 6.5,
};

export const SEVERAL_STEPS = "several steps";

/** Where each moment of an interval lies across a plot. */
export class TimeScale {
  /**
   * @param {Interval} shown
   * @param {number} plotWidth
   */
  constructor({ start, end }, plotWidth) {
    this.start = start;
    this.end = end;
    this.width = plotWidth - PLOT.left - PLOT.right;
  }

  /**
   * What is out of sight is at the edge.
   * @param {number} ns
   */
  xOf(ns) {
    const part = (ns - this.start) / (this.end - this.start);
    return PLOT.left + this.width * Math.max(0, Math.min(1, part));
  }

  /** @param {number} x */
  timeAt(x) {
    return this.start + ((this.end - this.start) * (x - PLOT.left)) / this.width;
  }

  /** @param {Interval} interval */
  box({ start, end }) {
    return { x: this.xOf(start), width: this.xOf(end) - this.xOf(start) };
  }

  /**
   * @template {Interval} Each
   * @param {Each[]} intervals
   */
  inSight(intervals) {
    return intervals.filter(({ start, end }) => end > this.start && start < this.end);
  }
}

/**
 * Neighbours too narrow to see become one band, since the colour of any one of them would mislead.
 * @param {Band[]} bands
 * @param {TimeScale} scale
 */
function joinNarrowBands(bands, scale) {
  /** @type {Band[]} */
  const joined = [];
  let crowdEnd = -Infinity;
  for (const band of scale.inSight(bands)) {
    const [{ x, width }, last] = [scale.box(band), joined.at(-1)];
    const isNarrow = width < PLOT.narrowestBand || band.name === SEVERAL_STEPS;
    if (last && isNarrow && x - crowdEnd < 1) {
      last.end = Math.max(last.end, band.end);
      if (last.name !== band.name) Object.assign(last, { name: SEVERAL_STEPS, isMixed: true });
    } else joined.push({ ...band });
    crowdEnd = isNarrow ? x + width : -Infinity;
  }
  return joined;
}

/**
 * The occurrences of one step in a row become one band, until each has room for a label.
 * @param {Band[]} bands Copies, which it may change.
 * @param {TimeScale} scale
 */
function joinRepeats(bands, scale) {
  /** @type {Band[]} */
  const joined = [];
  for (const band of bands) {
    const [{ x, width }, last] = [scale.box(band), joined.at(-1)];
    const isRepeat = last?.name === band.name && x - scale.xOf(last.end) < 1;
    if (isRepeat && Math.min(width, scale.box(last).width) < PLOT.bandLabel) last.end = band.end;
    else joined.push(band);
  }
  return joined;
}

/**
 * @param {Band[]} bands
 * @param {TimeScale} scale
 */
export function drawBands(bands, scale) {
  return joinRepeats(joinNarrowBands(bands, scale), scale).map((band) => {
    const { x, width } = scale.box(band);
    const label = width > 24 && shortName(band.name, width - 6, textWidth);
    // A viewport of its own cuts off letters that are wider than was reckoned.
    const group = shape(
      "svg",
      { class: band.isMixed ? "band mixed" : "band", x, width: width > 4 ? width - 1 : width },
      shape("rect", { width, height: "100%" }),
      shape("rect", { width, height: PLOT.labels }),
      label && shape("text", { x: 4, y: 13 }, label),
    );
    if (!band.isMixed) group.style.setProperty("--hue", String(hueOf(band.name)));
    return group;
  });
}

/**
 * Old samples are joined, so only a part of one may be a gap: that is fainter.
 * @param {Series} series
 * @param {TimeScale} scale
 */
function drawGaps({ gaps = [] }, scale) {
  /** @type {Gap[]} */
  const joined = [];
  for (const gap of scale.inSight(gaps)) {
    const last = joined.at(-1);
    if (last?.part === gap.part && gap.start <= last.end + 1) last.end = gap.end;
    else joined.push({ ...gap });
  }
  return joined.map((gap) => {
    const { x, width } = scale.box(gap);
    const place = { x, width: Math.max(2, width), height: PLOT.chart };
    const hatched = element("div", { class: "gap" });
    return shape("foreignObject", { ...place, opacity: 0.4 + 0.6 * gap.part }, hatched);
  });
}

/**
 * @param {Series} series
 * @param {TimeScale} scale
 * @param {(level: number) => number} yOf
 */
function drawSeries({ readings }, scale, yOf) {
  let [line, area, peaks, reached] = ["", "", "", NaN];
  for (const { start, end, level, peak } of scale.inSight(readings)) {
    if (!(level >= 0)) continue;
    const [left, right, y] = [scale.xOf(start), scale.xOf(end), yOf(level)];
    // The line breaks where nothing is known.
    line += Math.abs(left - reached) < 0.01 ? `V${y}H${right}` : `M${left} ${y}H${right}`;
    area += `M${left} ${y}H${right}V${yOf(0)}H${left}z`;
    if (peak > level) peaks += `M${left} ${yOf(peak)}H${Math.max(right, left + 1)}V${y}H${left}z`;
    reached = right;
  }
  return [
    shape("path", { class: "area", d: area }),
    shape("path", { class: "peaks", d: peaks }),
    shape("path", { class: "line", d: line }),
  ];
}

/** Lines with one title and one scale, under a key that names them. */
export class Chart {
  #grid = shape("g");
  #drawing = shape("svg");
  #highest = 1;
  #groups;
  #keys;

  /**
   * @param {Series[]} lines
   * @param {(series: Series | null) => void} point Hears when the pointer is on a line's key.
   */
  constructor(lines, point) {
    this.lines = lines;
    this.#groups = lines.map(() => shape("g", { class: "series" }));
    this.#keys = lines.map(({ name = "" }) => element("span", { class: "key" }, name));
    lines.forEach((series, place) => {
      // The golden angle keeps any few neighbours far apart.
      for (const part of [this.#groups[place], this.#keys[place]])
        part.style.setProperty("--hue", String(260 + 137.5 * place));
      this.#keys[place].addEventListener("pointerenter", () => point(series));
      this.#keys[place].addEventListener("pointerleave", () => point(null));
    });
    this.#drawing.append(this.#grid, ...this.#groups);
    const isAlone = lines.length === 1;
    const title = element("span", { class: "title" }, isAlone ? titleOf(lines[0]) : lines[0].title);
    const heading = element("div", { class: "keys" }, title, ...(isAlone ? [] : this.#keys));
    this.element = element(
      "div",
      { class: isAlone ? "chart alone" : "chart" },
      heading,
      this.#drawing,
    );
  }

  /** @param {TimeScale} scale */
  draw(scale) {
    const [{ format, binary }] = this.lines;
    let highest = 1;
    for (const { readings } of this.lines)
      for (const { level, peak } of scale.inSight(readings))
        highest = Math.max(highest, level || 0, peak || 0);
    const step = binary ? 2 ** Math.ceil(Math.log2(highest / 4)) : roundStep(highest / 4);
    const steps = Math.ceil(highest / step);
    this.#highest = steps * step;
    /** @param {number} level */
    const yOf = (level) => PLOT.chart * (1 - level / this.#highest);
    const ticks = Array.from({ length: steps + 1 }, (_, tick) => [
      shape("path", { class: "grid", d: `M${PLOT.left} ${yOf(tick * step)}h${scale.width}` }),
      shape("text", { class: "tick", x: PLOT.left - 6, y: yOf(tick * step) }, format(tick * step)),
    ]);
    this.#grid.replaceChildren(...ticks.flat());
    this.lines.forEach((series, place) =>
      this.#groups[place].replaceChildren(
        ...drawGaps(series, scale),
        ...drawSeries(series, scale, yOf),
      ),
    );
  }

  /** @param {Series | null} series The others fade, if this chart has its rank or device. */
  stress(series) {
    const areStressed = this.lines.map((each) => isOfSame(each, series));
    this.element.classList.toggle("stresses", areStressed.includes(true));
    areStressed.forEach((isStressed, place) => {
      for (const part of [this.#groups[place], this.#keys[place]])
        part.classList.toggle("stressed", isStressed);
    });
  }

  /**
   * The level at a height in the window, or NaN outside the chart.
   * @param {number} clientY
   */
  levelAt(clientY) {
    const part = 1 - (clientY - this.#drawing.getBoundingClientRect().y) / PLOT.chart;
    return part >= 0 && part <= 1 ? part * this.#highest : NaN;
  }
}

/**
 * Whether two lines are of one rank or device.
 * @param {Series} series
 * @param {Series | null} other
 */
export function isOfSame(series, other) {
  return series === other || Boolean(series.name && series.name === other?.name);
}

/** @param {Series} series */
export function titleOf({ title, name }) {
  return name ? `${title} of ${name}` : title;
}

/** @param {TimeScale} scale */
export function drawTimeAxis(scale) {
  const { start, end, width } = scale;
  const rough = ((end - start) * 80) / width;
  // The deeper the zoom, the more digits a label has.
  const room = 24 + PLOT.letter * formatInstant(end, rough, end).length;
  const step = roundStep(Math.max(1, ((end - start) * Math.max(80, room)) / width));
  const parts = [];
  for (let tick = 0; tick <= (end - start) / step; tick++) {
    const ns = (Math.ceil(start / step) + tick) * step;
    const [x, label] = [scale.xOf(ns), formatInstant(ns, step, end)];
    if (x + (label.length * PLOT.letter) / 2 > PLOT.left + width) break;
    parts.push(shape("path", { d: `M${x} 0v4` }), shape("text", { x, y: 16 }, label));
  }
  return parts;
}
