// How long large pages take to open. Usage: node bench.mjs PATH_OF_KPROF
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { VIEWPORT, drawn, launch } from "./browser.mjs";

const [RUNS, SCOPES, TARGET_SECONDS] = [3, 1e5, 2];
const [CALLS, SLICE_NS, SLICES, RANKS, FUNCTIONS] = [10, 2 ** 26, 32, 4, 5000];

/** Figures that look measured. Round or equal ones would make the page smaller than a real one. */
let seed = 1;
const near = (figure) => Math.round(figure * (0.9 + (seed = (seed * 48271) % 2147483647) / 1e10));

function timesOf(total) {
  const parts = [0.5, 0.7, 1, 1.3, 1.7];
  const histogram = parts.map((part) => [near((part * total) / CALLS), CALLS / parts.length]);
  const [min_ns, max_ns] = [histogram[0][0], histogram.at(-1)[0]];
  return { count: CALLS, total_ns: total, min_ns, max_ns, histogram };
}

function ranksOf(total) {
  const [min_ns, max_ns] = [0.8, 1.3].map((part) => near((part * total) / RANKS));
  return { count: RANKS, total_ns: total, min_ns, max_ns, min_rank: 0, max_rank: 2 };
}

/** Each of its calls is in a slice of its own, and the five slowest have their parts. */
function callsOf(id, { total_ns, max_ns }) {
  const count = Array.from({ length: SLICES }, (_, i) => Number((id + 3 * i) % SLICES < CALLS));
  const slowest = [1, 2, 3, 4, 5].map((call) => {
    const ns = near(max_ns / call);
    const children = [8 * id - 6, 8 * id - 5].filter((child) => child <= SCOPES);
    const inside = children.map((child) => ({ id: child, count: 1, ns: near(ns / 9) }));
    return { ns, at_ns: near(5 * call * SLICE_NS), call, tid: 4101, rank: call % RANKS, inside };
  });
  const totals = count.map((calls) => calls && near(total_ns / CALLS));
  return { slowest, history: { slice_ns: SLICE_NS, count, total_ns: totals } };
}

/** A tree with eight children to a scope, each of another name and with all that a scope can have. */
function largeNodes() {
  const [totals, nodes] = [Array(SCOPES + 1).fill(0), []];
  for (let id = SCOPES; id > 0; id--) {
    const parent = (id + 6) >> 3;
    totals[parent] += totals[id] += near(10_000 + 10 * (id % 997));
    const times = timesOf(totals[id]);
    const site = { id, parent, name: `scope_${id}`, file: `src/part_${id >> 7}.c`, line: id % 999 };
    const device = timesOf(Math.round(0.7 * totals[id]));
    const more = { device, ranks: ranksOf(totals[id]), counters: { flops: near(id) } };
    nodes.push({ ...site, ...times, ...callsOf(id, times), ...more });
  }
  return nodes.reverse();
}

/** A fifth of the scopes have a stack with samples and allocations. */
function largeStacks() {
  const frames = Array.from({ length: FUNCTIONS }, (_, i) => ({
    function: `function_${i}`,
    file: `/src/part_${i >> 4}.c`,
    line: 1 + i,
  }));
  const stacks = Array.from({ length: SCOPES / 5 }, (_, i) => {
    const samples = 1 + Math.floor(2000 / (1 + i));
    const figures = { samples, sampled_ns: 1e6 * samples, heap_calls: 3, heap_bytes: near(4096) };
    const path = [10, 50, 400, 1500, FUNCTIONS].map((count) => i % count);
    return { scope: 1 + 5 * i, frames: path, ...figures };
  });
  return { frames, stacks };
}

function timelineOf(count) {
  const tracks = [1, 2, 3, 4].map((tid) => {
    const events = Array.from({ length: count / 4 }, (_, i) => [2 + (i % 8), 1000 * i, 900]);
    return { kind: "thread", tid, name: "worker", events };
  });
  return { tracks };
}

/** The URL of the page that a command makes of these profiles. */
function pageOf(command, ...profiles) {
  const files = profiles.map((profile, place) => {
    const json = join(folder, `${place}.json`);
    writeFileSync(json, JSON.stringify({ format: "kprof", version: 2, ...profile }));
    return json;
  });
  const html = join(folder, "page.html");
  execFileSync(process.argv[2], [command, ...files, "-o", html]);
  return pathToFileURL(html).href;
}

/** The seconds from the start of loading until the page's first view and then the tab are drawn. */
async function timeTab(url, tab) {
  const page = await browser.newPage({ viewport: VIEWPORT });
  page.on("pageerror", (error) => {
    console.error(`${tab}: ${error.stack}`);
    process.exitCode = 1;
  });
  await page.goto(url);
  await drawn(page);
  if (tab)
    await page.evaluate((title) => {
      const tabs = [...document.querySelectorAll("[role=tab]")];
      tabs.find(({ firstChild }) => firstChild.textContent === title).click();
    }, tab);
  await drawn(page);
  const seconds = await page.evaluate(() => performance.now() / 1000);
  await page.close();
  return seconds;
}

/** Prints a row as tests/bench/bench.h does. */
async function measure(name, url, tab) {
  const times = [];
  for (let run = 0; run < RUNS; run++) times.push(await timeTab(url, tab));
  const seconds = times.sort((a, b) => a - b)[RUNS >> 1];
  const missed = seconds > TARGET_SECONDS;
  const figure = `${seconds.toFixed(2).padStart(7)} s   `;
  const verdict = ` at most ${String(TARGET_SECONDS).padEnd(5)} ${missed ? "MISSED" : "ok"}`;
  console.log(
    `${name.padEnd(34)} ${"loaded and drawn in Chromium".padEnd(32)} ${figure}${verdict}`,
  );
  if (missed) process.exitCode = 1;
}

if (process.argv.length !== 3) {
  console.error("usage: node bench.mjs PATH_OF_KPROF");
  process.exit(2);
}
const browser = await launch();
const folder = mkdtempSync(join(tmpdir(), "kprof-page-"));
try {
  const nodes = largeNodes();
  const large = pageOf("export", {
    wall_ns: SLICES * SLICE_NS,
    job: { ranges: [[0, RANKS - 1]] },
    nodes,
    steps: [{ id: 1, parent: 0, name: "step", ...timesOf(1e9) }],
    timeline: timelineOf(1e4),
    sensors: [
      {
        kind: "cpu",
        name: "package",
        id: "0",
        method: "power",
        duration_ns: 2e9,
        energy_j: 90,
        scopes: nodes.map(({ id, total_ns }) => ({ id, energy_j: total_ns / 2e7 })),
      },
    ],
    ...largeStacks(),
  });
  const tabs = "Scopes Callers Stacks Lines Heap Kernels Timeline Steps Ranks Energy Diagnostics";
  for (const tab of tabs.split(" ")) await measure(`${tab} of 100,000 scopes`, large, tab);
  const few = nodes
    .slice(0, 9)
    .map(({ id, parent, name, total_ns }) => ({ id, parent, name, total_ns }));
  const traced = pageOf("export", { nodes: few, timeline: timelineOf(1e6) });
  await measure("Timeline of 1,000,000 calls", traced, "Timeline");
  const [before, after] = [1, 2].map((factor) => ({
    nodes: nodes.map(({ id, parent, name, total_ns }) => ({
      id,
      parent,
      name,
      ...timesOf(factor * total_ns),
    })),
  }));
  await measure("comparison of 100,000 scopes", pageOf("diff", before, after));
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
