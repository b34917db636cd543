// Reads the sensors that energy.c writes.
import { profile } from "./data.js";
import { formatBytes, formatWatts } from "./format.js";
import { readRows } from "./tables.js";

/** @import { Series } from "./plot.js" */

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
  const first = `one ${profile.run.jobSize > 0 ? "rank" : "process"} at a time`;
  if (byRank.length === 0) return [memory("Resident size", sensor.isMerged ? first : "", samples)];
  return ranksOf(sensor).map((rank) => {
    const own = byRank.filter(({ number }) => number === rank);
    return memory("Resident size", `rank ${rank}`, own);
  });
}
