// Starts the page.
import { addressFields } from "./scripts/address-fields.js";
import { startAddress } from "./scripts/address.js";
import { followChosenCall } from "./scripts/calls.js";
import { profile } from "./scripts/data.js";
import { startDetails } from "./scripts/details.js";
import { startFindings } from "./scripts/findings.js";
import { startHeader } from "./scripts/header.js";
import { tabsOfScope } from "./scripts/links.js";
import { openingState } from "./scripts/opening.js";
import { showPlaces } from "./scripts/place-view.js";
import { hasSpreads } from "./scripts/ranks.js";
import { startSearch } from "./scripts/search.js";
import { hasStacks, stackMetrics } from "./scripts/stacks.js";
import { change, opening, state } from "./scripts/state.js";
import { callersTab } from "./scripts/tab-callers.js";
import { diagnosticsTab } from "./scripts/tab-diagnostics.js";
import { energyTab } from "./scripts/tab-energy.js";
import { heapTab } from "./scripts/tab-heap.js";
import { kernelsTab } from "./scripts/tab-kernels.js";
import { ranksTab } from "./scripts/tab-ranks.js";
import { scopesTab } from "./scripts/tab-scopes.js";
import { stacksTab } from "./scripts/tab-stacks.js";
import { stepsTab } from "./scripts/tab-steps.js";
import { timelineTab } from "./scripts/tab-timeline.js";
import { rowCount } from "./scripts/tables.js";
import { startTabs } from "./scripts/tabs.js";

const { metrics, steps } = profile;
const [hasLines, hasHeap] = [true, false].map((sampled) => stackMetrics(sampled).some(hasStacks));

/** @param {HTMLElement} panel */
const linesTab = (panel) => showPlaces(panel, stackMetrics(true));

/** @type {import("./scripts/warnings.js").Subject[]} */
const OF_SCOPES = ["scopes", "device"];
/** @type {import("./scripts/data.js").Tree[]} */
const BY_NAME = ["scopes", "names"];

/** @type {import("./scripts/tabs.js").Tab[]} */
const TABS = [
  { title: "Scopes", build: scopesTab, subjects: OF_SCOPES },
  {
    title: "Callers",
    build: callersTab,
    details: "if wide",
    absent: !rowCount("edges"),
    trees: BY_NAME,
    subjects: OF_SCOPES,
  },
  {
    title: "Stacks",
    build: stacksTab,
    details: "hidden",
    absent: !metrics.some(hasStacks),
    subjects: ["samples", "heap"],
  },
  { title: "Lines", build: linesTab, details: "hidden", absent: !hasLines, subjects: ["samples"] },
  { title: "Heap", build: heapTab, details: "hidden", absent: !hasHeap, subjects: ["heap"] },
  {
    title: "Kernels",
    build: kernelsTab,
    details: "below",
    absent: !rowCount("kernels"),
    trees: BY_NAME,
    subjects: OF_SCOPES,
  },
  {
    title: "Timeline",
    build: timelineTab,
    absent: !rowCount("tracks"),
    trees: ["scopes", "steps"],
    subjects: OF_SCOPES,
  },
  {
    title: "Steps",
    build: stepsTab,
    details: "below",
    absent: steps.length < 2,
    trees: ["steps"],
    subjects: OF_SCOPES,
  },
  {
    title: "Ranks",
    build: ranksTab,
    details: "hidden",
    absent: !metrics.some(hasSpreads),
    subjects: OF_SCOPES,
  },
  {
    title: "Energy",
    build: energyTab,
    details: "hidden",
    absent: !rowCount("sensors"),
    subjects: ["sensors"],
  },
  {
    title: "Diagnostics",
    build: diagnosticsTab,
    details: "hidden",
    badge: rowCount("warnings"),
    trees: ["scopes", "steps", "names"],
  },
];

const presentTabs = TABS.filter(({ absent }) => !absent);
const tabTitles = presentTabs.map(({ title }) => title);
tabsOfScope.push(...tabTitles.filter((title) => ["Callers", "Stacks", "Ranks"].includes(title)));
change(openingState(tabTitles));
opening.chosen = state.chosen;
startAddress(addressFields(presentTabs));
startHeader();
startFindings();
startTabs(presentTabs);
startDetails();
followChosenCall();
startSearch();
