// Draws the part of the timeline that is in sight, in time that depends on its pixels alone.
import { readTheme } from "./colours.js";
import { element } from "./dom.js";
import { formatDuration, formatInstant, roundStep, shortName } from "./format.js";
import { firstEndingFrom, readCall } from "./lanes.js";
import { matches } from "./state.js";

/** @import { Call, Lane } from "./lanes.js" */
/** @import { CallMatches, LaneMatches } from "./timeline-matches.js" */

export const TIMELINE = { ruler: 26, lane: 23, betweenTracks: 13, margin: 12, shortestSpan: 20 };

export class TimelineCanvas {
  element = element("canvas");
  /** The left and right edges, in ns. */
  from = 0;
  to = 1;
  /** The width of the tracks' names and of the rest, in pixels. */
  gutter = 0;
  width = 1;
  #pen = /** @type {CanvasRenderingContext2D} */ (this.element.getContext("2d"));
  #theme = readTheme();
  #accent = "";
  #lanes;
  #widestName;
  #widthOf = (/** @type {string} */ text) => this.#pen.measureText(text).width;

  /** @param {Lane[]} lanes */
  constructor(lanes) {
    this.#lanes = lanes;
    this.#pen.font = this.#theme.font;
    this.#widestName = lanes.reduce(
      (most, { first, track }) => Math.max(most, first ? this.#widthOf(track) : 0),
      0,
    );
    let top = TIMELINE.ruler - TIMELINE.lane - TIMELINE.betweenTracks / 2 + 0.5;
    this.tops = lanes.map(
      ({ first }) => (top += TIMELINE.lane + (first ? TIMELINE.betweenTracks : 0)),
    );
    this.height = top + TIMELINE.lane + TIMELINE.betweenTracks / 2;
  }

  /** @param {number} ns */
  xOf(ns) {
    return this.gutter + ((ns - this.from) / (this.to - this.from)) * this.width;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + ((x - this.gutter) / this.width) * (this.to - this.from);
  }

  /**
   * @param {HTMLElement} scroller
   * @param {Call | null} chosen
   * @param {CallMatches | null} found Of the search, if there is one.
   */
  draw({ clientWidth, clientHeight, scrollTop }, chosen, found) {
    const pen = this.#pen;
    this.#theme = readTheme();
    this.#accent = getComputedStyle(this.element).getPropertyValue("--accent");
    this.gutter = Math.ceil(Math.min(Math.max(132, this.#widestName + 20), clientWidth * 0.3));
    this.width = clientWidth - this.gutter - TIMELINE.margin;
    this.element.width = Math.round(clientWidth * devicePixelRatio);
    this.element.height = Math.round(clientHeight * devicePixelRatio);
    this.element.style.height = `${clientHeight}px`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = this.#theme.font;
    pen.textBaseline = "middle";
    this.#drawRuler(Math.min(clientHeight, this.height));
    // The ruler also shows the matches of the lanes that are scrolled out of sight.
    for (const each of found?.byLane ?? [])
      this.#markMatches(each, TIMELINE.ruler - 5, 4, Infinity);
    pen.beginPath();
    pen.rect(0, TIMELINE.ruler, clientWidth, clientHeight);
    pen.clip();
    let named = false;
    this.#lanes.forEach((lane, place) => {
      const y = this.tops[place] - scrollTop;
      if (y < TIMELINE.ruler - TIMELINE.lane || y > clientHeight) return;
      if (lane.first || (!named && y >= TIMELINE.ruler)) {
        this.#write(
          this.#fitTrack(lane.track),
          TIMELINE.margin,
          y,
          this.gutter - 18,
          this.#theme.faint,
        );
        named = y >= TIMELINE.ruler;
      }
      pen.fillStyle = this.#theme.line;
      if (this.#lanes[place + 1]?.first ?? true)
        pen.fillRect(0, y + TIMELINE.lane + 5, clientWidth, 1);
      this.#drawGaps(lane, y, this.#lanes[place + 1]?.first ?? true);
      this.#drawLane(lane, y, found);
      if (found) this.#markMatches(found.byLane[place], y, TIMELINE.lane - 2, 30);
      if (chosen?.lane === lane) this.#drawOutline(chosen, y);
    });
  }

  /** @param {number} height */
  #drawRuler(height) {
    const pen = this.#pen;
    const digits = formatInstant(this.to, (this.to - this.from) / 10).length;
    const least = Math.max(1, ((this.to - this.from) * (40 + 7 * digits)) / this.width);
    const step = roundStep(least);
    const first = Math.ceil(this.from / step);
    for (let tick = 0; tick <= (this.to - this.from) / step; tick++) {
      const ns = (first + tick) * step;
      const x = Math.round(this.xOf(ns));
      const label = formatInstant(ns, step, this.to);
      pen.fillStyle = this.#theme.line;
      if (ns <= this.to) pen.fillRect(x, 7, 1, height - 8);
      pen.fillStyle = this.#theme.faint;
      if (x + this.#widthOf(label) < this.xOf(this.to)) pen.fillText(label, x + 5, 14);
    }
    pen.fillStyle = this.#theme.line;
    pen.fillRect(0, TIMELINE.ruler - 1, this.gutter + this.width + TIMELINE.margin, 1);
  }

  /**
   * The left and right of a call, cut to the view and at least a pixel apart.
   * @param {number} start
   * @param {number} end
   */
  #edges(start, end) {
    const left = Math.floor(this.xOf(Math.max(start, this.from)));
    return [left, Math.max(left + 1, Math.floor(this.xOf(Math.min(end, this.to))))];
  }

  /**
   * Leaves out the middle of a track's name, since its last words tell it from the others.
   * @param {string} name
   */
  #fitTrack(name) {
    const end = name.match(/\S{0,3} ?\d{0,20}$/)?.index ?? name.length;
    let [text, kept] = [name, Math.min(end, 80)];
    while (kept > 0 && this.#widthOf(text) > this.gutter - 18)
      text = `${name.slice(0, --kept)}…${name.slice(end)}`;
    return text;
  }

  /**
   * @param {Lane} lane
   * @param {number} y
   * @param {boolean} isLast Of its track.
   */
  #drawGaps({ gaps }, y, isLast) {
    const pen = this.#pen;
    for (const { start, end } of gaps) {
      if (end <= this.from || start >= this.to) continue;
      const [left, right] = this.#edges(start, end);
      pen.save();
      pen.beginPath();
      // It reaches below the last lane, where no call can cover it.
      pen.rect(left, y - 1, right - left, TIMELINE.lane + (isLast ? 6 : 0));
      pen.clip();
      pen.beginPath();
      // The lines lie on one grid, so that those of neighbouring lanes and gaps join.
      for (let x = left - ((left + y) % 7) - 28; x < right + 7; x += 7) {
        pen.moveTo(x, y + 28);
        pen.lineTo(x + 35, y - 7);
      }
      [pen.strokeStyle, pen.lineWidth, pen.globalAlpha] = [this.#theme.faint, 1, 0.4];
      pen.stroke();
      pen.restore();
      if (!isLast || right - left < 200) continue;
      const label = "calls not kept";
      pen.clearRect(left + 8, y + 2, this.#widthOf(label) + 12, TIMELINE.lane - 6);
      this.#write(label, left + 14, y, 180, this.#theme.faint);
    }
  }

  /**
   * Paints the matches that are narrower than `widest` pixels, so that none is too thin to see.
   * @param {LaneMatches} found
   * @param {number} y
   * @param {number} height
   * @param {number} widest
   */
  #markMatches(found, y, height, widest) {
    this.#pen.fillStyle = this.#accent;
    for (let place = firstEndingFrom(found, this.from); found.starts[place] <= this.to;) {
      const [left, right] = this.#edges(found.starts[place], found.ends[place]);
      if (right - left <= widest)
        this.#pen.fillRect(left, y, Math.max(2, right - left - 1), height);
      place = firstEndingFrom(found, this.timeAt(right), place + 1);
    }
  }

  /**
   * @param {Lane} lane
   * @param {number} y
   * @param {CallMatches | null} found
   */
  #drawLane(lane, y, found) {
    const pen = this.#pen;
    let index = firstEndingFrom(lane, this.from);
    while (lane.starts[index] <= this.to) {
      const { scope, open, start, end } = readCall({ lane, index });
      const [left, right] = this.#edges(start, end);
      const isFaded = found && !matches(scope);
      pen.globalAlpha = isFaded ? 0.2 : 1;
      pen.fillStyle = this.#theme.fill(scope.name);
      pen.beginPath();
      if (right - left > 4) pen.roundRect(left, y, right - left - 1, TIMELINE.lane - 2, 2);
      else pen.rect(left, y, right - left, TIMELINE.lane - 2);
      pen.fill();
      pen.globalAlpha = 1;
      if (right - left > 30) {
        const full = `${shortName(scope.name)}  ${formatDuration(end - start)}${open ? " open" : ""}`;
        const room = right - left - 10;
        const label =
          this.#widthOf(full) <= room ? full : shortName(scope.name, room, this.#widthOf);
        this.#write(label, left + 5, y, room, isFaded ? this.#theme.faint : this.#theme.text);
      }
      // The calls that end within the pixels just drawn would add nothing.
      index = firstEndingFrom(lane, this.timeAt(right), index + 1);
    }
  }

  /**
   * @param {Call} call
   * @param {number} y
   */
  #drawOutline(call, y) {
    const { start, end } = readCall(call);
    if (end < this.from || start > this.to) return;
    const [left, right] = this.#edges(start, end);
    this.#pen.strokeStyle = this.#theme.text;
    this.#pen.lineWidth = 1.5;
    this.#pen.strokeRect(left, y, Math.max(1, right - left - 1), TIMELINE.lane - 2);
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {number} room
   * @param {string} colour
   */
  #write(text, x, y, room, colour) {
    const pen = this.#pen;
    pen.fillStyle = colour;
    pen.fillText(text, x, y + TIMELINE.lane / 2 - 0.5, Math.max(1, room));
  }
}
