// The timeline's events, dealt into lanes in which none overlap, so that a search by time is binary.
import { profile } from "./data.js";
import { firstAtLeast } from "./sorting.js";
import { readColumns, readRows } from "./tables.js";
import { threadName } from "./threads.js";

/** @typedef {{kind: string, name: string, pid: number, tid: number}} Track */

/**
 * From timeline.c. `delay` is the time from the start of the event before it on its track.
 * @typedef {Record<"node" | "delay" | "duration" | "isOpen", number>} TrackEvent
 */

/**
 * A time in which a track may have had calls that were not kept.
 * @typedef {Record<"track" | "start" | "end", number>} Gap
 */

/**
 * @typedef {object} Lane
 * @property {string} track
 * @property {number} trackId
 * @property {Gap[]} gaps Those of its track.
 * @property {boolean} first Of its track.
 * @property {import("./data.js").Scope[]} scopes What the ids refer to.
 * @property {number[]} ids
 * @property {number[]} areOpen
 * @property {number[]} starts
 * @property {number[]} ends
 */

/** @typedef {{lane: Lane, index: number}} Call */

/**
 * @param {Float64Array} starts
 * @param {Float64Array} ends
 */
function levelsByNesting(starts, ends) {
  /** @type {number[]} */
  const enclosing = [];
  return Uint32Array.from(starts, (start, i) => {
    while (enclosing.length > 0 && enclosing[enclosing.length - 1] <= start) enclosing.pop();
    return enclosing.push(ends[i]) - 1;
  });
}

/**
 * Uses no more lanes than there are spans at once.
 * @param {Float64Array} starts
 * @param {Float64Array} ends
 */
function levelsByOverlap(starts, ends) {
  const byEnd = Array.from(starts.keys()).sort((a, b) => ends[a] - ends[b]);
  const levels = new Uint32Array(starts.length);
  const free = [];
  for (let i = 0, ended = 0, made = 0; i < starts.length; i++) {
    while (byEnd[ended] < i && ends[byEnd[ended]] <= starts[i]) free.push(levels[byEnd[ended++]]);
    levels[i] = free.pop() ?? made++;
  }
  return levels;
}

/**
 * @param {number} id
 * @param {string} kind
 * @param {string} track Its name.
 */
function lanesOf(id, kind, track) {
  /** @type {import("./tables.js").Columns<TrackEvent>} */
  const { node, delay, duration, isOpen } = readColumns(`track-${id}`);
  const starts = new Float64Array(node.length);
  const ends = new Float64Array(node.length);
  for (let i = 0, start = 0; i < node.length; i++) {
    starts[i] = start += delay[i];
    ends[i] = start + duration[i];
  }
  const scopes = kind === "steps" ? profile.steps : profile.scopes;
  /** @type {Gap[]} */
  const gaps = readRows("track-gaps", ["track", id]);
  /** @type {Lane[]} */
  const lanes = [];
  (kind === "spans" ? levelsByOverlap : levelsByNesting)(starts, ends).forEach((level, i) => {
    lanes[level] ??= {
      track,
      trackId: id,
      gaps,
      first: level === 0,
      scopes,
      ids: [],
      areOpen: [],
      starts: [],
      ends: [],
    };
    lanes[level].ids.push(node[i]);
    lanes[level].areOpen.push(isOpen[i]);
    lanes[level].starts.push(starts[i]);
    lanes[level].ends.push(ends[i]);
  });
  return lanes;
}

export function readTimeline() {
  /** @type {Track[]} */
  const tracks = readRows("tracks");
  const severalProcesses = tracks.some(({ pid }) => pid !== tracks[0].pid);
  const lanes = tracks.flatMap((raw, id) => {
    const name = raw.kind === "thread" ? threadName({ ...raw, count: 1 }) : raw.name || raw.kind;
    return lanesOf(id, raw.kind, severalProcesses ? `${raw.pid}: ${name}` : name);
  });
  let [start, end, count] = [Infinity, 0, 0];
  for (const { starts, ends } of lanes) {
    start = Math.min(start, starts[0]);
    end = Math.max(end, ends[ends.length - 1]);
    count += starts.length;
  }
  return { lanes, start, end, count, missing: profile.run.callsNotKept, severalProcesses };
}

/**
 * The first event from `low` on that ends at or after `ns`, or the lane's length.
 * @param {{ends: number[]}} lane
 * @param {number} ns
 */
export function firstEndingFrom({ ends }, ns, low = 0) {
  return firstAtLeast(ends, ns, low);
}

/**
 * @param {Lane} lane
 * @param {number} ns
 */
export function nearestCall(lane, ns) {
  let index = Math.min(firstEndingFrom(lane, ns), lane.ends.length - 1);
  if (index > 0 && ns - lane.ends[index - 1] < lane.starts[index] - ns) index--;
  return { lane, index, distance: Math.max(0, lane.starts[index] - ns, ns - lane.ends[index]) };
}

/** @param {Call} call */
export function readCall({ lane, index }) {
  return {
    scope: lane.scopes[lane.ids[index]],
    open: lane.areOpen[index],
    start: lane.starts[index],
    end: lane.ends[index],
  };
}

/**
 * Names a call in the URL.
 * @param {number} track
 * @param {number} node
 * @param {number} start
 */
export function callKey(track, node, start) {
  return [track, node, start].join("-");
}

/**
 * @param {Lane[]} lanes
 * @param {string} key
 * @returns {Call | null}
 */
export function callWithKey(lanes, key) {
  const [track, node, start] = key.split("-").map(Number);
  for (const lane of lanes.filter(({ trackId }) => trackId === track))
    for (let index = firstEndingFrom(lane, start); lane.starts[index] <= start; index++)
      if (lane.starts[index] === start && lane.ids[index] === node) return { lane, index };
  return null;
}
