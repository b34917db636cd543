// The calls on the timeline that match the search, in the order in which they began.
import { nearestCall } from "./lanes.js";
import { matches, state } from "./state.js";

/** @import { Scope } from "./data.js" */
/** @import { Call, Lane } from "./lanes.js" */

/**
 * One lane's matches. `indices` are their places in it.
 * @typedef {{lane: Lane, indices: number[], starts: number[], ends: number[]}} LaneMatches
 */

export class CallMatches {
  query = state.query;
  /** @type {Call[] | undefined} Sorted only when the reader steps through them. */
  #inOrder;

  /** @param {Lane[]} lanes */
  constructor(lanes) {
    const trees = [...new Set(lanes.map(({ scopes }) => scopes))];
    /** @type {Map<Scope[], boolean[]>} */
    const verdicts = new Map(trees.map((scopes) => [scopes, scopes.map(matches)]));
    /** @type {LaneMatches[]} */
    this.byLane = lanes.map((lane) => {
      const isMatch = verdicts.get(lane.scopes) ?? [];
      /** @type {LaneMatches} */
      const found = { lane, indices: [], starts: [], ends: [] };
      lane.ids.forEach((id, index) => {
        if (!isMatch[id]) return;
        found.indices.push(index);
        found.starts.push(lane.starts[index]);
        found.ends.push(lane.ends[index]);
      });
      return found;
    });
    this.count = this.byLane.reduce((sum, { indices }) => sum + indices.length, 0);
  }

  #calls() {
    return (this.#inOrder ??= this.byLane
      .flatMap(({ lane, indices }) => indices.map((index) => ({ lane, index })))
      .sort((a, b) => a.lane.starts[a.index] - b.lane.starts[b.index]));
  }

  /** @param {number} place */
  at(place) {
    return this.#calls()[place];
  }

  /**
   * -1 if it is no match.
   * @param {Call} call
   */
  placeOf({ lane, index }) {
    if (!matches(lane.scopes[lane.ids[index]])) return -1;
    return this.#calls().findIndex((each) => each.index === index && each.lane === lane);
  }

  /**
   * @param {Lane} lane
   * @param {number} ns
   */
  nearest(lane, ns) {
    const found = this.byLane.find((each) => each.lane === lane);
    if (!found?.indices.length) return null;
    const { index, distance } = nearestCall({ ...lane, ...found }, ns);
    return { lane, index: found.indices[index], distance };
  }
}
