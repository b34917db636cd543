// The call stacks, their frames and the source text around those, from stacks.c. A stack or a frame
// is given by its row.
import { profile } from "./data.js";
import { element } from "./dom.js";
import { tellingPaths } from "./paths.js";
import { readColumns, readRows, rowCount } from "./tables.js";

/** @import { Metric } from "./metrics.js" */
/** @import { Columns } from "./tables.js" */

/**
 * An unknown text is empty, and an unknown line 0.
 * @typedef {object} FrameRow
 * @property {string} name Of its function, or else its place in its object.
 * @property {number} isNamed
 * @property {string} file
 * @property {number} line
 * @property {string} object The program or library.
 * @property {number} isInlined
 * @property {number} isCut It stands for the outer frames of the stacks that lack them.
 */

/**
 * @typedef {object} StackRow
 * @property {number} node Its innermost scope.
 * @property {number} caller The same stack without its innermost frame, which comes first; or -1.
 * @property {number} frame
 * @property {number} ownLine The frame that its own amounts count for, or -1 if it has none.
 */

/** @returns {Columns<StackRow>} */
export const readStacks = () => readColumns("call-stacks");

/** @param {Metric} metric */
export function hasStacks({ id }) {
  return rowCount(`stack-amounts-${id}`) > 0;
}

/**
 * The metrics of the Lines tab, or those of the Heap tab.
 * @param {boolean} sampled
 */
export function stackMetrics(sampled) {
  return profile.metrics.filter((each) => each.isOnStacks && Boolean(each.isSampled) === sampled);
}

/** @type {Record<"amount" | "samples", Float64Array>[]} */
const ownAmounts = [];

/**
 * What fell in each stack's innermost frame, and how many samples that rests on.
 * @param {Metric} metric
 */
export function ownAmountsOf({ id }) {
  if (ownAmounts[id]) return ownAmounts[id];
  /** @type {Columns<Record<"stack" | "amount" | "samples", number>>} */
  const { stack = [], amount, samples } = readColumns(`stack-amounts-${id}`);
  const count = rowCount("call-stacks");
  const own = { amount: new Float64Array(count), samples: new Float64Array(count) };
  stack.forEach((row, i) => {
    own.amount[row] = amount[i];
    own.samples[row] = samples[i];
  });
  return (ownAmounts[id] = own);
}

/**
 * The sum of all stacks, except that a single process knows its heap's exact peak.
 * @param {Metric} metric
 */
export function headlineOf({ id }) {
  return /** @type {{headline: number}[]} */ (readRows(`stack-whole-${id}`))[0].headline;
}

/**
 * @param {number[]} stacks
 * @param {Float64Array} amounts
 */
export function sumOver(stacks, amounts) {
  let sum = 0;
  for (const stack of stacks) sum += amounts[stack];
  return sum;
}

/**
 * @template Key
 * @param {number[]} stacks
 * @param {(stack: number, place: number) => Key} keyOf
 */
export function groupStacks(stacks, keyOf) {
  /** @type {Map<Key, number[]>} */
  const groups = new Map();
  stacks.forEach((stack, place) => {
    const key = keyOf(stack, place);
    if (!groups.get(key)?.push(stack)) groups.set(key, [stack]);
  });
  return groups;
}

/**
 * The stacks that have amounts of their own, in the scopes that `holds` marks.
 * @param {Uint8Array} holds
 */
export function stacksWithin(holds) {
  const { node, ownLine } = readStacks();
  const found = [];
  for (let stack = 0; stack < node.length; stack++)
    if (holds[node[stack]] && ownLine[stack] >= 0) found.push(stack);
  return found;
}

/** @returns {{enough: number, text: string}} */
export const fewSamplesRule = () => /** @type {any} */ (readRows("few-samples")[0]);

/**
 * A "?" if a figure rests on too few samples.
 * @param {number} samples
 */
export function fewSamplesBadges(samples) {
  const { enough, text } = fewSamplesRule();
  if (!(samples > 0 && samples < enough)) return [];
  return [element("span", { class: "badge warning", title: text }, "?")];
}

/**
 * For each key, the place of the first that equals it.
 * @param {string[]} keys
 */
function firstOfEach(keys) {
  const firsts = new Map();
  return keys.map((key, place) => firsts.get(key) ?? (firsts.set(key, place), place));
}

/** Tells frames apart by their whole paths, and names them by as much of those as that takes. */
class Frames {
  /** @type {Columns<FrameRow>} */
  rows = readColumns("frames");
  /** The file, or else the object. */
  homes = this.rows.file.map((file, id) => file || this.rows.object[id]);
  #ends = tellingPaths(this.homes);
  /** @type {number[]} For each frame, the first of its function. */
  functions = firstOfEach(this.rows.name.map((name, id) => `${name}\n${this.homes[id]}`));
  /** @type {number[]} The same for its line, though that is inlined here and called there. */
  lines = firstOfEach(this.rows.line.map((line, id) => `${this.functions[id]}:${line}`));
  #namesakes = new Set();

  constructor() {
    firstOfEach(this.rows.name).forEach((first, id) => {
      if (this.functions[id] !== first) this.#namesakes.add(this.rows.name[id]);
    });
  }

  /**
   * Such as "a.c:10", or a library's name.
   * @param {number} id
   */
  site(id) {
    const { file, line, isNamed } = this.rows;
    const home = file[id] || isNamed[id] ? this.#ends.get(this.homes[id]) : "";
    return home && line[id] ? `${home}:${line[id]}` : (home ?? "");
  }

  /**
   * The same with the whole path.
   * @param {number} id
   */
  path(id) {
    return this.rows.line[id] ? `${this.homes[id]}:${this.rows.line[id]}` : this.homes[id];
  }

  /**
   * Such as "a.c:10 in f", as in the text views.
   * @param {number} id
   */
  lineName(id) {
    const [site, name] = [this.site(id), this.rows.name[id]];
    if (!site || !this.rows.isNamed[id]) return site || name;
    // A static function that has a namesake is already called "f in a.c".
    const own = name.replace(/ in (\S+)$/, (all, end) => (this.homes[id].endsWith(end) ? "" : all));
    return `${site} in ${own}`;
  }

  /**
   * With its file, if another function has its name.
   * @param {number} id
   */
  functionName(id) {
    const [name, home] = [this.rows.name[id], this.#ends.get(this.homes[id])];
    return home && this.#namesakes.has(name) ? `${name} in ${home}` : name;
  }

  /** @param {number} id */
  sourceText(id) {
    return readExcerpts().get(this.rows.file[id])?.get(this.rows.line[id])?.trim();
  }
}

/** @type {Frames | undefined} */
let knownFrames;

export const readFrames = () => (knownFrames ??= new Frames());

/** @type {Map<string, Map<number, string>> | undefined} */
let knownExcerpts;

/** The text of each file, by line. */
export function readExcerpts() {
  if (knownExcerpts) return knownExcerpts;
  /** @type {Columns<{file: string, line: number, text: string}>} */
  const { file = [], line, text } = readColumns("source-lines");
  const files = (knownExcerpts = new Map());
  file.forEach((path, i) => files.set(path, (files.get(path) ?? new Map()).set(line[i], text[i])));
  return knownExcerpts;
}
