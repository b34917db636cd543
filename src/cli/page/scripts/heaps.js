// Each process's heap over time, from energy.c.
import { formatBytes } from "./format.js";
import { largestFirst } from "./sorting.js";
import { readColumns, readRows } from "./tables.js";

/**
 * A process whose heap is large enough to chart. `rank` is known only in a sum.
 * @typedef {Record<"id" | "pid" | "rank" | "start" | "peak" | "slice", number>} Heap
 */

/** More lines than this in one chart could not be told apart. */
export const HEAPS_AT_ONCE = 32;

/**
 * The largest heaps but for the first `skipped`, in the order of their ranks.
 * @returns {import("./plot.js").Series[]}
 */
export function heapSeries(skipped = 0) {
  const all = /** @type {Heap[]} */ (readRows("heaps")).sort(largestFirst(({ peak }) => peak));
  const heaps = all.slice(skipped, skipped + HEAPS_AT_ONCE);
  heaps.sort((a, b) => a.rank - b.rank || a.id - b.id);
  return heaps.map(({ id, pid, rank, start, slice }) => {
    /** @type {import("./tables.js").Columns<{mostBytes: number}>} */
    const { mostBytes = [] } = readColumns(`heap-${id}`);
    const readings = mostBytes.map((level, i) => ({
      start: start + i * slice,
      end: start + (i + 1) * slice,
      level,
      peak: NaN,
    }));
    const isAlone = all.filter((other) => other.rank === rank).length === 1;
    const names = [rank >= 0 && `rank ${rank}`, !isAlone && `process ${pid}`];
    const name = names.filter(Boolean).join(", ");
    return { title: "Heap", name, readings, format: formatBytes, binary: true };
  });
}
