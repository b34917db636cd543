// When each step was in progress, for the bands behind a plot.
import { profile } from "./data.js";
import { SEVERAL_STEPS } from "./plot-drawing.js";
import { readSensors, usagesOf } from "./sensors.js";
import { readColumns, readRows, rowCount } from "./tables.js";

/** @import { Band } from "./plot.js" */

/**
 * Occurrences have the exact times of the first marks. After them, a sample names its step only if
 * it lies wholly within it.
 * @param {import("./sensors.js").Sensor} sensor
 * @returns {Band[]}
 */
function sensorBands(sensor) {
  const [occurrences, { steps }] = [usagesOf(sensor, "occurrences"), profile];
  const exact = occurrences.map(({ start, end, node }) => ({ start, end, name: steps[node].name }));
  /** @param {import("./sensors.js").Usage[]} usages */
  const timeOf = (usages) => usages.reduce((sum, { duration }) => sum + duration, 0);
  // Each duration has been rounded to a nanosecond.
  if (timeOf(occurrences) >= timeOf(usagesOf(sensor, "steps")) - exact.length) return exact;
  const [from, to] = [exact[0]?.start ?? 0, Math.max(0, ...exact.map(({ end }) => end))];
  /** @type {Band[]} */
  const bands = [];
  for (const { start, end, duration, node, stepNs } of usagesOf(sensor, "samples")) {
    const isMixed = stepNs < duration - 1;
    if ((end > from && end <= to + 1) || (!isMixed && node === 0)) continue;
    const name = !isMixed ? steps[node].name : stepNs > 0 ? SEVERAL_STEPS : "steps not kept";
    const last = bands.at(-1);
    if (last?.name === name && last.isMixed === isMixed && start <= last.end + 1) last.end = end;
    else bands.push({ start: end > to ? Math.max(start, to) : start, end, name, isMixed });
  }
  return [...exact, ...bands].sort((a, b) => a.start - b.start);
}

/** @returns {Band[]} */
function timelineBands() {
  const tracks = /** @type {import("./lanes.js").Track[]} */ (readRows("tracks"));
  const id = tracks.findIndex(({ kind }) => kind === "steps");
  /** @type {import("./tables.js").Columns<import("./lanes.js").TrackEvent>} */
  const { node = [], delay, duration } = readColumns(`track-${id}`);
  let start = 0;
  return Array.from(node, (step, i) => {
    start += delay[i];
    return { start, end: start + duration[i], name: profile.steps[step].name };
  });
}

/** From the sensor that was read for longest, unless only the timeline has kept every mark. */
export function stepBands() {
  const sensors = readSensors().filter(({ table }) => rowCount(`${table}-steps`) > 0);
  if (sensors.length === 0) return timelineBands();
  const longest = sensors.reduce((a, b) => (b.duration > a.duration ? b : a));
  const marks = profile.steps
    .slice(1)
    .reduce((sum, { calls, open }) => sum + (calls || 0) + open, 0);
  const traced = rowCount(`${longest.table}-occurrences`) < marks ? timelineBands() : [];
  return traced.length > 0 && traced.length >= marks ? traced : sensorBands(longest);
}
