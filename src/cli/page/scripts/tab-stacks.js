// The call stacks under their scopes: a flame graph over a tree, from the top or from the bottom.
import { CallTree } from "./call-tree.js";
import { profile } from "./data.js";
import { button, element, plainTable, toolbar } from "./dom.js";
import { Flame } from "./flame.js";
import { Focus, chosenScope } from "./focus.js";
import { formatInUnit, formatShare, shortName } from "./format.js";
import { nameHeading, pathText } from "./labels.js";
import { figureOf, figureText, supplyFigures } from "./metrics.js";
import { figureColumn, shareColumn } from "./scope-table.js";
import { fewSamplesBadges, hasStacks, readFrames } from "./stacks.js";
import { change, recall, remember, state } from "./state.js";
import { rememberedSwitch } from "./switch.js";
import { Table } from "./table.js";

/** @import { Scope } from "./data.js" */
/** @import { Metric } from "./metrics.js" */
/** @import { Changes } from "./state.js" */

const CUT_NOTE = "These stacks are too deep, or could not be unwound.";

/** @type {CallTree} Only the tree in sight is kept. */
let shownCallTree;

/** @type {import("./metrics.js").FigureReader} */
const readShownTree = (metric, field, id) => shownCallTree.figure(metric, field, id);

/**
 * @param {CallTree} tree
 * @param {Metric} metric
 * @param {number} id
 */
function branchBadges(tree, metric, id) {
  const [frames, frame] = [readFrames(), tree.linesOf(id)[0]?.frame ?? -1];
  const { isCut, isInlined } = frames.rows;
  const where = frame < 0 ? "" : `${frames.site(frame)}${isInlined[frame] ? ", inlined" : ""}`;
  return [
    ...(isCut[frame] ? [element("span", { class: "badge warning", title: CUT_NOTE }, "cut")] : []),
    ...fewSamplesBadges(tree.samples(metric, id)),
    element("span", { class: "context" }, where),
  ];
}

/**
 * @param {CallTree} tree
 * @param {Metric} lead
 * @param {Scope} item
 * @param {Focus} focus
 */
function branchDetails(tree, lead, item, focus) {
  const [frames, { scope }, lines] = [readFrames(), tree.branches[item.id], tree.linesOf(item.id)];
  const frame = lines[0]?.frame ?? -1;
  const around = frame < 0 ? scope?.parent : scope;
  const metrics = profile.metrics.filter((each) => figureOf(item, each, "total") > 0);
  const figures = metrics.map((metric) => [
    button(metric.heading, () => change({ metric }), { class: "link", title: metric.meaning }),
    figureText(item, metric, "total"),
    ...(tree.isFromTop ? [figureText(item, metric, "self")] : []),
    formatShare(figureOf(item, metric, "share")),
  ]);
  const lineRows = lines
    .filter((each) => frames.rows.line[each.frame])
    .map((each) => [
      element(
        "span",
        {},
        frames.site(each.frame),
        element("span", { class: "code" }, frames.sourceText(each.frame)),
      ),
      formatInUnit(each.amount, lead.unit),
    ]);
  return element(
    "section",
    {},
    around?.parent && element("p", { class: "path" }, `in ${pathText(around)}`),
    ...nameHeading(frame < 0 ? item.name : frames.rows.name[frame]),
    frame >= 0 && element("p", { class: "place" }, frames.path(frame)),
    frames.rows.isCut[frame] > 0 && element("p", { class: "note warning" }, CUT_NOTE),
    plainTable(["Metrics", ...(tree.isFromTop ? ["total", "self"] : ["self"]), "%"], figures),
    plainTable(["Lines", lead.label], lineRows),
    element("p", { class: "note" }, `Shares are of ${focus.wholeName}.`),
  );
}

/**
 * @param {Metric} metric
 * @param {"top" | "bottom"} from
 * @param {Focus} focus
 */
function callTreeView(metric, from, focus) {
  const tree = (shownCallTree = new CallTree(metric, from, focus));
  const { items, branches } = tree;
  if (items.length < 2) return null;
  supplyFigures(tree.name, readShownTree);
  /** @param {Scope} chosen */
  function choose(chosen) {
    const { scope } = branches[chosen.id];
    remember("stacks.row", `${tree.name}:${chosen.id}`);
    if (scope?.parent && scope !== state.chosen) focus.choose(scope);
    else update({});
  }
  /** The row that was chosen here, unless another scope has been chosen since. */
  function chosenItem() {
    const [name, id] = recall("stacks.row").split(":");
    const [own, scope] = [name === tree.name ? items[Number(id)] : null, chosenScope()];
    const ownScope = own?.parent && branches[own.id].scope;
    if (own?.parent && (!ownScope?.parent || ownScope === scope)) return own;
    const place = branches.findIndex((each, at) => at > 0 && each.scope === scope && !each.frames);
    return tree.isFromTop && place > 0 ? items[place] : heaviest;
  }
  /** @param {Changes} changes */
  function update(changes) {
    const chosen = chosenItem();
    const moved = chosen !== choice.chosen && { chosen };
    const others = { ...changes };
    delete others.chosen;
    choice.chosen = chosen;
    flame.update({ ...others, ...moved });
    table.update(others, chosen);
    if (moved) details.replaceChildren(branchDetails(tree, metric, chosen, focus));
  }
  const weight = (/** @type {Scope} */ item) => figureOf(item, metric, "weight");
  const heaviest = items[0].children.reduce((a, b) => (weight(b) > weight(a) ? b : a));
  /** @type {{metric: Metric, chosen: Scope | null}} */
  const choice = { metric, chosen: null };
  const flame = new Flame(items, choice, choose);
  const [total, self] = [figureColumn(metric, "total"), figureColumn(metric, "self")];
  const share = { ...shareColumn(metric, "share"), meaning: `Of ${focus.wholeName}` };
  /** @type {Table<Scope>} */
  const table = new Table({
    heading: from === "top" ? "function, then its callees" : "function, then its callers",
    roots: items[0].children,
    columns: () => (from === "top" ? [total, share, self] : [{ ...total, title: "self" }, share]),
    sortBy: share,
    isFolded: from === "bottom",
    badges: ({ id }) => (badges[id] ??= branchBadges(tree, metric, id)),
    choose,
  });
  /** @type {Node[][]} */
  const badges = [];
  const expand = button("Expand all", () => table.expandAll(true));
  const collapse = button("Collapse all", () => table.expandAll(false));
  const bar = toolbar("Tree", table.status, expand, collapse);
  const details = element("aside", { class: "own", "aria-label": "Details", tabindex: 0 });
  const pane = element("div", { class: "pane" }, flame.toolbar, flame.element, bar, table.element);
  return { update, parts: [pane, details] };
}

/** @type {import("./tabs.js").Tab["build"]} */
export function stacksTab(panel) {
  const focus = new Focus();
  const direction = rememberedSwitch("stacks.from", "Direction", {
    top: "from the top",
    bottom: "from the bottom",
  });
  const body = element("div", { class: "split" });
  panel.append(
    element("div", { class: "toolbar choices" }, focus.element, direction.element),
    body,
  );
  /** @type {ReturnType<typeof callTreeView>} */
  let view = null;
  /** @type {Metric | undefined} */
  let shownMetric;
  return (changes) => {
    const metric = [state.metric, ...profile.metrics].find(hasStacks) ?? state.metric;
    if ([focus.update(), direction.update(), metric !== shownMetric].includes(true)) {
      // A link in the details is about to go, and would take the keyboard's place with it.
      const hadFocus = body.contains(document.activeElement);
      shownMetric = metric;
      view = callTreeView(metric, direction.value, focus);
      const text = `No call stack in ${focus.wholeName} has any ${shortName(metric.heading)}.`;
      body.replaceChildren(...(view?.parts ?? [element("p", { class: "empty" }, text)]));
      if (hadFocus) view?.parts[1].focus();
    }
    view?.update(changes);
  };
}
