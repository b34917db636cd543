// The flame graph over the tree.
import { profile } from "./data.js";
import { button, element, toolbar } from "./dom.js";
import { Flame } from "./flame.js";
import { scopeTable, treeColumns } from "./scope-table.js";
import { change, state } from "./state.js";

/** @type {import("./tabs.js").Tab["build"]} */
export function scopesTab(panel) {
  if (profile.scopes.length === 1) {
    panel.append(element("p", { class: "empty" }, "No scopes were recorded."));
    return () => {};
  }
  // Scopes that were merged by name overlap, and have no stacks to draw.
  const flame = profile.run.isFlat
    ? null
    : new Flame(profile.scopes, state, (chosen) => change({ chosen }));
  const table = scopeTable("scope", profile.scopes[0].children, {
    columns: () => treeColumns(),
    sortBy: { title: "%" },
  });
  if (flame) panel.append(flame.toolbar, flame.element);
  const expand = button("Expand all", () => table.expandAll(true));
  const collapse = button("Collapse all", () => table.expandAll(false));
  panel.append(toolbar("Tree", table.status, expand, collapse), table.element);
  return (changes) => {
    flame?.update(changes);
    table.update(changes, state.chosen);
  };
}
