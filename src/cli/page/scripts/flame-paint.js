// Colours the flame graph by a metric. A box's width already says how much there is, so its colour
// says how much for that width: the part of its time that it waited, or its bytes per second.
import { heatFill, heatLegend } from "./colours.js";
import { element } from "./dom.js";
import { formatAmount, formatInUnit, formatShare, shortName } from "./format.js";
import { figureOf } from "./metrics.js";

/** @import { Scope } from "./data.js" */
/** @import { Metric } from "./metrics.js" */

/**
 * @typedef {object} Paint
 * @property {(scope: Scope) => string | undefined} fill A CSS colour, or none for its name's.
 * @property {(scope: Scope) => string} text What that colour says, for the tooltip.
 * @property {Node} legend
 */

/** A narrower box does not set the end of the scale, or one speck would leave all the rest grey. */
const LEAST_SHARE_OF_SCALE = 0.01;

const UNKNOWN_FILL = "color-mix(in srgb, var(--neutral) 45%, var(--surface))";

/**
 * How to word one metric's amount for each unit of another.
 * @param {Metric} colour
 * @param {Metric} size
 */
function rateWording(colour, size) {
  const units = { ns: "second", bytes: "byte", joules: "joule", count: "", amount: "" };
  const per = units[size.unit]
    ? `${units[size.unit]} of ${size.heading}`
    : `one of ${size.heading}`;
  /** @param {number} ratio */
  const format = (ratio) => {
    const amount = size.unit === "ns" ? ratio * 1e9 : ratio;
    return colour.unit === "count" ? formatAmount(amount) : formatInUnit(amount, colour.unit);
  };
  return { title: shortName(`${colour.heading} per ${per}`), format };
}

/**
 * @param {Scope[]} scopes A whole tree.
 * @param {Metric} size What the widths go by.
 * @param {Metric | null} colour
 * @returns {Paint | null}
 */
export function paintByMetric(scopes, size, colour) {
  if (!colour) return null;
  // Both figures must cover the same threads, and only host time's weight and total differ in that.
  const whole = colour.isOfOwnThread || size.isOfOwnThread ? "total" : "weight";
  const field = colour === size ? "selfWeight" : whole;
  /** @param {Scope} scope */
  const ratioOf = (scope) => {
    const ratio = figureOf(scope, colour, field) / figureOf(scope, size, whole);
    return scope.parent && isFinite(ratio) ? ratio : NaN;
  };
  const known = scopes.filter((scope) => !isNaN(ratioOf(scope)));
  if (known.length === 0) {
    const legend = element("span", { class: "heat" }, `No ${shortName(colour.heading, 40)} here`);
    return { fill: () => undefined, text: () => "", legend };
  }
  const wide = known.filter((scope) => figureOf(scope, size, "share") >= LEAST_SHARE_OF_SCALE);
  const ratios = (wide.some(ratioOf) ? wide : known).map(ratioOf);
  const largest = ratios.reduce((most, ratio) => Math.max(most, Math.abs(ratio)), 0);
  const lowest = ratios.some((ratio) => ratio < 0) ? -1 : 0;
  const isPart = colour === size || (colour.unit === size.unit && !colour.isCounter);
  const part = colour === size ? "self" : colour.heading;
  const { title, format } = isPart
    ? { title: shortName(`${part} as a part of its ${size.heading}`), format: formatShare }
    : rateWording(colour, size);
  const top = isPart ? Math.max(1, largest) : largest || 1;
  const [low, high] = [lowest * top, top].map((end) => format(end).replace(".0%", "%"));
  return {
    fill: (scope) => (isNaN(ratioOf(scope)) ? UNKNOWN_FILL : heatFill(ratioOf(scope) / top)),
    text: (scope) => (isNaN(ratioOf(scope)) ? "" : `${title}: ${format(ratioOf(scope))}`),
    legend: heatLegend(title, lowest ? low : "0", high, lowest),
  };
}
