// Warnings, what was still open, which figures to distrust, and where the run took place.
import { pathOf, profile, siteOf } from "./data.js";
import { counterRows } from "./details.js";
import { element, factList, plainTable, sheet } from "./dom.js";
import { formatCount, formatDuration, withMicro } from "./format.js";
import { readCourse } from "./header.js";
import { pathText } from "./labels.js";
import { allMarks } from "./marks.js";
import { matches } from "./state.js";
import { readRows } from "./tables.js";
import { threadParts } from "./threads.js";
import { subjectsOf } from "./warnings.js";

function warningTable() {
  /** @type {import("./warnings.js").Warning[]} */
  const warnings = readRows("warnings");
  const rows = warnings.map(({ kind, message, count }) => [
    element("span", {}, element("span", { class: "badge warning" }, kind), " ", withMicro(message)),
    subjectsOf({ kind, message })?.join(", ") ?? "all data",
    formatCount(count),
  ]);
  return plainTable(["Warnings", "about", "times"], rows);
}

/** The search picks threads by their names and ids, or by the scopes that they are in. */
function openTable() {
  const { scopes } = profile;
  const rows = (scopes.some(({ open }) => open > 0) ? threadParts() : [])
    .filter(({ open }) => open > 0)
    .filter(({ node, thread }) => [{ name: thread }, ...pathOf(scopes[node])].some(matches))
    .map(({ node, thread, openNs }) => {
      const site = element("span", { class: "place" }, siteOf(scopes[node]));
      return [
        element("span", {}, pathText(scopes[node]), " ", site),
        thread,
        formatDuration(openNs),
      ];
    });
  return plainTable(["Still open", "thread", "so far"], rows);
}

function markTable() {
  const rows = allMarks().flatMap(({ sign, text, scopeCount: count }) => {
    const badge = element("span", { class: "badge warning" }, sign);
    return count > 0 ? [[element("span", {}, badge, " ", text), formatCount(count)]] : [];
  });
  return plainTable(["Marks", "scopes"], rows);
}

function runFacts() {
  const { run } = profile;
  const taken = new Date(run.unixMs).toJSON();
  return factList([
    ["program", run.program],
    ["host", run.host],
    ["process", run.pid >= 0 && String(run.pid)],
    ["taken", taken && `${taken.replace("T", " ").slice(0, -5)} UTC`],
    ["occasion", run.occasion],
    ["signal", formatCount(readCourse().signal)],
    ["clock", run.clock],
    ["cost of a scope", formatDuration(run.scopeCost)],
  ]);
}

/** @type {import("./tabs.js").Tab["build"]} */
export function diagnosticsTab(panel) {
  const counters = counterRows(profile.scopes[0]);
  const stillOpen = element("div", {}, openTable());
  const view = sheet(
    "narrow",
    warningTable() ?? element("p", { class: "note" }, "There were no warnings."),
    stillOpen,
    markTable(),
    plainTable(["Counters outside any scope", "sum", "rate"], counters),
    element("h3", {}, "Run"),
    runFacts(),
  );
  panel.append(view);
  return (changes) => {
    if ("query" in changes) stillOpen.replaceChildren(openTable() ?? "");
  };
}
