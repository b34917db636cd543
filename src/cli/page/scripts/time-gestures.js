// The keys and the wheel that zoom and pan every time axis.
import { onKeys } from "./dom.js";

/**
 * @typedef {object} TimeAxis
 * @property {(factor: number, about?: number) => void} zoom Multiplies the time in sight.
 * @property {(views: number) => void} pan
 * @property {(event: MouseEvent) => number} timeAt
 * @property {() => number} width In pixels.
 */

/**
 * @param {HTMLElement} focusable It gets the keys.
 * @param {HTMLElement} surface It gets the wheel, which still scrolls the page if it is turned alone.
 * @param {TimeAxis} axis
 */
export function bindTimeGestures(focusable, surface, { zoom, pan, timeAt, width }) {
  onKeys(focusable, {
    w: () => zoom(1 / 2),
    s: () => zoom(2),
    a: () => pan(-1 / 4),
    d: () => pan(1 / 4),
  });
  /** @param {WheelEvent} event */
  function turn(event) {
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey) zoom(2 ** (event.deltaY / 200), timeAt(event));
    else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) pan(sideways / width());
    else return;
    event.preventDefault();
  }
  surface.addEventListener("wheel", turn, { passive: false });
}
