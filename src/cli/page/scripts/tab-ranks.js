// The `ranks` view: the scopes whose time is spread most unevenly over a job's ranks come first.
import { columnOf } from "./columns.js";
import { profile } from "./data.js";
import { element, factList, footnote, plainTable, toolbar } from "./dom.js";
import { Focus, chosenScope, isUnchosen } from "./focus.js";
import { formatCount, formatDuration, formatRatio, shortName, withMicro } from "./format.js";
import { contextLabel, nameHeading, pathText, scopeLink } from "./labels.js";
import { badgesOf } from "./marks.js";
import { hasSpreads, readStraggler, spreadRows, spreadsOf } from "./ranks.js";
import { recall, remember, state } from "./state.js";
import { Table } from "./table.js";

/** @import { Scope } from "./data.js" */
/** @import { Metric } from "./metrics.js" */
/** @typedef {import("./ranks.js").Spread & {name: string, scope: Scope}} RankRow */

/**
 * A bar from the min to the max, with a tick at the mean.
 * @param {RankRow} row
 * @param {number} longest
 */
function spreadBar({ min, mean, max }, longest) {
  const bar = element("div", { class: "spread" });
  for (const [name, ns] of Object.entries({ min, max, mean }))
    bar.style.setProperty(`--${name}`, `${100 * Math.min(1, ns / longest)}%`);
  return bar;
}

/**
 * @param {RankRow[]} rows
 * @returns {import("./columns.js").Column<RankRow>[]}
 */
function rankColumns(rows) {
  const longest = rows.reduce((most, { max }) => Math.max(most, max), 1);
  const formatRank = (/** @type {number} */ rank) => `rank ${rank}`;

  return [
    columnOf("excess", (row) => row.excess, formatDuration),
    { ...columnOf("slowest", (row) => row.slowest, formatRank), width: 92 },
    { ...columnOf("fastest", (row) => row.fastest, formatRank), width: 92 },
    { ...columnOf("imbalance", (row) => row.imbalance, formatRatio), width: 92 },
    columnOf("ranks", (row) => row.ranks, formatCount),
    columnOf("min", (row) => row.min, formatDuration),
    columnOf("mean", (row) => row.mean, formatDuration),
    columnOf("max", (row) => row.max, formatDuration),
    {
      title: "min to max",
      value: (row) => row.max - row.min,
      text: (row) => spreadBar(row, longest),
      width: 180,
    },
  ];
}

/** @param {RankRow} row */
function isStraggling({ node, max }) {
  const straggler = readStraggler();
  return node === straggler?.node && max === straggler.max;
}

/**
 * @param {RankRow} row
 * @param {Metric} metric
 */
function rankDetails(row, metric) {
  const { scope, name, ranks, excess, imbalance, isSelf } = row;
  return [
    element(
      "section",
      {},
      scope.parent?.parent && element("p", { class: "path" }, pathText(scope.parent)),
      ...nameHeading(name),
      factList([
        ["excess", formatDuration(excess)],
        ["imbalance", formatRatio(imbalance)],
        ["ranks", `${formatCount(ranks)} of ${formatCount(profile.run.jobSize)}`],
      ]),
      isStraggling(row) &&
        element("p", { class: "note warning" }, withMicro(readStraggler()?.text ?? "")),
      scope.parent && element("p", {}, scopeLink(scope, "Its calls and history, in Scopes")),
    ),
    element(
      "section",
      {},
      plainTable(["Ranks", `${metric.label} ${isSelf ? "self" : "total"}`], spreadRows(row)),
    ),
  ];
}

/**
 * @param {Metric} metric
 * @param {Focus} focus
 */
function rankView(metric, focus) {
  /** @type {RankRow[]} */
  const rows = spreadsOf(metric)
    .filter(({ node }) => focus.holds[node])
    .map((spread) => {
      const scope = profile.scopes[spread.node];
      const name = scope.parent ? scope.name : "(whole run)";
      return Object.assign(spread, { name: spread.isSelf ? `${name} (self)` : name, scope });
    });
  if (rows.length === 0) return null;
  const columns = rankColumns(rows);
  const table = new Table({
    heading: "scope",
    roots: rows,
    columns: () => columns,
    sortBy: { title: "excess" },
    badges: (row) => [
      ...(isStraggling(row)
        ? [element("span", { class: "badge warning" }, `rank ${row.slowest} straggles`)]
        : []),
      ...badgesOf(row.scope),
      contextLabel(row.scope),
    ],
    choose: ({ scope, isSelf }) => {
      remember("ranks.self", isSelf ? String(scope.id) : "");
      focus.choose(scope);
    },
  });
  const details = element("aside", { class: "own below", "aria-label": "Details", tabindex: 0 });
  /** The page opens on an outermost scope, whose row would scroll the worst ones out of sight. */
  function chosenRow() {
    const { id } = chosenScope();
    const own = isUnchosen() ? [] : rows.filter(({ node }) => node === id);
    const wantsSelf = recall("ranks.self") === String(id);
    const row = own.find(({ isSelf }) => Boolean(isSelf) === wantsSelf) ?? own[0];
    return row ?? rows.find(isStraggling) ?? rows[0];
  }
  /** @type {RankRow | undefined} */
  let shown;
  return {
    parts: [table.element, details],
    status: table.status,
    /** @param {import("./state.js").Changes} changes */
    update(changes) {
      const row = chosenRow();
      table.update(changes, row);
      if (row !== shown) details.replaceChildren(...rankDetails((shown = row), metric));
    },
  };
}

/**
 * @param {Metric} metric
 * @param {Focus} focus
 */
function whyNoRanks(metric, focus) {
  const heading = shortName(metric.heading);
  if (hasSpreads(metric)) return `No scope in ${focus.wholeName} has ${heading} by rank.`;
  const kept = profile.metrics.filter(hasSpreads).map((each) => each.heading);
  return `Ranks have ${kept.join(" and ")}, and no figure for ${heading}.`;
}

/** @type {import("./tabs.js").Tab["build"]} */
export function ranksTab(panel) {
  const focus = new Focus();
  const [subject, body] = [element("span"), element("div", { class: "places" })];
  const bar = toolbar("Spread over the ranks", focus.element, subject);
  bar.classList.add("choices");
  const note = footnote(
    "Excess is max less an even share, and imbalance is max / mean. A scope's time leaves out " +
      "the MPI calls under it. The straggler is the slowest rank in a scope that computes, and " +
      "the fastest in one that waits. A profile keeps only those two ranks of each scope.",
  );
  panel.append(bar, body, note);
  /** @type {ReturnType<typeof rankView>} */
  let view = null;
  return (changes) => {
    const { metric } = state;
    if (focus.update() || "metric" in changes) {
      view = rankView(metric, focus);
      const empty = () => element("p", { class: "empty" }, whyNoRanks(metric, focus));
      body.replaceChildren(...(view?.parts ?? [empty()]));
      subject.replaceChildren(
        view ? `each rank's total ${metric.heading} ` : "",
        view?.status ?? "",
      );
    }
    view?.update(changes);
  };
}
