// Reads the sensors that energy.c writes, and finds when each step was in progress.
import { profile } from "./data.js";
import { formatBytes, formatWatts } from "./format.js";
import { SEVERAL_STEPS } from "./plot-drawing.js";
import { readRows, rowCount } from "./tables.js";

/** @import { Band, Series } from "./plot.js" */

/**
 * What a sensor saw of a sample, a step, a scope or the run. `number` is the rank in a job's list
 * by rank. `stepNs` is the part of a sample that is known to be in its step, and 0 in older files.
 * @typedef {Record<"node" | "start" | "end" | "duration" | "gap" | "joules" | "selfJoules" |
 *   "selfShare" | "isEstimate" | "meanWatts" | "readWatts" | "peakWatts" | "meanBytes" |
 *   "peakBytes" | "number" | "stepNs", number>} Usage
 */

/**
 * A sensor's row also has the usage of the whole run.
 * @typedef {Usage & Record<"name" | "id" | "method", string> & Record<"idle" | "idleShare" |
 *   "unattributed" | "unattributedShare" | "isResidentSize" | "isMerged", number>} SensorRow
 */

/** @typedef {SensorRow & {table: string}} Sensor */

/**
 * Devices of one name, as on several hosts, get their ids too.
 * @returns {Sensor[]}
 */
export function readSensors() {
  const rows = /** @type {SensorRow[]} */ (readRows("sensors"));
  return rows.map((sensor, place) => {
    const isAlone = rows.filter(({ name }) => name === sensor.name).length === 1;
    const name = isAlone ? sensor.name : `${sensor.name} (${sensor.id})`;
    return { ...sensor, name, table: `sensor-${place}` };
  });
}

/**
 * @param {Sensor} sensor
 * @param {"scopes" | "steps" | "occurrences" | "samples" | "ranks"} list
 * @returns {Usage[]}
 */
export function usagesOf({ table }, list) {
  return readRows(`${table}-${list}`);
}

/**
 * The ranks whose resident size the sensor has over time.
 * @param {Sensor} sensor
 */
export function ranksOf(sensor) {
  const ranks = new Set(usagesOf(sensor, "ranks").map(({ number }) => number));
  return [...ranks].sort((a, b) => a - b);
}

/**
 * Its power and its memory.
 * @param {Sensor} sensor
 * @returns {Series[]}
 */
export function sensorSeries(sensor) {
  /** @type {(name: string, samples: Usage[], level: keyof Usage, peak: keyof Usage) => Omit<Series, "title" | "format">} */
  const line = (name, samples, level, peak) => ({
    name,
    readings: samples.map((each) => {
      return { start: each.start, end: each.end, level: each[level], peak: each[peak] };
    }),
    gaps: samples
      .filter(({ gap }) => gap > 0)
      .map(({ start, end, gap, duration }) => ({ start, end, part: Math.min(1, gap / duration) })),
  });
  /** @type {(title: string, name: string, samples: Usage[]) => Series} */
  const memory = (title, name, samples) => {
    const readings = line(name, samples, "meanBytes", "peakBytes");
    return { title, ...readings, format: formatBytes, binary: true };
  };
  const samples = usagesOf(sensor, "samples");
  if (!sensor.isResidentSize) {
    const power = line(sensor.name, samples, "readWatts", "peakWatts");
    return [
      { title: "Power", ...power, format: formatWatts },
      memory("Memory", sensor.name, samples),
    ];
  }
  const byRank = usagesOf(sensor, "ranks");
  const first = profile.run.jobSize > 0 ? "the lowest rank" : "the first process";
  if (byRank.length === 0) return [memory("Resident size", sensor.isMerged ? first : "", samples)];
  return ranksOf(sensor).map((rank) => {
    const own = byRank.filter(({ number }) => number === rank);
    return memory("Resident size", `rank ${rank}`, own);
  });
}

/**
 * Occurrences have the exact times of the first marks. After them, a sample names its step only if
 * it lies wholly within it.
 * @param {Sensor[]} sensors
 * @returns {Band[]}
 */
export function stepBands(sensors) {
  const withSteps = sensors.filter(({ table }) => rowCount(`${table}-steps`) > 0);
  if (withSteps.length === 0) return [];
  const sensor = withSteps.reduce((a, b) => (b.duration > a.duration ? b : a));
  const [occurrences, { steps }] = [usagesOf(sensor, "occurrences"), profile];
  const exact = occurrences.map(({ start, end, node }) => ({ start, end, name: steps[node].name }));
  /** @param {Usage[]} usages */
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
