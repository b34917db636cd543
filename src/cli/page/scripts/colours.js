// A name has one hue in every view, and a figure has a heat. The theme gives the lightness.
import { profile } from "./data.js";
import { element } from "./dom.js";

const HUES = [250, 190, 75, 300, 150, 35, 220, 110, 345, 275];

/** @type {Map<string, number>} */
const hues = new Map();

/**
 * Hues are dealt in the tree's order, so that neighbours differ; in a large tree, as they are drawn.
 * @param {string} name
 */
export function hueOf(name) {
  /** @param {{name: string}} named */
  const deal = (named) => {
    if (!hues.has(named.name)) hues.set(named.name, HUES[hues.size % HUES.length]);
  };
  if (hues.size === 0) profile.scopes.slice(1, 1000).forEach(deal);
  deal({ name });
  return hues.get(name);
}

/**
 * Grey at 0, red at 1 and blue at -1. The theme's text can be read on each.
 * @param {number} heat
 */
export function heatFill(heat) {
  const part = Math.round(100 * Math.min(1, Math.abs(heat)));
  return `color-mix(in oklab, var(--${heat < 0 ? "coldest" : "hottest"}) ${part}%, var(--neutral))`;
}

/**
 * @param {string} title
 * @param {string} low What the lowest heat stands for.
 * @param {string} high What a heat of 1 stands for.
 * @param {0 | -1} lowest
 */
export function heatLegend(title, low, high, lowest = 0) {
  const scale = element("i");
  const stops = [lowest, (lowest + 1) / 2, 1].map(heatFill);
  scale.style.background = `linear-gradient(90deg in oklab, ${stops.join(", ")})`;
  return element("span", { class: "heat" }, element("b", { title }, title), low, scale, high);
}

/** The theme's colours, for a canvas. */
export function readTheme() {
  const style = getComputedStyle(document.body);
  const read = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
  const tone = read("tone");
  return {
    font: `12px ${style.fontFamily}`,
    text: read("text"),
    faint: read("faint"),
    line: read("line"),
    surface: read("surface"),
    fill: (/** @type {string} */ name) => `oklch(${tone} ${hueOf(name)})`,
  };
}
