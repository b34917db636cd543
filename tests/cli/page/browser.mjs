// The system's Chromium, for the tests and the benchmark.
import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

export const VIEWPORT = { width: 1280, height: 800 };

/** @param {string} program */
export const pathOf = (program) => execSync(`command -v ${program}`, { encoding: "utf8" }).trim();

/** The shell has the browser's engine without its windows, which take half the time of a load. */
export function launch() {
  return chromium.launch({ executablePath: pathOf("chromium-headless-shell") });
}

/** Waits for a frame that neither changes the document nor asks for another. */
export function drawn(page) {
  return page.evaluate(async () => {
    const request = window.requestAnimationFrame;
    let isBusy = true;
    const observer = new MutationObserver(() => (isBusy = true));
    observer.observe(document, { subtree: true, childList: true, attributes: true });
    window.requestAnimationFrame = (draw) => {
      isBusy = true;
      return request(draw);
    };
    while (isBusy) {
      isBusy = false;
      await new Promise((done) => request(() => setTimeout(done)));
    }
    window.requestAnimationFrame = request;
    observer.disconnect();
  });
}
