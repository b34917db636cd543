// Runs scripts in one browser, each among its own pages. Usage: node run.mjs FOLDER/SCRIPT...
import { basename, dirname, resolve } from "node:path";
import { browser, testsDone } from "./reader.mjs";

try {
  for (const path of process.argv.slice(2).map((each) => resolve(each))) {
    process.chdir(dirname(path));
    await import(`./${basename(path)}`);
    await testsDone();
  }
} finally {
  await browser.close();
}
