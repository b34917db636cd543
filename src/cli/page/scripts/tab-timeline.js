// The timeline: zooming, panning and choosing a call.
import { addTooltip, button, element, onKeys, onViewport, scrollToShow, toolbar } from "./dom.js";
import { counted, formatDuration, formatInstant, shortName } from "./format.js";
import { readCourse } from "./header.js";
import { callKey, callWithKey, nearestCall, readCall, readTimeline } from "./lanes.js";
import { keptCalls, rangeAround } from "./links.js";
import { change, offerMatches, recall, remember, state } from "./state.js";
import { bindTimeGestures } from "./time-gestures.js";
import { TIMELINE, TimelineCanvas } from "./timeline-canvas.js";
import { CallMatches } from "./timeline-matches.js";

/** @import { Call } from "./lanes.js" */

/** @param {Call} call */
function describeCall(call) {
  const { scope, open, start, end } = readCall(call);
  return [
    shortName(scope.name),
    `${formatDuration(end - start)}${open ? " so far, still open" : ""}`,
    `from ${formatInstant(start, (end - start) / 100)} on ${call.lane.track}`,
  ];
}

const TIMELINE_HELP = "Drag to pan. Ctrl and the wheel, or W and S, zoom.";

class Timeline {
  #data = readTimeline();
  #course = readCourse();
  #canvas = new TimelineCanvas(this.#data.lanes);
  /** @type {Call | null} */
  #chosen = null;
  /** The time that Up and Down keep to, in ns. */
  #instant = NaN;
  /** @type {CallMatches | null} */
  #found = null;
  #range = element("span", { class: "status" });
  #readout = element("span", { role: "status" }, TIMELINE_HELP);
  #scroller = element("div", {
    class: "timeline",
    role: "application",
    tabindex: 0,
    "data-main": "",
    "aria-label": "Timeline",
    "aria-description": "Arrows go from call to call, W and S zoom, and A and D pan.",
  });

  /** @param {HTMLElement} panel */
  constructor(panel) {
    const { count, missing, severalProcesses } = this.#data;
    const content = element("div", {}, this.#canvas.element);
    content.style.height = `${this.#canvas.height}px`;
    this.#scroller.append(content);
    const hasGaps = this.#data.lanes.some(({ gaps }) => gaps.length > 0);
    const lost = element(
      "span",
      { class: hasGaps ? "legend" : "" },
      `${counted(missing, "other")} not kept`,
      // The counts of a merge do not always tell which process lost them.
      severalProcesses ? "; blanks may hide some" : "",
    );
    const tally = element("span", {}, counted(count, "call"), ...(missing > 0 ? ["; ", lost] : []));
    panel.append(
      toolbar(
        "Timeline",
        this.#range,
        button("Zoom in", () => this.#zoom(1 / 2)),
        button("Zoom out", () => this.#zoom(2)),
        button("Reset", () => change({ range: null })),
      ),
      this.#scroller,
      element("footer", {}, this.#readout, tally),
    );
    onViewport(this.#scroller, () => this.#draw());
    offerMatches(this.#scroller, {
      count: () => this.#found?.count ?? 0,
      current: () => (this.#chosen && this.#found ? this.#found.placeOf(this.#chosen) : -1),
      goTo: (place) => this.#found && this.#goTo(this.#found.at(place)),
    });
    this.#bindPointer();
    this.#bindKeys();
    this.update({ query: state.query, recalled: true });
  }

  /** @param {import("./state.js").Changes} changes */
  update(changes) {
    const { lanes, start, end } = this.#data;
    if ("query" in changes && state.query !== (this.#found?.query ?? ""))
      this.#found = state.query ? new CallMatches(lanes) : null;
    const [from, to] = state.range ?? [start, end];
    const [left, right] = ([this.#canvas.from, this.#canvas.to] = this.#fit(from, to - from));
    const edges = [left, right].map((ns) => formatInstant(ns, (right - left) / 100, right));
    this.#range.textContent = edges.join(" to ");
    if (changes.recalled) this.#mark(callWithKey(lanes, recall("timeline.call")));
    if (this.#chosen && readCall(this.#chosen).scope !== state.chosen) {
      this.#mark(null);
      remember("timeline.call", "");
    }
    this.#draw();
  }

  #draw() {
    if (this.#scroller.clientWidth > 0)
      this.#canvas.draw(this.#scroller, this.#chosen, this.#found);
  }

  /** The whole run can be reached, though the timeline opens on the calls that were kept. */
  #bounds() {
    const [kept, run] = [this.#data, this.#course];
    return [Math.min(kept.start, run.start), Math.max(kept.end, run.end)];
  }

  /**
   * @param {number} from
   * @param {number} span
   * @returns {[number, number]}
   */
  #fit(from, span) {
    const [start, end] = this.#bounds();
    // Far from 0, a double no longer tells nanoseconds apart.
    span = Math.max(Math.min(span, end - start), TIMELINE.shortestSpan, end * 2 ** -44);
    from = Math.max(start, Math.min(from, end - span));
    return [from, from + span];
  }

  /**
   * @param {number} from
   * @param {number} span
   */
  #show(from, span) {
    const range = this.#fit(from, span);
    const [start, end] = this.#bounds();
    const isAll = span >= end - start && this.#data.end - this.#data.start >= 0.99 * (end - start);
    change({ range: isAll ? null : range });
  }

  #span() {
    return this.#canvas.to - this.#canvas.from;
  }

  /** The chosen time if that is in sight, or else the middle of the view. */
  #centre() {
    const { from, to } = this.#canvas;
    return this.#instant >= from && this.#instant <= to ? this.#instant : (from + to) / 2;
  }

  /** @param {Call} call */
  #isInSight(call) {
    const { start, end } = readCall(call);
    return end >= this.#canvas.from && start <= this.#canvas.to;
  }

  /** @param {number} factor */
  #zoom(factor, about = this.#centre()) {
    factor = Math.max(factor, TIMELINE.shortestSpan / this.#span());
    this.#show(about - (about - this.#canvas.from) * factor, this.#span() * factor);
  }

  /** @param {number} views */
  #pan(views) {
    this.#show(this.#canvas.from + views * this.#span(), this.#span());
  }

  #zoomToChosen() {
    if (!this.#chosen) return;
    const { start, end } = readCall(this.#chosen);
    const [from, to] = rangeAround(start, end - start);
    this.#instant = (start + end) / 2;
    this.#show(from, to - from);
  }

  /**
   * @param {Call | null} call
   * @param {number} [instant] The middle of the call's part in sight if not given.
   */
  #mark(call, instant) {
    this.#chosen = call;
    this.#instant = NaN;
    this.#readout.textContent = call ? describeCall(call).join(" · ") : TIMELINE_HELP;
    if (!call) return;
    const { start, end } = readCall(call);
    const { from, to, tops } = this.#canvas;
    const [left, right] = this.#isInSight(call) ? [from, to] : [start, end];
    this.#instant = instant ?? (Math.max(start, left) + Math.min(end, right)) / 2;
    const top = tops[this.#data.lanes.indexOf(call.lane)];
    scrollToShow(this.#scroller, top - TIMELINE.ruler - 7, top + TIMELINE.lane + 6);
  }

  /**
   * @param {Call} call
   * @param {number} [instant]
   */
  #choose(call, instant) {
    const { scope, start } = readCall(call);
    const { trackId } = call.lane;
    const slow = keptCalls(scope).find(
      (each) => each.track === trackId && each.start === start && each.place >= 0,
    );
    this.#mark(call, instant);
    remember("timeline.call", callKey(trackId, scope.id, start));
    change({ chosen: scope, call: slow?.place ?? null });
  }

  /** @param {Call} call */
  #goTo(call) {
    const { start } = readCall(call);
    if (!this.#isInSight(call)) this.#show(start - this.#span() / 2, this.#span());
    this.#choose(call);
  }

  /**
   * Goes to the next lane that has a call in sight. Neither the view nor the chosen time moves.
   * @param {number} step
   */
  #moveAcross(step) {
    const { lanes } = this.#data;
    const instant = this.#centre();
    let place = this.#chosen ? lanes.indexOf(this.#chosen.lane) + step : 0;
    for (; lanes[place]; place += this.#chosen ? step : 1) {
      const call = [instant, (this.#canvas.from + this.#canvas.to) / 2]
        .map((ns) => nearestCall(lanes[place], ns))
        .find((each) => this.#isInSight(each));
      if (call) return this.#choose(call, instant);
    }
  }

  /** @param {number} step */
  #moveAlong(step) {
    if (!this.#chosen) return this.#moveAcross(1);
    const { lane, index } = this.#chosen;
    if (index + step in lane.ids) this.#goTo({ lane, index: index + step });
  }

  /** @param {MouseEvent} event */
  #laneAt({ offsetY }) {
    const y = offsetY + this.#scroller.scrollTop;
    const place = this.#canvas.tops.findIndex((top) => y >= top && y < top + TIMELINE.lane);
    return offsetY < TIMELINE.ruler ? undefined : this.#data.lanes[place];
  }

  /** @param {MouseEvent} event */
  #callAt(event) {
    const lane = this.#laneAt(event);
    if (!lane || event.offsetX < this.#canvas.gutter) return null;
    const ns = this.#canvas.timeAt(event.offsetX);
    // A match is painted over its neighbours.
    const calls = [this.#found?.nearest(lane, ns), nearestCall(lane, ns)];
    return calls.find((call) => call && call.distance <= (3 * this.#span()) / this.#canvas.width);
  }

  /** @param {MouseEvent} event */
  #describe(event) {
    const [call, lane] = [this.#callAt(event), this.#laneAt(event)];
    if (call) return describeCall(call);
    if (lane && event.offsetX < this.#canvas.gutter) return [lane.track];
    const ns = this.#canvas.timeAt(event.offsetX);
    return lane?.gaps.some(({ start, end }) => start <= ns && ns < end)
      ? ["Calls not kept", "They were overwritten, or tracing was off. The tree counts them."]
      : null;
  }

  #bindPointer() {
    const target = this.#canvas.element;
    let [lastX, dragged] = [0, false];
    target.addEventListener("pointerdown", (event) => {
      [lastX, dragged] = [event.clientX, false];
      target.setPointerCapture(event.pointerId);
    });
    target.addEventListener("pointermove", (event) => {
      if (!target.hasPointerCapture(event.pointerId)) return;
      dragged ||= Math.abs(event.clientX - lastX) > 3;
      if (!dragged) return;
      this.#pan((lastX - event.clientX) / this.#canvas.width);
      lastX = event.clientX;
    });
    target.addEventListener("click", (event) => {
      const call = dragged ? null : this.#callAt(event);
      if (call) this.#choose(call, this.#canvas.timeAt(event.offsetX));
      if (call && event.detail === 2) this.#zoomToChosen();
    });
    bindTimeGestures(this.#scroller, target, {
      zoom: (factor, about) => this.#zoom(factor, about),
      pan: (views) => this.#pan(views),
      timeAt: ({ offsetX }) => this.#canvas.timeAt(offsetX),
      width: () => this.#canvas.width,
    });
    addTooltip(target, (event) => this.#describe(event));
  }

  #bindKeys() {
    onKeys(this.#scroller, {
      ArrowLeft: () => this.#moveAlong(-1),
      ArrowRight: () => this.#moveAlong(1),
      ArrowUp: () => this.#moveAcross(-1),
      ArrowDown: () => this.#moveAcross(1),
      Enter: () => this.#zoomToChosen(),
      Escape: () => change({ range: null }),
    });
  }
}

/** @type {import("./tabs.js").Tab["build"]} */
export function timelineTab(panel) {
  const timeline = new Timeline(panel);
  return (changes) => timeline.update(changes);
}
