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

  // From the left: the children inside its time, a gap for its self time, and those beside it.
  const children = scopes.map((scope) => {
    if (scope.children.length === 0) return scope.children;
    const drawn = scope.children.filter(({ id }) => widths[id] > 0);
    drawn.sort((a, b) => isBeside(a) - isBeside(b) || widths[b.id] - widths[a.id]);
    let left = lefts[scope.id];
    for (const child of drawn) {
      lefts[child.id] = left + isBeside(child) * gapOf(scope);
      left += widths[child.id];
    }
    return drawn;
  });
  return { widths, lefts, children, levels: heights[0] + 1 };
}
