// The heading, the choices of metric and colour, and the theme.
import { profile } from "./data.js";
import { byId, element } from "./dom.js";
import { counted, shortName, withMicro } from "./format.js";
import { hasStacks } from "./stacks.js";
import { change, onChange, state } from "./state.js";
import { readRows } from "./tables.js";

/**
 * How the run went, from page.c. `start` and `end` are in ns, and `signal` is NaN without one.
 * @typedef {Record<"start" | "end" | "signal" | "hasCrashed" | "isMetricGiven", number>} Course
 */

export function readCourse() {
  return /** @type {Course[]} */ (readRows("course"))[0];
}

/** @param {"metric" | "colour"} key Of the state, and the id of its list. */
function startMetricList(key) {
  const choice = /** @type {HTMLSelectElement} */ (byId(key));
  const counters = element("optgroup", { label: "Counters" });
  for (const { id, heading, meaning, isCounter } of profile.metrics) {
    const option = element("option", { value: id, title: meaning }, shortName(heading));
    (isCounter ? counters : choice).append(option);
  }
  const [{ count }] = /** @type {{count: number}[]} */ (readRows("counters-left-out"));
  const more = `${counted(count, "more counter")}: export with --metric NAME`;
  if (count > 0) counters.append(element("option", { disabled: "" }, more));
  if (counters.firstChild) choice.append(counters);
  choice.addEventListener("change", () =>
    change({ [key]: profile.metrics[+choice.value] ?? null }),
  );
  const follow = () => (choice.value = String(state[key]?.id ?? -1));
  onChange(follow);
  follow();
}

export function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  /** @param {boolean} dark */
  function choose(dark) {
    document.documentElement.classList.toggle("dark", dark);
    byId("theme").ariaPressed = String(dark);
    change({ dark });
  }
  choose(system.matches);
  system.addEventListener("change", () => choose(system.matches));
  byId("theme").addEventListener("click", () => choose(!state.dark));
}

export function startHeader() {
  const name = profile.run.program.replace(/.*\/(?=.)/, "");
  document.title = `${name} – kprof`;
  byId("program").textContent = name;
  const summary = counted(profile.scopes.length - 1, "scope") + withMicro(profile.run.summary);
  // How a run ended comes last.
  const cut = readCourse().hasCrashed ? summary.lastIndexOf(", ") + 2 : summary.length;
  byId("summary").append(summary.slice(0, cut), element("strong", {}, summary.slice(cut)));
  startMetricList("metric");
  startMetricList("colour");
  const isEmpty = profile.scopes.length === 1 && !profile.metrics.some(hasStacks);
  byId("by").hidden = isEmpty;
  byId("colour-by").hidden = isEmpty || Boolean(profile.run.isFlat);
  startTheme();
}
