// Figures and names as the page shows them. An unknown figure, which is NaN, is empty.
import { fitName } from "./names.js";

/**
 * Three digits and a unit, as in the text views.
 * @param {number} ns
 */
export function formatDuration(ns) {
  if (!(ns >= 0)) return "";
  let dropped = 0;
  while (dropped < 9 && Math.round(ns / 10 ** dropped) >= 1000) dropped++;
  const unit = Math.ceil(dropped / 3);
  const decimals = 3 * unit - dropped;
  const digits = Math.round(ns / 10 ** dropped) / 10 ** decimals;
  return `${digits.toFixed(decimals)} ${["ns", "µs", "ms", "s"][unit]}`;
}

/**
 * A time on the timeline, in the unit of `latest` and with digits down to `step`.
 * @param {number} ns
 * @param {number} step
 */
export function formatInstant(ns, step, latest = ns) {
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(1, latest)) / 3));
  const decimals = Math.max(0, 3 * unit - Math.floor(Math.log10(Math.max(1, step))));
  return `${(ns / 1000 ** unit).toFixed(decimals)} ${["ns", "µs", "ms", "s"][unit]}`;
}

/**
 * The least of 1, 2 or 5 times a power of ten that reaches `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** @param {number} amount */
function threeDigits(amount) {
  const rounded = Number(amount.toPrecision(3));
  return Math.abs(rounded) < 1000 ? String(rounded) : rounded.toExponential();
}

/**
 * Three digits and a prefix, as in the text views.
 * @param {number} amount
 * @param {string} unit
 */
function formatWithPrefix(amount, unit, base = 1000, prefixes = [..."kMGTPE"]) {
  if (isNaN(amount)) return "";
  let [size, place] = [Math.abs(amount), -1];
  for (; size >= 999.5 && place < prefixes.length - 1; place++) size /= base;
  if (place < 0 || size >= 999.5) return `${threeDigits(amount)} ${unit}`.trim();
  const decimals = Number(size < 9.995) + Number(size < 99.95);
  return `${amount < 0 ? "-" : ""}${size.toFixed(decimals)} ${prefixes[place]}${unit}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  return formatWithPrefix(bytes, "B", 1024, ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]);
}

/** @param {number} watts */
export function formatWatts(watts) {
  return formatWithPrefix(watts, "W");
}

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

/**
 * Past 2^53 the last digits have been lost, and are not shown.
 * @param {number} count
 */
export function formatCount(count) {
  if (isNaN(count)) return "";
  return count <= Number.MAX_SAFE_INTEGER ? grouped.format(count) : count.toPrecision(3);
}

/** @param {number} amount Of a counter. */
export function formatAmount(amount) {
  return formatWithPrefix(amount, "");
}

/** @param {number} amount Per second. */
export function formatRate(amount) {
  return formatWithPrefix(amount, "/s");
}

const UNIT_FORMATS = {
  ns: formatDuration,
  count: formatCount,
  bytes: formatBytes,
  amount: formatAmount,
  joules: (/** @type {number} */ joules) => formatWithPrefix(joules, "J"),
};

/** @typedef {keyof typeof UNIT_FORMATS} Unit */

/**
 * @param {number} figure
 * @param {Unit} unit
 */
export function formatInUnit(figure, unit, isEstimate = false) {
  const text = UNIT_FORMATS[unit](figure);
  return text && isEstimate ? `est. ${text}` : text;
}

/** @param {number} ratio */
export function formatRatio(ratio) {
  return isNaN(ratio) ? "" : ratio.toFixed(2);
}

/** @param {number} fraction */
export function formatShare(fraction) {
  return isNaN(fraction) ? "" : `${(100 * fraction).toFixed(1)}%`;
}

/**
 * The text views write microseconds in ASCII.
 * @param {string} text
 */
export function withMicro(text) {
  return text.replace(/(?<=\d) us\b/g, " µs");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun, plural = `${noun}s`) {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

/**
 * Fits a name into `room`, and quotes one that would not be seen. A function keeps its own name and
 * what tells it from others of that name.
 * @param {string} name
 * @param {number} room In letters, or in the unit of `widthOf`.
 * @param {import("./names.js").WidthOf} widthOf
 */
export function shortName(name, room = 160, widthOf = (text) => text.length) {
  return fitName(name.trim() ? name : `"${name}"`, room, widthOf);
}
