// What the boxes of a flame graph stand for, and how a profile's own look.
import { hueOf } from "./colours.js";
import { homeOf, profile } from "./data.js";
import { paintByMetric } from "./flame-paint.js";
import { counted, formatShare, shortName } from "./format.js";
import { marksOf } from "./marks.js";
import { figureOf, figureText, statisticOf, wholeText } from "./metrics.js";
import { state } from "./state.js";

/** @import { Scope } from "./data.js" */

/**
 * A flame graph reads its figures through this alone.
 * @template Item
 * @typedef {object} FlameLook
 * @property {(item: Item) => number} weight The width of its box.
 * @property {(item: Item) => number} [gap] The part of that which no child covers.
 * @property {(item: Item) => boolean} [isBeside] It lies after its parent's gap.
 * @property {(item: Item) => string} figure What follows its name.
 * @property {(item: Item) => string[]} describe The lines of its tooltip.
 * @property {(box: HTMLElement, item: Item) => void} paint Sets `--hue` or a colour as `--paint`.
 * @property {(zoomed: Item) => string | Node} legend What the widths mean.
 * @property {() => Node | undefined} [colours] What the colours mean.
 * @property {(changes: import("./state.js").Changes) => void} [update] Hears of changes first.
 */

/**
 * @param {Scope} scope
 * @param {import("./metrics.js").Metric} metric
 */
function describeBox(scope, metric) {
  const [weight, total, self] = /** @type {const} */ (["weight", "total", "self"]).map((field) =>
    figureText(scope, metric, field),
  );
  return [
    shortName(scope.name),
    homeOf(scope),
    [weight, formatShare(figureOf(scope, metric, "share"))].filter(Boolean).join(", "),
    total && total !== weight ? `total ${total}` : "",
    self && scope.parent && !scope.isKernel ? `self ${self}` : "",
    scope.isKernel ? `${counted(scope.calls, "call")} on the ${profile.run.deviceLabel}` : "",
    statisticOf(scope, metric, "beside") > 0 ? "on another thread or stream than its parent" : "",
    scope.open > 0 ? `${counted(scope.open, "call")} still open` : "",
    ...marksOf(scope).map(({ text }) => text),
  ];
}

/**
 * The widths go by `choice.metric`, and the colours by `state.colour`.
 * @param {Scope[]} scopes A whole tree.
 * @param {{metric: import("./metrics.js").Metric}} choice
 * @returns {FlameLook<Scope>}
 */
export function metricLook(scopes, choice) {
  const newPaint = () => paintByMetric(scopes, choice.metric, state.colour);
  let paint = newPaint();
  return {
    weight: (scope) => figureOf(scope, choice.metric, "weight"),
    gap: (scope) => figureOf(scope, choice.metric, "selfWeight"),
    isBeside: (scope) => statisticOf(scope, choice.metric, "isMostlyDetached") > 0,
    figure(scope) {
      const signs = marksOf(scope).map(({ sign }) => sign);
      const weight = figureText(scope, choice.metric, "weight");
      return [weight, ...signs, scope.open > 0 && "open", homeOf(scope)].filter(Boolean).join(" ");
    },
    describe: (scope) => [...describeBox(scope, choice.metric), paint?.text(scope) ?? ""],
    paint(box, scope) {
      const [fill, text] = [paint?.fill(scope), paint?.text(scope)];
      box.style.setProperty("--hue", String(hueOf(scope.name)));
      box.classList.toggle("kernel", Boolean(scope.isKernel));
      if (fill) box.style.setProperty("--paint", fill);
      if (text) box.ariaLabel += `, ${text}`;
    },
    legend(zoomed) {
      const { metric } = choice;
      const share = zoomed.parent && formatShare(figureOf(zoomed, metric, "share"));
      const basis = `100% is ${wholeText(zoomed, metric)}, by ${shortName(metric.heading)}`;
      return `${share ? `Zoomed to ${share}. ` : ""}${basis}: ${metric.meaning}`;
    },
    colours: () => paint?.legend,
    update(changes) {
      if ("metric" in changes || "colour" in changes) paint = newPaint();
    },
  };
}
