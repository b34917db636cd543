"""The profiles for place.test.mjs and why.test.mjs."""

import re
import shutil

from command import MS, US, begin, mark, on_device, scope, span_begin, span_end, thread
from pages import FIXTURES, HERE, MARKUP, Pages, by_hand


def requests():
    """With a ring of 60, the first 70 are overwritten. Numbers 10 and 90 are slow, 90 the most."""
    stalls = {10: 20 * MS, 90: 30 * MS}
    return [scope("request", 500 * US, scope("flush", 500 * US + stalls.get(i, 0)))
            for i in range(100)]


def needles():
    """Three calls of 100 ns in a second, a scope with two callers, and steps."""
    return [mark("load"),
            scope("main",
                  scope("hay", 300 * MS, scope("needle", 100), scope("leaf", 5 * MS)), mark("run"),
                  scope("straw", 300 * MS, scope("needle", 100), 100 * MS, scope("needle", 100),
                        scope("leaf", MS)), 294 * MS)]


def many_threads(count):
    """All are in `wait`, and their names and ids differ only at their ends."""
    tids = range(4194000, 4194000 + count)
    name = "io-worker-pool"
    return by_hand(
        [{"id": 1, "parent": 0, "name": "wait", "count": 0, "total_ns": count * MS, "open": count,
          "open_ns": count * MS}],
        threads=[{"pid": 7, "tid": tid, "name": name, "count": 1, "nodes": [
            {"id": 1, "count": 0, "open": 1, "total_ns": MS, "open_ns": MS}]} for tid in tids],
        timeline={"tracks": [{"kind": "thread", "pid": 4193998 + tid % 2, "tid": tid, "name": name,
                              "events": [[1, 0, MS, True]]} for tid in tids]})


def warnings_of_run():
    """Those kinds that only their words assign to a tab, as the command's source has them."""
    call = r'cli_draft_warn\(\s*draft, "(not_recorded|site_limit|write_failed)",((?:\s*".*")+)'
    for path in sorted((HERE.parents[2] / "src/cli/run").rglob("*.c")):
        for kind, literals in re.findall(call, path.read_text(encoding="utf-8")):
            message = re.sub(r"%[.*\dl]*[dfs]", "9", "".join(re.findall('"(.*)"', literals)))
            yield {"kind": kind, "message": message, "count": 1}


def blocked():
    """Its finding is that `store` waits. The other scope's stack waits for longer."""
    return {"frames": [{"function": name} for name in ("main", "fsync", "poll")],
            "stacks": [{"scope": number, "frames": [0, leaf], "wait_samples": ms,
                        "sampled_wait_ns": ms * MS} for number, leaf, ms in [(2, 1, 200),
                                                                             (1, 2, 300)]]}


def rounds(count):
    """Each has a step, a scope, a span and a device's call, in 1 ms."""
    return [[mark("step"), span_begin(0, "job"), on_device("gemm", 500 * US, MS), span_end(0)]
            for _ in range(count)]


class Place(Pages):
    scripts = "place.test.mjs why.test.mjs"

    def merge_timelines(self):
        """All processes start together. The first one's tracks are on top."""
        whole, untraced, full = (12, 1000), (12, 0), (40, 10)
        merges = {"untraced-runs": [whole, untraced], "untraced-ranks": [whole, untraced],
                  "mixed-runs": [whole, full], "full-ranks": [full, (30, 10)]}
        for name, runs in merges.items():
            for i, (count, size) in enumerate(runs):
                rank = {"PMI_RANK": str(i)} if name.endswith("ranks") else {}
                run = self.record(f"{i}.json", 20 * MS, rounds(count), KPROF_TRACE=str(size),
                                  **rank)
                timeline = run.get("timeline", {})
                timeline["origin_unix_us"] = 10**15
                for each in [run, *run["threads"], *timeline.get("tracks", [])]:
                    each.update({key: 7 + i for key in ("pid", "tid") if key in each})
                self.save(f"{i}.json", run)
            self.kprof("merge", "0.json", "1.json", "-o", f"{name}.json")
            self.kprof("export", f"{name}.json", "-o", f"{name}.html")

    def make(self):
        self.record("ring.json", thread("quiet", scope("once", MS)), requests(), KPROF_TRACE="60")
        self.record("rings.json", rounds(40), begin("open"), MS, KPROF_TRACE="10")
        self.merge_timelines()
        paused = self.record("paused.json", requests(), KPROF_TRACE="1000")
        track = paused["timeline"]["tracks"][0]
        track["events"] = [each for each in track["events"] if not 50 * MS <= each[1] < 80 * MS]
        self.save("paused.json", paused)
        self.record("needles.json", needles(), KPROF_TRACE="100")
        self.save("threads.json", many_threads(250))
        warnings = {"sensor": "no meter", "unmatched_end": MARKUP, "bad_option": "typo",
                    "biased_samples": "on ticks", "not_recorded": "9 allocations are not counted"}
        self.save("warned.json", {
            **self.load(FIXTURES / "version-2-stacks.json"), "occasion": "termination",
            "signal": 11, "diagnostics": [{"kind": kind, "message": message, "count": 1}
                                          for kind, message in warnings.items()]})
        self.assertIn(", crashed with signal 11 (SIGSEGV)",
                      self.kprof("report", "warned.json").stdout)
        self.save("stopped.json", by_hand(occasion="termination", signal=15))
        self.save("kernels.json", by_hand([
            {"id": 1, "parent": 0, "name": "main", "count": 1, "total_ns": MS},
            {"id": 2, "parent": 1, "name": "saxpy", "kernel": True, "count": 0, "total_ns": 0,
             "device": {"count": 1, "total_ns": US}}]))
        energy = self.load(FIXTURES / "version-2.json")
        self.save("energy.json", {
            **energy, "stacks": [], "sources": {},
            "nodes": [{**node, "kernel": False} for node in energy["nodes"]]})
        self.save("incomplete.json", by_hand(diagnostics=list(warnings_of_run())))
        self.save("blocked.json", {**self.load(FIXTURES / "version-2-blocked.json"), **blocked()})
        server = self.load(FIXTURES / "version-2-server.json")
        server["nodes"][0]["slowest"][1]["tag"] = MARKUP
        self.save("server.json", server)
        fixtures = {"wrapped": "2-wrapped", "lines": "1-lines", "heap": "1-heap",
                    "waits": "2-waits", "generator": "2-generator"}
        for name, fixture in fixtures.items():
            shutil.copy(FIXTURES / f"version-{fixture}.json", self.folder / f"{name}.json")
        self.kprof("export", "lines.json", "-o", "lines-by-calls.html", "--metric", "calls")
        self.export("ring rings paused needles threads warned stopped kernels energy incomplete",
                    "blocked server", *fixtures)
