// The widths, colours and words of a comparison's flame graph.
import { heatFill } from "../scripts/colours.js";
import { element } from "../scripts/dom.js";
import { shortName } from "../scripts/format.js";
import { boxFacts, comparedCell, comparedColumns, judgementOf } from "./comparison.js";
import { readComparison } from "./comparison.js";

/** @import { Box, Side } from "./comparison.js" */

/**
 * @param {{side: Side}} choice
 * @returns {import("../scripts/flame-look.js").FlameLook<Box>}
 */
export function comparisonLook(choice) {
  const [comparison, facts, columns] = [readComparison(), boxFacts(), comparedColumns()];
  /** @type {(box: Box, title: string) => string} */
  const cell = ({ path }, title) => {
    const column = columns.find((each) => each.title === title);
    return path ? comparedCell(path, column) : "";
  };
  /** @param {Box} box */
  function changeOf(box) {
    if (box.path?.arrival) return box.path.arrival > 0 ? "new" : "vanished";
    if (facts.heat[box.id] === 0) return "";
    if (box.path?.isFunction) return facts.ownChange[box.id] || "up from 0";
    const change = cell(box, comparison.isPerCall ? "per call" : "change");
    return change || (box.path ? judgementOf(box.path) : "");
  }
  return {
    weight: ({ id }) => facts[choice.side][id],
    figure: (box) => changeOf(box) + (box.path?.fails && facts.heat[box.id] ? " FAILS" : ""),
    describe(box) {
      const [old, now, change] = ["old", "new", "change"].map((title) => cell(box, title));
      const [own, perCall] = [facts.ownWidths[box.id], cell(box, "per call")];
      const amounts = [[old, now].filter(Boolean).join(" to "), change].filter(Boolean).join(", ");
      return [
        shortName(box.name),
        own && `here: ${own}`,
        own && amounts ? `from all its callers: ${amounts}` : amounts,
        perCall && `${perCall} per call`,
        box.path ? judgementOf(box.path) : "",
      ];
    },
    paint(made, { id, path }) {
      made.style.setProperty("--paint", heatFill(facts.heat[id]));
      made.classList.toggle("one-sided", Boolean(path?.arrival));
    },
    legend(zoomed) {
      if (zoomed.parent) return `Zoomed to ${shortName(zoomed.name, 60)}`;
      return `${comparison[`${choice.side}Whole`]} in all`;
    },
  };
}

/** Says what the colours and the dashes mean. */
export function comparisonKey() {
  const { isOfTimes, isPerCall } = readComparison();
  const [less, more] = isOfTimes ? ["faster", "slower"] : ["less", "more"];
  /** @type {(kind: string, ...heats: number[]) => HTMLElement} */
  const swatch = (kind, ...heats) => {
    const made = element("i", { class: kind });
    made.style.background = `linear-gradient(90deg in oklab, ${heats.map(heatFill).join(", ")})`;
    return made;
  };
  /** @type {(...children: (string | Node)[]) => HTMLElement} */
  const entry = (...children) => element("li", {}, ...children);
  const basis = isPerCall ? " per call" : "";
  return element(
    "ul",
    { id: "key", "aria-label": "Legend" },
    entry("½×", swatch("scale", -1, -0.3), less + basis),
    entry(swatch("", 0, 0), "same or noise"),
    entry(more + basis, swatch("scale", 0.3, 1), "2×"),
    entry(swatch("one-sided", 1, 1), "new"),
    entry(swatch("one-sided", -1, -1), "vanished"),
  );
}
