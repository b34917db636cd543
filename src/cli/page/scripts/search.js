// The search box, which steps through the matches of the view in sight.
import { button, byId, element, onKeys } from "./dom.js";
import { counted, formatCount } from "./format.js";
import { change, matchesInSight, onChange, state } from "./state.js";

export function enterView() {
  const views = [...document.querySelectorAll("main [data-main]")];
  const view = views.find((each) => !each.closest("[hidden]"));
  if (view instanceof HTMLElement) view.focus({ preventScroll: true });
}

/** It goes after the views have started, since it counts what they have found. */
export function startSearch() {
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const tally = element("span", { id: "match-count", role: "status" });
  const steps = [
    button("↑", () => step(-1), { "aria-label": "Previous match", title: "Shift+Enter" }),
    button("↓", () => step(1), { "aria-label": "Next match", title: "Enter" }),
  ];
  const box = element("div", { class: "search", role: "search" });
  search.replaceWith(box);
  box.append(search, tally, ...steps);
  const typed = () => search.value.trim().toLowerCase();

  function showTally() {
    const found = state.query ? matchesInSight() : undefined;
    const count = found?.count() ?? 0;
    const place = found?.current() ?? -1;
    const among = `${formatCount(place + 1)} of ${formatCount(count)}`;
    const text = !found ? "" : place < 0 ? counted(count, "match", "matches") : among;
    if (text !== tally.textContent) tally.textContent = text;
    for (const each of steps) each.hidden = count === 0;
  }

  /** @param {1 | -1} by */
  function step(by) {
    const found = state.query ? matchesInSight() : undefined;
    if (!found) return enterView();
    const [count, place] = [found.count(), found.current()];
    if (count > 0) found.goTo(place < 0 && by < 0 ? count - 1 : (place + by + count) % count);
    showTally();
  }

  function follow() {
    if (typed() !== state.query) search.value = state.query;
    showTally();
  }

  search.addEventListener("input", () => change({ query: typed() }));
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) step(event.shiftKey ? -1 : 1);
  });
  const clear = () => {
    search.value = "";
    change({ query: "" });
  };
  onKeys(search, { ArrowDown: enterView, Escape: clear });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
    search.select();
  });
  // A view may move a choice of its own without telling the others.
  for (const type of ["click", "keydown"]) document.addEventListener(type, showTally);
  onChange(follow);
  follow();
}
