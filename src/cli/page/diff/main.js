// Starts the page of a comparison.
import { QUERY_FIELD, startAddress } from "../scripts/address.js";
import { button, byId, element, toolbar } from "../scripts/dom.js";
import { Flame } from "../scripts/flame.js";
import { counted, formatCount, withMicro } from "../scripts/format.js";
import { startTheme } from "../scripts/header.js";
import { shortPath } from "../scripts/labels.js";
import { startSearch } from "../scripts/search.js";
import { onChange } from "../scripts/state.js";
import { ComparisonChoice } from "./choice.js";
import { boxFacts, comparedLines, readBoxes, readComparison, readPaths } from "./comparison.js";
import { jointOf, namesAround, readOutcome } from "./comparison.js";
import { comparisonKey, comparisonLook } from "./look.js";
import { comparisonDetails, comparisonTable } from "./rows.js";

/** @import { Changes } from "../scripts/state.js" */

const LETTERS_IN_OUTCOME = 56;

/**
 * The sentence with its names shortened. Its tooltip is the text's own.
 * @param {import("./comparison.js").Path[]} paths
 */
function showOutcome(paths) {
  const pieces = readOutcome();
  const parts = pieces.flatMap(({ text, path: id, hasScopes }) => {
    const path = paths[id];
    if (!path) return [withMicro(text)];
    const names = shortPath(
      [...(hasScopes ? namesAround(path) : []), path.name],
      LETTERS_IN_OUTCOME,
    );
    const joint = jointOf(names);
    return names.flatMap((name, place) => {
      const lead = path.isFunction && place === names.length - 1 ? " > " : joint;
      return [place > 0 ? lead : "", element("span", {}, name)];
    });
  });
  byId("outcome").append(...parts);
  if (pieces.length > 1) byId("outcome").title = pieces.map(({ text }) => text).join("");
}

function showVerdict() {
  const [sides] = comparedLines("sides");
  document.title = `${sides} – kprof diff`;
  byId("sides").textContent = sides;
  byId("verdict").classList.toggle("fails", Boolean(readComparison().fails));
  byId("cautions").append(...comparedLines("cautions").map((line) => element("li", {}, line)));
  let heading = "";
  for (const line of comparedLines("findings")) {
    if (/^found only in the \w+:$/.test(line)) heading = line;
    else byId("one-sided").append(element("li", {}, element("b", {}, heading), ` ${line}`));
  }
}

/** @param {import("./comparison.js").Path[]} paths */
function tallyOfRows(paths) {
  const rows = paths.filter(({ row }) => row >= 0);
  /** @type {[string, (path: typeof rows[0]) => boolean][]} */
  const kinds = [
    ["changed", ({ hasChanged }) => hasChanged > 0],
    ["new", ({ arrival }) => arrival > 0],
    ["vanished", ({ arrival }) => arrival < 0],
  ];
  const parts = kinds.flatMap(([word, isOfKind], place) => {
    const count = rows.filter(isOfKind).length;
    return count > 0 || place === 0 ? [`${formatCount(count)} ${word}`] : [];
  });
  return `${counted(rows.length, "row")}: ${parts.join(", ")}`;
}

function startComparison() {
  const paths = readPaths();
  // Scopes that were merged by name overlap, and have no stacks to draw.
  const boxes = readComparison().isFlat ? [] : readBoxes(paths);
  const choice = new ComparisonChoice(paths, boxes);
  const table = comparisonTable(paths, (path) => act(() => choice.choosePath(path)));
  // The table has introduced the names that those in the outcome must differ from.
  showOutcome(paths);
  /** @param {import("./comparison.js").Box} box */
  const chooseBox = (box) => act(() => choice.chooseBox(box));
  const { old, new: now } = boxFacts();
  const flame =
    boxes.length > 1 && old[0] + now[0] > 0
      ? new Flame(boxes, choice, chooseBox, comparisonLook(choice))
      : null;
  const switches = /** @type {const} */ (["old", "new"]).map((side) =>
    button(side, () => act(() => choice.chooseSide(side)), { title: `Widths of the ${side} side` }),
  );
  let [drawnSide, drawnBox] = [choice.side, choice.chosen];

  /** @param {Changes} changes */
  function show(changes) {
    // The graph hears of another side as it would of another metric.
    const news = {
      ...(choice.side !== drawnSide && { metric: choice.side }),
      ...(choice.chosen !== drawnBox && { chosen: choice.chosen }),
    };
    [drawnSide, drawnBox] = [choice.side, choice.chosen];
    flame?.update(/** @type {Changes} */ ({ ...changes, ...news }));
    table.update(changes, choice.path);
    for (const each of switches) each.ariaPressed = String(each.textContent === choice.side);
    byId("details").replaceChildren(...comparisonDetails(choice));
  }

  /** @param {() => void} choose */
  function act(choose) {
    choose();
    show({});
  }

  if (flame) {
    const sides = element("div", { class: "switch", role: "group", "aria-label": "Widths" });
    sides.append(...switches);
    flame.toolbar.querySelector("h2")?.after(sides);
    byId("graph").prepend(flame.toolbar, flame.element, comparisonKey());
  }
  byId("graph").classList.toggle("bare", !flame);
  const tally = element("span", { id: "tally" }, tallyOfRows(paths));
  byId("comparison").append(toolbar("Table", tally, table.status), table.element);
  onChange((changes) => {
    if (changes.recalled) choice.recall();
    show(changes);
  });
}

showVerdict();
startTheme();
startComparison();
startAddress([QUERY_FIELD]);
startSearch();
