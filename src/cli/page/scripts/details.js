// Everything that is known about the chosen scope.
import { gaugeTable, historyPlot, slowestCalls } from "./calls.js";
import { hueOf } from "./colours.js";
import { countersOf, namesakesOf, profile, scopesNamed, siteOf } from "./data.js";
import { button, byId, element, factList, plainTable } from "./dom.js";
import { counted, formatAmount, formatCount, formatDuration, formatRate } from "./format.js";
import { formatShare, shortName } from "./format.js";
import { histogram } from "./histogram.js";
import { nameHeading, pathText, scopeLink } from "./labels.js";
import { scopeLinks } from "./links.js";
import { marksOf } from "./marks.js";
import { binsOf, figureOf, figureText, statisticOf, wholeText } from "./metrics.js";
import { spreadRows, spreadsOf } from "./ranks.js";
import { largestFirst } from "./sorting.js";
import { change, onChange, state } from "./state.js";
import { threadParts } from "./threads.js";

/** @import { Scope } from "./data.js" */
/** @import { Metric, Statistics } from "./metrics.js" */

/** @param {Scope} scope */
export function counterRows(scope) {
  return countersOf(scope).map(({ name, sum, rate, basis }) => [
    name,
    formatAmount(sum),
    formatRate(rate) && `${formatRate(rate)} ${basis}`.trim(),
  ]);
}

/**
 * The scopes that a row of "names" stands for, largest own amount first.
 * @param {Scope} row
 */
export function placesOf(row, metric = metricsOf(row)[0]) {
  return scopesNamed(row).sort(largestFirst((scope) => figureOf(scope, metric, "self")));
}

/**
 * The metrics that the scope has, with the chosen one first. Other counters have their own table.
 * @param {Scope} scope
 */
function metricsOf(scope) {
  const others = profile.metrics.filter((metric) => metric !== state.metric && !metric.isCounter);
  const found = [state.metric, ...others].filter((each) => !isNaN(figureOf(scope, each, "total")));
  return found.length > 0 ? found : [state.metric];
}

/**
 * @param {Scope} scope
 * @param {Metric} lead
 */
function notesOn(scope, lead) {
  const texts = [];
  if (scope.open > 0)
    texts.push(
      `${counted(scope.open, "call")} still open: ${formatDuration(scope.openNs)} so far.`,
    );
  if (scope.isKernel) texts.push("A kernel, copy or memset. It has no host time.");
  else if (lead !== state.metric) texts.push(`It has no figure for ${state.metric.heading}.`);
  const weight = figureOf(scope, lead, "weight");
  if (weight > 0 && weight !== figureOf(scope, lead, "total")) {
    const whole = wholeText(scope, lead);
    texts.push(`Its share is ${figureText(scope, lead, "weight")} of the ${whole} in all.`);
  }
  /** @type {(field: keyof Statistics, words: string) => void} */
  const explain = (field, words) => {
    const ns = statisticOf(scope, lead, field);
    if (ns > 0) texts.push(`${formatDuration(ns)} ${words}`);
  };
  explain("unweighed", "of spans or added times overlap the scopes, and have no share.");
  explain("lent", "of its self time is left to other fibers' or parents' scopes.");
  if (scope.tree === "scopes")
    explain("beside", "ran beside the scope around it, on another thread or stream.");
  return [
    ...marksOf(scope).map(({ sign, text }) =>
      element("p", { class: "note warning" }, `${sign} ${text}`),
    ),
    ...texts.map((text) => element("p", { class: "note" }, text)),
  ];
}

/**
 * @param {Scope} scope
 * @param {Metric} metric
 */
function headline(scope, metric) {
  const hasSelf = scope.tree !== "steps" && !scope.isKernel;
  const list = factList([
    [`${shortName(metric.label)} total`, figureText(scope, metric, "total")],
    ["share", formatShare(figureOf(scope, metric, "share"))],
    ["calls", formatCount(scope.calls)],
    ["self", hasSelf && figureText(scope, metric, "self")],
    ["self share", scope.tree === "names" && formatShare(figureOf(scope, metric, "selfShare"))],
    ["kprof's cost", formatDuration(statisticOf(scope, metric, "overhead") || NaN)],
  ]);
  list.classList.add("headline");
  let basis = `100% is ${wholeText(scope, metric)}, by ${shortName(metric.heading)}.`;
  // The tabs that go by name show the share of them all beside this one's details.
  const { count, row } = namesakesOf(scope);
  const together = count > 1 && formatShare(figureOf(row, metric, "share"));
  if (together) basis += ` The ${formatCount(count)} scopes of this name have ${together}.`;
  const hasShare = figureOf(scope, metric, "share") >= 0;
  return [list, hasShare && element("p", { class: "basis", title: metric.meaning }, basis)];
}

/**
 * @param {Scope} scope
 * @param {Metric[]} metrics
 */
function metricTable(scope, metrics) {
  const rows = metrics
    .sort((a, b) => a.id - b.id)
    .map((metric) => [
      button(shortName(metric.heading), () => change({ metric }), {
        class: "link",
        title: metric.meaning,
      }),
      figureText(scope, metric, "total"),
      figureText(scope, metric, "self"),
      formatShare(figureOf(scope, metric, "share")),
    ]);
  return plainTable(["Metrics", "total", "self", "% of all"], rows);
}

/**
 * @param {Scope} scope
 * @param {Metric} metric
 */
function distribution(scope, metric) {
  /** @param {keyof Statistics} field */
  const of = (field) => statisticOf(scope, metric, field);
  /** @type {(field: keyof Statistics) => [string, string]} */
  const time = (field) => [field, formatDuration(of(field))];
  const isMany = of("timedCalls") > 1;
  if (!(of("timedCalls") + of("pending") + of("dropped") > 0)) return null;
  const bins = binsOf(scope, metric);
  const hasMoreUnder = of("callsTotal") !== figureOf(scope, metric, "total");
  return [
    element("h3", {}, `${metric.label} time per call`),
    isMany && bins.length > 0 && histogram(bins, of("p50"), of("p99")),
    factList([
      time("min"),
      ["mean", formatDuration(figureOf(scope, metric, "mean"))],
      time("max"),
      time("p50"),
      time("p90"),
      time("p99"),
      ["p99.9", formatDuration(of("p999"))],
      time("deviation"),
      ["slowest call", isMany && of("slowestCall") > 0 && `no. ${formatCount(of("slowestCall"))}`],
      ["which ended at", isMany && formatDuration(of("slowestAt"))],
      ["on its stream", hasMoreUnder && formatDuration(of("callsTotal"))],
      ["timed calls", of("timedCalls") !== scope.calls && formatCount(of("timedCalls"))],
      ["pending", formatCount(of("pending") || NaN)],
      ["dropped", formatCount(of("dropped") || NaN)],
    ]),
  ];
}

/**
 * @param {Scope} scope
 * @param {Metric} metric
 */
function rankTable(scope, metric) {
  const totals = spreadsOf(metric, scope).filter(({ isSelf }) => !isSelf);
  return plainTable(["Ranks", `${metric.label} total`], totals.flatMap(spreadRows));
}

/** @param {Scope} scope */
function threadTable(scope) {
  const rows = threadParts(scope)
    .sort(largestFirst(({ total }) => total))
    .map(({ thread, calls, total }) => [thread, formatCount(calls), formatDuration(total)]);
  return plainTable(["Threads", "calls", "time"], rows);
}

/**
 * @param {Scope} row
 * @param {Metric} metric
 */
function placeTable(row, metric) {
  const hasOneSite = Boolean(siteOf(row));
  const rows = placesOf(row, metric).map((chosen) => () => [
    element(
      "div",
      {},
      scopeLink(chosen, (chosen.parent && pathText(chosen.parent)) || "the top level"),
      !hasOneSite && siteOf(chosen) && element("p", { class: "place" }, siteOf(chosen)),
    ),
    formatCount(chosen.calls),
    figureText(chosen, metric, "self"),
  ]);
  return plainTable(["Called from", "calls", `${shortName(metric.label)} self`], rows);
}

function drawDetails() {
  const scope = state.chosen;
  const panel = byId("details");
  panel.hidden = !scope;
  if (!scope) return;
  /** @type {Partial<Record<import("./data.js").Tree, string | null>>} */
  const contexts = {
    scopes: scope.parent && pathText(scope.parent),
    steps: "step",
    names: "all with this name",
  };
  const metrics = metricsOf(scope);
  const [[lead], site] = [metrics, siteOf(scope)];
  const timed = new Set([...metrics, ...profile.metrics].filter(({ isTimed }) => isTimed));
  const distributions = [...timed].map((metric) => distribution(scope, metric));
  const sections = [
    [
      contexts[scope.tree] && element("p", { class: "path" }, contexts[scope.tree]),
      ...nameHeading(scope.name),
      site && element("p", { class: "place" }, site),
      ...headline(scope, lead),
      scopeLinks(scope),
      ...notesOn(scope, lead),
    ],
    distributions.find(Boolean) ?? [],
    ...(scope.tree === "scopes" ? [slowestCalls(scope), historyPlot(scope)] : []).filter(
      (parts) => parts.length > 0,
    ),
    [
      scope.tree === "names" && placeTable(scope, lead),
      scope.tree === "scopes" && rankTable(scope, lead),
      metricTable(scope, metrics),
      plainTable(["Counters", "sum", "rate"], counterRows(scope)),
      scope.tree === "scopes" && gaugeTable(scope),
      scope.tree === "scopes" && threadTable(scope),
    ],
  ];
  // A link that changed the metric is about to go, and would take the keyboard's place with it.
  if (panel.contains(document.activeElement)) panel.focus();
  panel.style.setProperty("--hue", String(hueOf(scope.name)));
  panel.replaceChildren(...sections.map((parts) => element("section", {}, ...parts)));
}

/** It goes after the tabs have started. Details that the tab hides are drawn once they show. */
export function startDetails() {
  let isStale = true;
  function catchUp() {
    if (!isStale || document.body.dataset.details === "hidden") return;
    isStale = false;
    drawDetails();
  }
  onChange((changes) => {
    isStale ||= "chosen" in changes || "metric" in changes;
    catchUp();
  });
  catchUp();
}
