// The call stacks of one scope, or of all, as a tree of scopes and functions.
import { profile } from "./data.js";
import { groupStacks, ownAmountsOf, readFrames, readStacks } from "./stacks.js";
import { stacksWithin, sumOver } from "./stacks.js";

/** @import { Scope, Tree } from "./data.js" */
/** @import { Focus } from "./focus.js" */
/** @import { Amount, Metric } from "./metrics.js" */

/**
 * What a branch stands for. Its figures are sums over `stacks`, or from the top over a whole scope.
 * @typedef {object} Branch
 * @property {Scope | null} scope The one that it is or lies in, if that is a single one.
 * @property {number[]} stacks
 * @property {number[] | null} frames Of a function: its frame in each of those.
 */

/** A smaller branch would be under a pixel wide. */
const LEAST_BRANCH = 0.0005;

/** @type {Map<Float64Array, Record<"ofStacks" | "ofScopes", Float64Array>>} */
const totalsByAmounts = new Map();

/**
 * Own amounts together with those of all callees, and of all scopes inside.
 * @param {Float64Array} own
 */
function totalsOf(own) {
  const known = totalsByAmounts.get(own);
  if (known) return known;
  const [{ node, caller }, { scopes }] = [readStacks(), profile];
  const totals = { ofStacks: own.slice(), ofScopes: new Float64Array(scopes.length) };
  for (let stack = own.length - 1; stack >= 0; stack--) {
    if (caller[stack] >= 0) totals.ofStacks[caller[stack]] += totals.ofStacks[stack];
    totals.ofScopes[node[stack]] += own[stack];
  }
  for (let id = scopes.length - 1; id > 0; id--)
    totals.ofScopes[scopes[id].parent?.id ?? 0] += totals.ofScopes[id];
  totalsByAmounts.set(own, totals);
  return totals;
}

/** @type {Record<"first" | "next", Int32Array> | undefined} */
let calleeLinks;

/**
 * The stacks that are one frame deeper. A scope's place is its id past the last stack.
 * @param {number[]} places
 */
function calleesOf(places) {
  if (!calleeLinks) {
    const { node, caller } = readStacks();
    const first = new Int32Array(node.length + profile.scopes.length).fill(-1);
    calleeLinks = { first, next: new Int32Array(node.length) };
    for (let stack = node.length - 1; stack >= 0; stack--) {
      const above = caller[stack] < 0 ? node.length + node[stack] : caller[stack];
      calleeLinks.next[stack] = first[above];
      first[above] = stack;
    }
  }
  const [{ first, next }, callees] = [calleeLinks, /** @type {number[]} */ ([])];
  for (const place of places) for (let at = first[place]; at >= 0; at = next[at]) callees.push(at);
  return callees;
}

export class CallTree {
  /** @type {Scope[]} The flame graph and the table read them as they do scopes. */
  items = [];
  /** @type {Branch[]} By the same ids. */
  branches = [];
  /** @type {Map<Float64Array, number[]>} */
  #totals = new Map();
  #lead;
  #least;
  #top;

  /**
   * @param {Metric} metric It decides which branches are large enough to keep.
   * @param {"top" | "bottom"} from
   * @param {Focus} focus
   */
  constructor(metric, from, focus) {
    /** @type {Tree} */
    this.name = `stacks-${from}-${metric.id}-${focus.scope.id}`;
    this.isFromTop = from === "top";
    this.#top = focus.scope;
    this.#lead = ownAmountsOf(metric).amount;
    this.#least = Math.max(Number.MIN_VALUE, LEAST_BRANCH * this.whole(metric));
    const stacks = this.isFromTop ? [] : stacksWithin(focus.holds);
    const root = this.#add(null, "all", { scope: focus.scope, stacks, frames: null });
    if (!this.isFromTop) this.#growFromBottom(stacks);
    else if (focus.scope.parent) this.#addScope(root, focus.scope);
    if (this.isFromTop) this.#growFromTop();
  }

  /** @param {Metric} metric */
  whole(metric) {
    return totalsOf(ownAmountsOf(metric).amount).ofScopes[this.#top.id];
  }

  /**
   * @param {Metric} metric
   * @param {keyof Amount} field
   * @param {number} id
   */
  figure(metric, field, id) {
    if (!metric.isOnStacks) return NaN;
    const own = ownAmountsOf(metric).amount;
    const self = () =>
      this.isFromTop || this.items[id].parent?.id === 0
        ? sumOver(this.branches[id].stacks, own) || NaN
        : NaN;
    if (field === "total" || field === "weight") return this.#total(id, own) || NaN;
    if (field === "self" || field === "selfWeight") return self();
    if (field === "share") return this.#total(id, own) / this.whole(metric) || NaN;
    return field === "selfShare" ? self() / this.whole(metric) : NaN;
  }

  /**
   * @param {Metric} metric
   * @param {number} id
   */
  samples(metric, id) {
    return this.#total(id, ownAmountsOf(metric).samples);
  }

  /**
   * The lines of a function's branch, with the largest part of its total first.
   * @param {number} id
   */
  linesOf(id) {
    const [{ stacks, frames }, { lines }] = [this.branches[id], readFrames()];
    if (!frames) return [];
    const amounts = this.isFromTop ? totalsOf(this.#lead).ofStacks : this.#lead;
    const frameOf = new Map(frames.map((frame) => [lines[frame], frame]));
    return [...groupStacks(stacks, (_, place) => lines[frames[place]])]
      .map(([line, group]) => ({
        frame: frameOf.get(line) ?? line,
        amount: sumOver(group, amounts),
      }))
      .filter(({ amount }) => amount > 0)
      .sort((a, b) => b.amount - a.amount);
  }

  /**
   * @param {number} id
   * @param {Float64Array} own
   */
  #total(id, own) {
    const totals = this.#totals.get(own) ?? [];
    this.#totals.set(own, totals);
    const { scope, stacks, frames } = this.branches[id];
    if (!this.isFromTop) return (totals[id] ??= sumOver(stacks, own));
    const { ofStacks, ofScopes } = totalsOf(own);
    return (totals[id] ??= scope && !frames ? ofScopes[scope.id] : sumOver(stacks, ofStacks));
  }

  /**
   * @param {Scope | null} parent
   * @param {string} name
   * @param {Branch} branch
   */
  #add(parent, name, branch) {
    const none = { isKernel: 0, marks: 0, calls: NaN, open: 0, openNs: 0, ranksUnlessAll: 0 };
    /** @type {Scope} */
    const item = { ...none, tree: this.name, id: this.items.length, name, parent, children: [] };
    parent?.children.push(item);
    this.items.push(item);
    this.branches.push(branch);
    return item;
  }

  /**
   * @param {Scope} parent
   * @param {Scope} scope
   */
  #addScope(parent, scope) {
    if (totalsOf(this.#lead).ofScopes[scope.id] >= this.#least)
      this.#add(parent, `[${scope.name}]`, { scope, stacks: [], frames: null });
  }

  /** Each branch that is added gets its turn in the loop. */
  #growFromTop() {
    const [{ frame }, known] = [readStacks(), readFrames()];
    for (const item of this.items.values()) {
      const { scope, stacks, frames } = this.branches[item.id];
      if (!scope || (!item.parent && scope.parent)) continue;
      if (!frames) for (const inner of scope.children) this.#addScope(item, inner);
      const callees = calleesOf(frames ? stacks : [frame.length + scope.id]);
      for (const [first, group] of groupStacks(callees, (each) => known.functions[frame[each]]))
        if (sumOver(group, totalsOf(this.#lead).ofStacks) >= this.#least)
          this.#add(item, known.functionName(first), {
            scope,
            stacks: group,
            frames: group.map((each) => frame[each]),
          });
    }
  }

  /**
   * Each stack climbs through its callers, and then through its scopes.
   * @param {number[]} all
   */
  #growFromBottom(all) {
    const [{ node, caller, frame }, known, { scopes }] = [readStacks(), readFrames(), profile];
    // Where each has come to: a stack, or the complement of a scope's id, of which the root's ends it.
    const [places, end] = [Int32Array.from(node.keys()), ~0];
    /** @param {number} at */
    const outside = (at) => {
      if (at >= 0) return caller[at] >= 0 ? caller[at] : ~node[at];
      return ~at === this.#top.id ? end : ~(scopes[~at].parent?.id ?? 0);
    };
    /** @param {number} stack */
    const keyOf = (stack) =>
      places[stack] < 0 ? places[stack] : known.functions[frame[places[stack]]];
    for (const item of this.items.values()) {
      const stacks = item.parent ? this.branches[item.id].stacks : all;
      for (const [key, group] of groupStacks(stacks, keyOf)) {
        if (key === end || sumOver(group, this.#lead) < this.#least) continue;
        const scope = key < 0 ? scopes[~key] : null;
        const frames = scope ? null : group.map((stack) => frame[places[stack]]);
        const name = scope ? `[${scope.name}]` : known.functionName(key);
        this.#add(item, name, { scope, stacks: group, frames });
        for (const stack of group) places[stack] = outside(places[stack]);
      }
    }
  }
}
