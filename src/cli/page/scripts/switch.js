// A choice between a few forms of a view, which the URL keeps.
import { button, element } from "./dom.js";
import { change, recall, remember } from "./state.js";

/**
 * A press makes the tab update itself.
 * @template {string} Value
 * @param {string} key
 * @param {string} label
 * @param {Record<Value, string>} texts The first is the default.
 */
export function rememberedSwitch(key, label, texts) {
  const values = /** @type {Value[]} */ (Object.keys(texts));
  const buttons = values.map((value, place) =>
    button(texts[value], () => {
      remember(key, place > 0 ? value : "");
      change({});
    }),
  );
  return {
    element: element("div", { class: "switch", role: "group", "aria-label": label }, ...buttons),
    value: values[0],
    /** True if the value has changed. */
    update() {
      const before = this.value;
      this.value = values.find((value) => value === recall(key)) ?? values[0];
      buttons.forEach((each, place) => (each.ariaPressed = String(values[place] === this.value)));
      return this.value !== before;
    },
  };
}
