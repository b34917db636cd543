// Reads and uses the plot that is in sight.
import { drawn } from "./browser.mjs";
import { page, text } from "./reader.mjs";

/** The plot's place for an instant, in a plot that shows `seconds` from 0. */
async function pointAt(second, seconds) {
  const { x, y, width } = await page
    .locator(".plot:visible .grid")
    .first()
    .evaluate((axis) => axis.getBoundingClientRect().toJSON());
  return [x + (width * second) / seconds, y - 5];
}

export async function tooltipAt(second, seconds) {
  await page.mouse.move(...(await pointAt(second, seconds)));
  return text("#tooltip div");
}

export async function dragOver(from, to, seconds) {
  await page.mouse.move(...(await pointAt(from, seconds)));
  await page.mouse.down();
  await page.mouse.move(...(await pointAt(to, seconds)));
  await page.mouse.up();
  await drawn(page);
}

/** What the line of a plot's chart passes through at each instant, in ticks from 0; or null. */
export function drawnLevels(chart, instants, seconds) {
  return page
    .locator(".chart:visible")
    .nth(chart)
    .evaluate(
      (group, parts) => {
        const [zero, one] = [...group.querySelectorAll(".grid")].map((tick) => tick.getBBox());
        const levels = Array.from({ length: 41 }, (_, tenths) => tenths / 10);
        const isOnLine = (part, level) =>
          group.querySelector(".line").isPointInStroke({
            x: zero.x + part * zero.width,
            y: zero.y + level * (one.y - zero.y),
          });
        return parts.map((part) => levels.find((level) => isOnLine(part, level)) ?? null);
      },
      instants.map((second) => second / seconds),
    );
}
