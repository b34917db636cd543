// The tabs. A view is built when it is first shown, and hears of changes only while it shows.
import { nameRowOf, profile } from "./data.js";
import { placesOf } from "./details.js";
import { button, byId, element, onKeys } from "./dom.js";
import { change, lastChosen, onChange, state } from "./state.js";
import { warningStrip } from "./warnings.js";

/** @import { Scope } from "./data.js" */
/** @import { Changes } from "./state.js" */

/**
 * @typedef {object} Tab
 * @property {string} title
 * @property {(panel: HTMLElement) => (changes: Changes) => void} build Fills the panel, and gives
 *   the function that brings it up to date.
 * @property {boolean} [absent] The profile has nothing for it.
 * @property {"beside" | "if wide" | "below" | "hidden"} [details] Where the details go; beside it
 *   if not given.
 * @property {number} [badge]
 * @property {Scope["tree"][]} [trees] Those in which it can show a choice; the scopes if not given.
 * @property {import("./warnings.js").Subject[]} [subjects] It shows the warnings about these.
 */

/**
 * The choice, if the tab can show it, or else what stands for it there. So a scope that was left
 * for a step or a name is chosen again on the way back.
 * @param {Tab} tab
 */
function choiceFor({ trees = ["scopes"] }) {
  const { chosen } = state;
  if (chosen && trees.includes(chosen.tree)) return chosen;
  if (trees[0] === "steps") return lastChosen.steps ?? profile.steps[1];
  if (chosen?.tree === "names" && chosen !== nameRowOf(lastChosen.scopes ?? null))
    return placesOf(chosen)[0] ?? null;
  return lastChosen.scopes ?? null;
}

/** @param {Tab[]} table Those that the profile has. */
export function startTabs(table) {
  const tabs = table.map(addTab);

  /**
   * @param {Tab} tab
   * @param {number} place
   */
  function addTab(tab, place) {
    const [id, panelId] = [`tab-${place}`, `panel-${place}`];
    const panel = element("div", { id: panelId, role: "tabpanel", "aria-labelledby": id });
    const view = element("div", { class: "view" });
    panel.append(view);
    const handle = button(tab.title, () => show(place), {
      id,
      role: "tab",
      "aria-controls": panelId,
    });
    if (tab.badge) handle.append(element("span", { class: "badge warning" }, String(tab.badge)));
    onKeys(handle, {
      ArrowLeft: () => show((place + tabs.length - 1) % tabs.length).focus(),
      ArrowRight: () => show((place + 1) % tabs.length).focus(),
      Home: () => show(0).focus(),
      End: () => show(tabs.length - 1).focus(),
    });
    byId("tabs").append(handle);
    byId("panels").append(panel);
    const update = /** @type {ReturnType<Tab["build"]> | null} */ (null);
    return { ...tab, handle, panel, view, update, unheard: /** @type {Changes} */ ({}) };
  }

  function catchUp() {
    const tab = tabs.find(({ title }) => title === state.tab) ?? tabs[0];
    const chosen = choiceFor(tab);
    if (chosen !== state.chosen) return change({ chosen });
    for (const each of tabs) {
      each.panel.hidden = each !== tab;
      each.handle.ariaSelected = String(each === tab);
      each.handle.tabIndex = each === tab ? 0 : -1;
    }
    document.body.dataset.details = tab.details ?? "beside";
    const changes = tab.unheard;
    tab.unheard = {};
    if (!tab.update) {
      tab.panel.prepend(warningStrip(tab, tabs));
      tab.update = tab.build(tab.view);
    }
    tab.update(changes);
  }

  /** @param {number} place */
  function show(place) {
    change({ tab: tabs[place].title });
    return tabs[place].handle;
  }

  onChange((changes) => {
    for (const tab of tabs) Object.assign(tab.unheard, changes);
    catchUp();
  });
  catchUp();
}
