// How every view words a name, and where a scope lies.
import { pathOf } from "./data.js";
import { button, element } from "./dom.js";
import { shortName } from "./format.js";
import { change } from "./state.js";

/** @import { Scope } from "./data.js" */

const LETTERS = { inHeading: 64, inPath: 40 };

/**
 * The names of a path, each shortened, and without the middle of a very deep one.
 * @param {string[]} path
 * @param {number} letters For each name.
 */
export function shortPath(path, letters = LETTERS.inPath) {
  const names = [...path];
  if (names.length > 8) names.splice(3, names.length - 6, `(${names.length - 6} more)`);
  return names.map((name) => shortName(name, letters));
}

/** @param {Scope} scope */
export function pathText(scope) {
  return shortPath(pathOf(scope).map(({ name }) => name)).join(" › ");
}

/**
 * Leads to the scope in the tree.
 * @param {Scope} chosen
 * @param {string} text
 */
export function scopeLink(chosen, text) {
  return button(text, () => change({ chosen, tab: "Scopes" }), { class: "link" });
}

/**
 * Follows a scope's name in a list that does not show the tree.
 * @param {Scope | undefined} scope
 */
export function contextLabel(scope) {
  const text = scope?.parent?.parent && `in ${pathText(scope.parent)}`;
  return element("span", { class: "context" }, text);
}

/**
 * A long name is shortened, and follows in full.
 * @param {string} name
 */
export function nameHeading(name) {
  const short = shortName(name, LETTERS.inHeading);
  return [
    element("h2", {}, ...short.split(/(?<=::|<|\()/).flatMap((part) => [part, element("wbr")])),
    name.length > LETTERS.inHeading && element("p", { class: "place full-name" }, name),
  ];
}
