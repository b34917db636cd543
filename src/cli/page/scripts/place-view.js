// The Lines tab, and most of the Heap tab: a table by line or by scope, beside the annotated source.
import { columnOf, countColumn } from "./columns.js";
import { profile } from "./data.js";
import { button, element, factList, footnote, plainTable, present, sideBySide } from "./dom.js";
import { Focus, chosenScope, narrowTo } from "./focus.js";
import { formatBytes, formatInUnit, formatShare, shortName } from "./format.js";
import { contextLabel, nameHeading, pathText } from "./labels.js";
import { Listing } from "./listing.js";
import { amountAt, placeOfAll, placesByCaller, placesByLine, placesByScope } from "./places.js";
import { largestFirst } from "./sorting.js";
import { fewSamplesBadges, fewSamplesRule, headlineOf, ownAmountsOf } from "./stacks.js";
import { readExcerpts, readFrames, stacksWithin, sumOver } from "./stacks.js";
import { recall, remember, state } from "./state.js";
import { rememberedSwitch } from "./switch.js";
import { Table } from "./table.js";

/** @import { Metric } from "./metrics.js" */
/** @import { Place } from "./places.js" */
/** @import { PlaceColumn } from "./listing.js" */

/** @type {(metric: Metric) => (place: Place | undefined) => number} */
const amountReader = (metric) => (place) => (place ? amountAt(place, metric) : NaN);

/**
 * @param {Metric} metric
 * @param {Place} whole
 * @returns {PlaceColumn}
 */
function amountColumn(metric, whole) {
  const read = amountReader(metric);
  const title = metric.label.replace(/^heap-/, "");
  const column =
    metric.unit === "count"
      ? countColumn(title, read, [whole, undefined])
      : columnOf(title, read, (each) => formatInUnit(each, metric.unit));
  // The heading needs room for the arrow that shows the sorting.
  return {
    ...column,
    meaning: metric.heading,
    width: Math.max(column.width ?? 80, 24 + 7 * title.length),
  };
}

/**
 * A line that has figures says that none of its bytes are live, where a blank could mean unknown.
 * @param {PlaceColumn} column Of bytes.
 * @returns {PlaceColumn}
 */
function withZero(column) {
  return { ...column, text: (line) => column.text(line) || (line ? formatBytes(0) : "") };
}

/**
 * In which scopes a place ran, and which lines called it.
 * @param {Place} place
 * @param {Metric} metric
 */
function placeDetails(place, metric) {
  const [read, frames] = [amountReader(metric), readFrames()];
  /** @type {<Each extends Place>(heading: string, parts: Each[], label: (part: Each) => Node | string) => HTMLElement | null} */
  const origins = (heading, parts, label) => {
    const known = parts.filter((part) => read(part) > 0).sort(largestFirst(read));
    const rows = known.map((part) => () => [
      label(part),
      formatInUnit(read(part), metric.unit),
      formatShare(read(part) / read(place)),
    ]);
    return plainTable([heading, metric.label, "% of row"], rows);
  };
  const scopes = profile.scopes.length > 1 ? placesByScope(place.stacks) : [];
  return [
    ...nameHeading(place.name),
    place.frame >= 0 && element("p", { class: "place" }, frames.path(place.frame)),
    sideBySide(
      origins("In scopes", scopes, ({ scope, name }) =>
        scope.parent ? button(pathText(scope), () => narrowTo(scope), { class: "link" }) : name,
      ),
      origins("Called from", placesByCaller(place.stacks), ({ name }) => shortName(name, 80)),
    ),
  ];
}

/**
 * A line's source text, or where a scope lies.
 * @param {Place} place
 */
function contextOf({ frame, scope }) {
  if (frame >= 0) return element("span", { class: "context code" }, readFrames().sourceText(frame));
  return contextLabel(scope);
}

/**
 * @param {Place} whole
 * @param {Metric[]} metrics The first sorts the rows, and colours the source.
 * @param {boolean} isByScope
 * @param {Focus} focus
 */
function placeView(whole, metrics, isByScope, focus) {
  const [read, frames, key] = [amountReader(metrics[0]), readFrames(), state.tab.toLowerCase()];
  const { samples } = ownAmountsOf(metrics[0]);
  /** @param {Place | undefined} place */
  const badges = (place) => fewSamplesBadges(place ? sumOver(place.stacks, samples) : 0);
  /** @type {(list: Place[]) => Place} */
  const heaviest = (list) => list.reduce((a, b) => (read(b) > (read(a) || 0) ? b : a));
  const lines = placesByLine(whole.stacks);
  const roots = isByScope ? placesByScope(whole.stacks) : lines;
  if (isByScope) for (const scope of roots) scope.children = placesByLine(scope.stacks, scope);
  const [lead, ...others] = metrics.map((metric) => amountColumn(metric, whole));
  /** @type {PlaceColumn} */
  const share = {
    title: "%",
    meaning: `Of ${focus.wholeName}`,
    value: read,
    text: (place) => formatShare(read(place) / read(whole)),
    bar: (place) => read(place) / read(whole),
    width: 56,
  };
  const mark = { ...share, title: "", text: (/** @type {Place=} */ line) => badges(line)[0] ?? "" };
  const sizes = others.filter((_, place) => metrics[place + 1].unit === "bytes").map(withZero);
  const [hottest, first] = [read(heaviest(lines)), heaviest(roots)];
  const listing = lines.some(({ frame }) => readExcerpts().has(frames.rows.file[frame]))
    ? new Listing(whole.stacks, [lead, share, ...sizes, mark], (line) => read(line) / hottest)
    : null;
  /** @type {Table<Place>} */
  const table = new Table({
    heading: isByScope ? "innermost scope" : "line",
    roots,
    columns: () => /** @type {import("./columns.js").Column<Place>[]} */ ([lead, share, ...others]),
    sortBy: lead,
    isFolded: true,
    badges: (place) => [...badges(place), contextOf(place)],
    choose(place) {
      remember(`${key}.row`, place.key);
      if (place.scope?.parent && place.scope !== state.chosen) focus.choose(place.scope);
      else update({});
    },
  });
  const details = element("aside", { class: "own below", "aria-label": "Details", tabindex: 0 });
  /** The row that was chosen here, unless another scope has been chosen since. */
  function chosenPlace() {
    const [wanted, scope] = [recall(`${key}.row`), chosenScope()];
    const outer = roots.find((each) => each.key === (isByScope ? wanted.split("f")[0] : wanted));
    const own = outer?.children?.find((each) => each.key === wanted) ?? outer;
    if (own && (!own.scope?.parent || own.scope === scope)) return own;
    return (scope.parent && roots.find((each) => each.scope === scope)) || first;
  }
  /** @type {Place | undefined} */
  let shown;
  /** @param {import("./state.js").Changes} changes */
  function update(changes) {
    const place = chosenPlace();
    table.update(changes, place);
    if (place === shown) return;
    shown = place;
    details.replaceChildren(...present(placeDetails(place, metrics[0])));
    listing?.show(place.children ? heaviest(place.children) : place);
  }
  const pane = element("div", { class: "pane" }, table.element, details);
  const split = element("div", { class: "split" }, pane, listing?.element);
  const isMarked = (isByScope ? roots : lines).some((place) => badges(place).length > 0);
  const parts = isMarked ? [split, footnote(`? ${fewSamplesRule().text}`)] : [split];
  return { update, parts, details, status: table.status };
}

/**
 * It goes by the chosen metric if that is one of `metrics`, and else by the first.
 * @param {HTMLElement} panel
 * @param {Metric[]} metrics
 * @param {import("./dom.js").Child} chart Goes above the table.
 * @returns {ReturnType<import("./tabs.js").Tab["build"]>}
 */
export function showPlaces(panel, metrics, chart = null) {
  const focus = new Focus();
  const grouping = rememberedSwitch(`${state.tab.toLowerCase()}.by`, "Rows", {
    line: "by line",
    scope: "by scope",
  });
  grouping.element.hidden = profile.scopes.length < 2;
  const totals = element("div", { class: "totals", role: "group", "aria-label": "In all" });
  const [status, body] = [element("span"), element("div", { class: "places" })];
  const bar = element(
    "div",
    { class: "toolbar choices" },
    focus.element,
    grouping.element,
    status,
    totals,
  );
  panel.append(...present([chart && element("div", { class: "overview" }, chart), bar, body]));
  /** @type {ReturnType<typeof placeView> | null} */
  let view = null;
  /** @type {Metric | undefined} */
  let shownLead;

  /** @param {Metric} lead */
  function rebuild(lead) {
    const amounts = metrics.map((metric) => ownAmountsOf(metric).amount);
    const stacks = stacksWithin(focus.holds).filter((stack) => amounts.some((own) => own[stack]));
    const whole = placeOfAll(stacks);
    /** @param {Metric} metric */
    const total = (metric) => (focus.scope.parent ? amountAt(whole, metric) : headlineOf(metric));
    totals.replaceChildren(
      factList(metrics.map((each) => [each.heading, formatInUnit(total(each) || 0, each.unit)])),
    );
    const sizes = metrics.filter(({ unit }) => unit === "bytes");
    const ordered = [...new Set([lead, ...sizes, ...metrics])];
    view = stacks.length > 0 ? placeView(whole, ordered, grouping.value === "scope", focus) : null;
    const text = `No line in ${focus.wholeName} has any ${lead.heading}.`;
    // A link in the details is about to go, and would take the keyboard's place with it.
    const hadFocus = body.contains(document.activeElement);
    body.replaceChildren(...(view?.parts ?? [element("p", { class: "empty" }, text)]));
    status.replaceChildren(view?.status ?? "");
    if (hadFocus) view?.details.focus();
    shownLead = lead;
  }

  return (changes) => {
    const lead = metrics.includes(state.metric) ? state.metric : metrics[0];
    if ([focus.update(), grouping.update(), lead !== shownLead].includes(true)) rebuild(lead);
    view?.update(changes);
  };
}
