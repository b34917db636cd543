// The system's browsers, for the tests and the benchmark. PAGE_BROWSER=firefox-esr picks Firefox.
import { execSync } from "node:child_process";
import { chromium, firefox } from "playwright-core";

export const VIEWPORT = { width: 1280, height: 800 };

const pathOf = (program) => execSync(`command -v ${program}`, { encoding: "utf8" }).trim();

/** From 1.65 on, playwright-core sends a command of WebDriver BiDi that Firefox 153 lacks. */
function launchFirefox() {
  return firefox.launch({
    channel: "moz-firefox",
    executablePath: pathOf("firefox-esr"),
    // Without names, none of its own services can be reached.
    firefoxUserPrefs: { "network.dns.disabled": true },
  });
}

export const isFirefox = process.env.PAGE_BROWSER === "firefox-esr";

export function launch() {
  if (isFirefox) return launchFirefox();
  // The shell has the browser's engine without its windows, which take half the time of a load.
  return chromium.launch({ executablePath: pathOf("chromium-headless-shell") });
}

/** Runs in the page. Waits for a frame that neither changes the document nor asks for another. */
export async function quietFrame() {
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
}

export const drawn = (page) => page.evaluate(quietFrame);
