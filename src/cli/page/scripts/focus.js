// The scope to which the Stacks, Lines, Heap, Ranks and Energy tabs are narrowed. It is the chosen
// one, unless that was chosen in one of those tabs, whose rows must not vanish under the reader.
import { profile } from "./data.js";
import { button, element } from "./dom.js";
import { shortName } from "./format.js";
import { pathText } from "./labels.js";
import { change, opening, recall, remember, state } from "./state.js";

/** @import { Scope } from "./data.js" */

/** It holds "narrowed-chosen", as ids, and lapses once another scope is chosen. */
const FOCUS_KEY = "only.scope";

/** The root if no scope is. */
export function chosenScope() {
  return state.chosen?.tree === "scopes" ? state.chosen : profile.scopes[0];
}

/** Whether the reader has yet to choose a scope in place of the one that the page opened on. */
export function isUnchosen() {
  return state.chosen === opening.chosen && !recall(FOCUS_KEY);
}

function focusedScope() {
  const [narrowed, chosen] = recall(FOCUS_KEY).split("-").map(Number);
  if (chosen === chosenScope().id && profile.scopes[narrowed]) return profile.scopes[narrowed];
  return state.chosen === opening.chosen ? profile.scopes[0] : chosenScope();
}

/**
 * Chooses a scope, and shows it alone.
 * @param {Scope} chosen
 */
export function narrowTo(chosen) {
  remember(FOCUS_KEY, `${chosen.id}-${chosen.id}`);
  change({ chosen });
}

export class Focus {
  /** The root stands for all. */
  scope = profile.scopes[0];
  /** By id, whether a scope is that one or lies under it. */
  holds = new Uint8Array();
  #buttons = [() => profile.scopes[0], () => this.scope, chosenScope].map((scopeOf) =>
    button("All scopes", () => this.#narrow(scopeOf())),
  );
  /** A switch between all, the narrowed scope and the chosen one. */
  element = element(
    "div",
    { class: "switch focus", role: "group", "aria-label": "Scope" },
    ...this.#buttons,
  );

  /** True if it has moved, as it has the first time. */
  update() {
    const [scope, chosen] = [focusedScope(), chosenScope()];
    // A link has led here, and its scope may be the one that a reload would take for unchosen.
    if (!opening.chosen && scope.parent) remember(FOCUS_KEY, `${scope.id}-${chosen.id}`);
    const [all, ...others] = this.#buttons;
    all.ariaPressed = String(!scope.parent);
    [scope, chosen].forEach((each, place) => {
      others[place].hidden = !each.parent || (place > 0 && each === scope);
      others[place].textContent = `Only ${shortName(each.name, 28)}`;
      others[place].title = `${pathText(each)}, with the scopes under it`;
      others[place].ariaPressed = String(place === 0);
    });
    this.element.hidden = profile.scopes.length < 2;
    if (scope === this.scope && this.holds.length > 0) return false;
    this.scope = scope;
    const holds = (this.holds = new Uint8Array(profile.scopes.length));
    holds[scope.id] = 1;
    for (const { id, parent } of profile.scopes) if (parent && holds[parent.id]) holds[id] = 1;
    return true;
  }

  /**
   * Chooses a scope for the whole page, and leaves this view as wide as it is.
   * @param {Scope} chosen
   */
  choose(chosen) {
    remember(FOCUS_KEY, `${this.scope.id}-${chosen.id}`);
    change({ chosen });
  }

  /** What a share is of, as it reads after "of". */
  get wholeName() {
    return this.scope.parent ? shortName(this.scope.name, 60) : "the whole run";
  }

  /** @param {Scope} scope */
  #narrow(scope) {
    remember(FOCUS_KEY, `${scope.id}-${chosenScope().id}`);
    change({});
    this.#buttons[scope.parent ? 1 : 0].focus();
  }
}
