// Orders rows by a figure, and finds one among ordered ones.

/**
 * A comparison for sorting, with the unknown last.
 * @template Item
 * @param {(item: Item) => number} value
 * @param {number} sign -1 puts the smallest first.
 * @returns {(a: Item, b: Item) => number}
 */
export function largestFirst(value, sign = 1) {
  return (a, b) => {
    const [first, second] = [value(a), value(b)];
    return sign * (second - first) || Number(isNaN(first)) - Number(isNaN(second));
  };
}

/**
 * The same order, but it reads each value once, which counts in a long list.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} value
 * @param {number} sign
 */
export function sortedBy(items, value, sign = 1) {
  const keys = new Float64Array(items.length);
  const places = items.map((item, place) => {
    const key = sign * value(item);
    keys[place] = isNaN(key) ? -Infinity : key;
    return place;
  });
  places.sort((a, b) => (keys[a] < keys[b] ? 1 : keys[a] > keys[b] ? -1 : 0));
  return places.map((place) => items[place]);
}

/**
 * The first place from `low` on that has at least `value`, or the length.
 * @param {ArrayLike<number>} sorted
 * @param {number} value
 */
export function firstAtLeast(sorted, value, low = 0) {
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
