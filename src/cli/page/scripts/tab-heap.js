// The `heap` view: each process's heap over time, and the allocations by calling line and by scope.
import { profile } from "./data.js";
import { element, present } from "./dom.js";
import { HEAPS_AT_ONCE, heapSeries } from "./heaps.js";
import { showPlaces } from "./place-view.js";
import { plot } from "./plot.js";
import { stackMetrics } from "./stacks.js";
import { recall, remember } from "./state.js";
import { stepBands } from "./step-bands.js";
import { rowCount } from "./tables.js";

/** @param {number} skipped */
function heapPlot(skipped) {
  const legend = [
    "A line is the largest size of a process's whole heap in each slice of time.",
    profile.run.jobSize > 0 &&
      "The table sums the ranks, since the profile keeps no allocations by rank.",
  ];
  return plot({
    charts: heapSeries(skipped),
    bands: stepBands(),
    legend: present(legend).join(" "),
  });
}

/** @type {import("./tabs.js").Tab["build"]} */
export function heapTab(panel) {
  const count = rowCount("heaps");
  const choice = element("select", { "aria-label": "Processes" });
  for (let first = 0; first < count; first += HEAPS_AT_ONCE) {
    const text = `${first + 1} to ${Math.min(count, first + HEAPS_AT_ONCE)} of ${count} heaps, by peak`;
    choice.append(element("option", {}, text));
  }
  const frame = element("div");
  const draw = () => {
    const wanted = Number(recall("heap.part"));
    choice.selectedIndex = choice.options[wanted] ? wanted : 0;
    frame.replaceChildren(heapPlot(choice.selectedIndex * HEAPS_AT_ONCE) ?? "");
  };
  choice.addEventListener("change", () => {
    remember("heap.part", choice.selectedIndex > 0 ? String(choice.selectedIndex) : "");
    draw();
  });
  if (count > 0) draw();
  const chart = count > 0 && element("div", {}, count > HEAPS_AT_ONCE && choice, frame);
  const update = showPlaces(panel, stackMetrics(false), chart);
  return (changes) => {
    if (changes.recalled && count > HEAPS_AT_ONCE) draw();
    update(changes);
  };
}
