// Where in the source the samples and allocations fell: the call stacks, summed by line or by scope.
import { profile } from "./data.js";
import { groupStacks, ownAmountsOf, readFrames, readStacks, sumOver } from "./stacks.js";

/** @import { Scope } from "./data.js" */
/** @import { Metric } from "./metrics.js" */

/**
 * @typedef {object} Place
 * @property {string} key It stands for the place in the URL.
 * @property {string} name
 * @property {number[]} stacks
 * @property {number[]} sums By metric, once they have been read.
 * @property {number} frame -1 for a scope.
 * @property {Scope} [scope] If all its stacks are that scope's.
 * @property {Place[]} [children] The lines of a scope.
 * @property {Place} [parent]
 */

/**
 * @param {Place} place
 * @param {Metric} metric
 */
export function amountAt(place, metric) {
  return (place.sums[metric.id] ??= sumOver(place.stacks, ownAmountsOf(metric).amount) || NaN);
}

/**
 * @param {number[]} stacks
 * @returns {Place}
 */
export function placeOfAll(stacks) {
  return { key: "", name: "", stacks, sums: [], frame: -1 };
}

/**
 * @param {Map<number, number[]>} groups Stacks, by frame.
 * @param {Place} [parent]
 * @returns {Place[]}
 */
function linePlaces(groups, parent) {
  const [frames, scope] = [readFrames(), parent?.scope];
  return Array.from(groups, ([frame, stacks]) => {
    const key = `${parent?.key ?? ""}f${frame}`;
    return { key, name: frames.lineName(frame), stacks, sums: [], frame, scope, parent };
  });
}

/**
 * @param {number[]} stacks
 * @param {Place} [parent]
 */
export function placesByLine(stacks, parent) {
  const [{ ownLine }, { lines }] = [readStacks(), readFrames()];
  return linePlaces(
    groupStacks(stacks, (stack) => lines[ownLine[stack]]),
    parent,
  );
}

/**
 * By the line that called the function which they count for, if that is known.
 * @param {number[]} stacks
 */
export function placesByCaller(stacks) {
  const [{ ownLine, caller, frame }, { lines }] = [readStacks(), readFrames()];
  const groups = groupStacks(stacks, (stack) => {
    let at = stack;
    while (at >= 0 && frame[at] !== ownLine[stack]) at = caller[at];
    return lines[frame[caller[at]]] ?? -1;
  });
  groups.delete(-1);
  return linePlaces(groups);
}

/**
 * By innermost scope.
 * @param {number[]} all
 * @returns {(Place & {scope: Scope})[]}
 */
export function placesByScope(all) {
  const { node } = readStacks();
  return Array.from(
    groupStacks(all, (stack) => node[stack]),
    ([id, stacks]) => {
      const scope = profile.scopes[id];
      const name = scope.parent ? scope.name : "(no scope)";
      return { key: `s${id}`, name, stacks, sums: [], frame: -1, scope };
    },
  );
}

/**
 * By the number of their line in one file, whatever the functions on it.
 * @param {number[]} stacks
 * @param {string} path
 */
export function placesInFile(stacks, path) {
  const [{ ownLine }, { file, line }] = [readStacks(), readFrames().rows];
  const inFile = stacks.filter((stack) => file[ownLine[stack]] === path && line[ownLine[stack]]);
  const groups = groupStacks(inFile, (stack) => line[ownLine[stack]]);
  return new Map(Array.from(groups, ([number, group]) => [number, placeOfAll(group)]));
}
