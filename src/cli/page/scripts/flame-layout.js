// Where the flame graph's boxes lie, from its left edge and in the unit of their weights.

/**
 * @template {import("./flame.js").FlameItem<Item>} Item
 * @param {Item[]} scopes
 * @param {import("./flame-look.js").FlameLook<Item>} look
 */
export function layOutFlame(scopes, look) {
  const widths = new Float64Array(scopes.length);
  const lefts = new Float64Array(scopes.length);
  const heights = new Uint16Array(scopes.length);
  /** @param {Item} scope */
  const gapOf = (scope) => Math.max(0, look.gap?.(scope) || 0);
  /** @param {Item} scope */
  const isBeside = (scope) => Number(look.isBeside?.(scope) ?? false);

  // A box is as wide as its weight. Only a counter's negative amounts make its children wider.
  for (let id = scopes.length - 1; id >= 0; id--) {
    const { parent } = scopes[id];
    widths[id] = Math.max(widths[id], look.weight(scopes[id]) || 0);
    if (!parent || widths[id] === 0) continue;
    widths[parent.id] += widths[id];
    heights[parent.id] = Math.max(heights[parent.id], heights[id] + 1);
  }

  /** @type {Map<Item, Item[]>} */
  const placed = new Map();
  /**
   * Its children that have a box. They get their `lefts` only now, since few of a large tree are
   * ever drawn. From the left come those inside its time, a gap for its own, and those beside it.
   * @param {Item} scope
   */
  function childrenOf(scope) {
    let drawn = scope.children.length === 0 ? scope.children : placed.get(scope);
    if (drawn) return drawn;
    if (scope.parent) childrenOf(scope.parent);
    const wide = scope.children.filter(({ id }) => widths[id] > 0);
    wide.sort((a, b) => widths[b.id] - widths[a.id]);
    drawn = [...wide.filter((child) => !isBeside(child)), ...wide.filter(isBeside)];
    let left = lefts[scope.id];
    for (const child of drawn) {
      lefts[child.id] = left + isBeside(child) * gapOf(scope);
      left += widths[child.id];
    }
    placed.set(scope, drawn);
    return drawn;
  }
  return { widths, lefts, childrenOf, levels: heights[0] + 1 };
}
