// The `energy` view: the sensors' totals, all that was read over time on one axis, and the joules of
// the steps and the scopes.
import { historyCharts } from "./calls.js";
import { columnOf } from "./columns.js";
import { profile } from "./data.js";
import { element, plainTable, sheet, sideBySide, toolbar } from "./dom.js";
import { Focus, chosenScope } from "./focus.js";
import { counted, formatBytes, formatDuration, formatInUnit, formatShare } from "./format.js";
import { formatWatts, shortName } from "./format.js";
import { HEAPS_AT_ONCE, heapSeries } from "./heaps.js";
import { contextLabel } from "./labels.js";
import { bandKey, plot } from "./plot.js";
import { ranksOf, readSensors, sensorSeries, usagesOf } from "./sensors.js";
import { matches } from "./state.js";
import { stepBands } from "./step-bands.js";
import { Table } from "./table.js";
import { readByNode, rowCount } from "./tables.js";

/** @import { Scope } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Sensor, Usage } from "./sensors.js" */

/**
 * A scope, or one of the two parts of a meter's joules that are in none.
 * @typedef {{name: string, scope?: Scope, part?: "idle" | "unattributed"}} EnergyRow
 */

/** @type {(joules: number, isEstimate?: number) => string} */
const formatJoules = (joules, isEstimate) => formatInUnit(joules, "joules", Boolean(isEstimate));

/**
 * Leaves out the columns that would be empty.
 * @param {string} heading
 * @param {[name: Child, usage: Usage, method?: string][]} usages
 */
function usageTable(heading, usages) {
  const headings = ["energy", "time", "mean power", "peak power", "mean memory", "peak memory"];
  const rows = usages.map(([name, usage, method = ""]) => [
    name,
    formatJoules(usage.joules, usage.isEstimate),
    formatDuration(usage.duration),
    ...[usage.meanWatts, usage.peakWatts].map(formatWatts),
    ...[usage.meanBytes, usage.peakBytes].map(formatBytes),
    formatDuration(usage.gap || NaN),
    method,
  ]);
  /** @type {<Cell>(cells: Cell[]) => Cell[]} */
  const filled = (cells) => cells.filter((_, column) => rows.some((row) => row[column]));
  return plainTable(filled([heading, ...headings, "not read", "method"]), rows.map(filled));
}

/** @param {Sensor} sensor */
function energyByStep(sensor) {
  const steps = usagesOf(sensor, "steps").filter(({ node }) => matches(profile.steps[node]));
  steps.sort((a, b) => a.node - b.node);
  return usageTable(
    `Steps: ${sensor.name}`,
    steps.map((usage) => [bandKey(profile.steps[usage.node].name), usage]),
  );
}

/**
 * The own joules of the scopes, idle and unattributed add up to the meter's.
 * @param {Sensor} sensor
 * @returns {import("./columns.js").Column<EnergyRow>[]}
 */
function energyColumns(sensor) {
  /** @type {(field: keyof Usage, node: number) => number} */
  const read = readByNode(`${sensor.table}-scopes`, profile.scopes.length);
  /** @type {(field: keyof Usage) => (row: EnergyRow) => number} */
  const ofScope = (field) => (row) => (row.scope ? read(field, row.scope.id) : NaN);
  /** @param {EnergyRow} row */
  const self = (row) => (row.part ? sensor[row.part] : ofScope("selfJoules")(row));
  /** @param {EnergyRow} row */
  const share = (row) => (row.part ? sensor[`${row.part}Share`] : ofScope("selfShare")(row));
  /** @type {(title: string, value: (row: EnergyRow) => number) => import("./columns.js").Column<EnergyRow>} */
  const joules = (title, value) => ({
    title,
    value,
    text: (row) => formatJoules(value(row), ofScope("isEstimate")(row)),
    width: 96,
  });
  return [
    joules("energy", ofScope("joules")),
    joules("self", self),
    { ...columnOf("self %", share, formatShare), bar: share, meaning: "Of the meter's total" },
  ].map((column) => ({ ...column, group: sensor.name }));
}

/**
 * @param {Sensor[]} meters
 * @param {Focus} focus
 */
function energyTable(meters, focus) {
  const columns = meters.flatMap(energyColumns);
  const totals = columns.filter(({ title }) => title === "energy");
  /** @type {EnergyRow[]} */
  const rows = profile.scopes
    .filter(({ id }) => focus.holds[id])
    .map((scope) => ({ name: scope.name, scope }))
    .filter((row) => totals.some(({ value }) => value(row) > 0));
  for (const part of /** @type {const} */ (["idle", "unattributed"]))
    if (!focus.scope.parent && meters.some((sensor) => sensor[part] >= 0))
      rows.push({ name: `(${part})`, part });
  /** @type {EnergyRow | undefined} A row that is no scope's. */
  let picked;
  /** @type {Table<EnergyRow>} */
  const table = new Table({
    heading: "scope",
    roots: rows,
    columns: () => columns,
    sortBy: columns[1],
    badges: ({ scope }) => [contextLabel(scope)],
    choose: (row) => (row.scope ? focus.choose(row.scope) : (picked = row)),
  });
  const empty = element("p", { class: "empty" }, `No joules were given to ${focus.wholeName}.`);
  return {
    element: rows.length > 0 ? table.element : empty,
    status: table.status,
    count: rows.length,
    /** @param {import("./state.js").Changes} changes */
    update(changes) {
      if ("chosen" in changes) picked = undefined;
      const chosen = chosenScope();
      table.update(changes, picked ?? rows.find(({ scope }) => scope === chosen) ?? null);
    },
  };
}

/**
 * What the figures cover, and what a sum of processes has not kept.
 * @param {Sensor[]} sensors
 */
function energyNotes(sensors) {
  const { jobSize } = profile.run;
  const [hasMeter, isMerged] = [sensors.some(({ joules }) => joules >= 0), sensors[0].isMerged > 0];
  const [one, all] = jobSize > 0 ? ["rank", "ranks"] : ["process", "processes"];
  const memory = sensors.find(({ isResidentSize }) => isResidentSize);
  const kept = memory ? ranksOf(memory).length : 0;
  const heaps = rowCount("heaps");
  const notes = [
    hasMeter && "A meter covers its whole device, other processes included.",
    hasMeter && "“est.” marks joules that rest on too few of its updates.",
    hasMeter && isMerged && `The profile does not keep which ${all} used a device.`,
    memory &&
      isMerged &&
      `Resident size in the tables is the mean of all ${all}, and the highest peak.`,
    memory &&
      isMerged &&
      kept === 0 &&
      `Over time, the profile keeps it for one ${one} at a time: the first of those that were running.`,
    kept > 0 &&
      kept < jobSize &&
      `Over time, the profile keeps it for ${counted(kept, "rank")} of ${jobSize}: those with the highest peaks.`,
    isMerged && profile.steps.length > 1 && `The bands are the steps of one ${one} at a time.`,
    heaps > HEAPS_AT_ONCE && `The Heap tab has the ${heaps - HEAPS_AT_ONCE} smaller heaps.`,
  ];
  return notes.filter(Boolean).join(" ");
}

/** @type {import("./tabs.js").Tab["build"]} */
export function energyTab(panel) {
  const [sensors, focus] = [readSensors(), new Focus()];
  const meters = sensors.filter(({ joules }) => joules >= 0);
  const [series, bands] = [[...sensors.flatMap(sensorSeries), ...heapSeries()], stepBands()];
  const [frame, steps] = [element("div"), element("div")];
  const totals = usageTable(
    "Sensors",
    sensors.map((sensor) => [
      element("span", { title: sensor.id }, sensor.name),
      sensor,
      sensor.method,
    ]),
  );
  const notes = energyNotes(sensors);
  const note = notes && element("p", { class: "note" }, notes);
  panel.append(sheet("wide", sideBySide(totals), note, frame, steps));
  const status = element("span");
  const bar = toolbar("Energy by scope", focus.element, status);
  const pane = element("div", { class: "pane joules" });
  if (meters.length > 0) panel.append(pane);
  bar.classList.add("choices");
  pane.append(bar, element("div"));

  /** @param {Scope} scope */
  function drawPlot(scope) {
    const name = shortName(scope.name, 60);
    const history = historyCharts(scope).map((each) => ({ ...each, name }));
    const legend =
      "A sensor's line is each sample's mean, and the shade above it reaches its peak.";
    frame.replaceChildren(plot({ charts: [...series, ...history], bands, legend }) ?? "");
  }

  /** @type {ReturnType<typeof energyTable> | undefined} */
  let table;
  /** @type {Scope | undefined} */
  let plotted;
  return (changes) => {
    if (!plotted || "query" in changes)
      steps.replaceChildren(sideBySide(...sensors.map(energyByStep)));
    if (plotted !== chosenScope()) drawPlot((plotted = chosenScope()));
    if (focus.update() && meters.length > 0) {
      table = energyTable(meters, focus);
      pane.lastChild?.replaceWith(table.element);
      pane.style.setProperty("--rows", String(table.count));
      status.replaceChildren(table.status);
    }
    table?.update(changes);
  };
}
