"""The profiles for stacks.test.mjs."""

from command import MS, SECOND, US, scope
from pages import MARKUP, MIB, Pages, by_hand


def sampled_and_allocating():
    """As `kprof run --lines --heap` leaves it, merged from two processes."""
    def site(scope_id, line, file="/src/a.c", function="f", samples=0, **figures):
        return {"scope": scope_id, "file": file, "line": line, "function": function,
                "samples": samples, "cpu_ns": samples * 4 * MS, **figures}

    return by_hand(
        [{"id": 1, "parent": 0, "name": "main", "count": 1, "total_ns": SECOND},
         {"id": 2, "parent": 1, "name": MARKUP, "count": 1, "total_ns": 500 * MS}],
        sources={
            "sites": [site(2, 10, samples=100), site(1, 10, samples=40),
                      site(1, 30, function=MARKUP, samples=2), site(1, 7, "/gone/b.c", samples=28),
                      site(2, 11, allocations=123456789012, bytes=3 * MIB, peak_bytes=2 * MIB),
                      site(1, 11, allocations=1, bytes=MIB, peak_bytes=MIB, live_bytes=MIB),
                      {"scope": 0, "module": "/lib/libz.so", "samples": 30, "cpu_ns": 120 * MS,
                       "allocations": 9, "bytes": 90, "live_bytes": 10}],
            "files": [{"file": "/src/a.c", "lines": [[9, "{"], [10, "\twork();"], [11, "  grab();"],
                                                     [30, f"\x1b[31m{MARKUP}"]]}],
            "heaps": [{"pid": 5, "peak_bytes": MIB, "slice_ns": SECOND, "most_bytes": [MIB]},
                      {"pid": 6, "peak_bytes": 2 * MIB, "slice_ns": 250 * MS,
                       "most_bytes": [MIB, 2 * MIB, 0, MIB]}]})


def namesakes():
    """Two scopes call static functions of one name, in files of one name."""
    def frame(function, file, line):
        return {"function": function, "file": file, "line": line}

    def stack(scope_id, frames, ms, **figures):
        return {"scope": scope_id, "frames": frames, "samples": ms, "sampled_ns": ms * MS,
                **figures}

    method = "std::vector<int, std::allocator<int> >::" * 6 + "assemble_matrix(int)"
    return by_hand(
        [{"id": number, "parent": parent, "name": name, "count": 1, "total_ns": ms * MS}
         for number, parent, name, ms in
         [(1, 0, "run", 900), (2, 1, "load", 300), (3, 1, "solve", 500), (4, 1, "idle", 1)]],
        version=2,
        frames=[frame("main", "/p/main.c", 5), frame("helper", "/p/a/util.c", 2),
                frame("helper", "/p/b/util.c", 2), frame(method, "/p/fem.cc", 9)],
        stacks=[stack(2, [0, 1], 200, heap_bytes=MIB), stack(2, [0, 2], 100),
                stack(3, [0, 2], 400), stack(3, [0, 3], 100), stack(0, [0], 200)],
        sources={"files": [{"file": f"/p/{folder}/util.c", "lines": [[2, f"in_{folder}();"]]}
                           for folder in "ab"]})


class Stacks(Pages):
    scripts = "stacks.test.mjs"

    def make(self):
        leaf = scope("leaf", 7 * US)
        self.record("calls.json", scope("main", leaf, scope("walk", MS, leaf, scope(
            "visit", 2 * MS, scope("walk", 3 * MS, leaf, scope("visit", scope("walk", 5 * MS)))))))
        for view in "callers", "flat":
            self.save_view(view, "calls", view)
        sites = sampled_and_allocating()
        steps = [{"id": 1, "parent": 0, "name": "fill", "count": 1, "total_ns": 250 * MS}]
        track = {"kind": "steps", "name": "steps", "events": [[1, 250 * MS, 250 * MS]]}
        self.save("sites.json", {**sites, "steps": steps, "timeline": {"tracks": [track]}})
        self.save("textless.json", by_hand(sources={"sites": [
            {**site, "scope": 0} for site in sites["sources"]["sites"][:4]]}))
        self.save("unscoped.json", by_hand(sources={"sites": [
            {**site, "scope": 0} for site in sites["sources"]["sites"]]}))
        self.kprof("export", "unscoped.json", "-o", "unscoped-heap.html", "--metric", "heap-live")
        self.save("long.json", by_hand(sources={
            "sites": [{"file": "a.c", "line": n, "samples": n, "cpu_ns": n} for n in (2, 15000)],
            "files": [{"file": "a.c", "lines": [[n, f"line{n};"] for n in range(1, 20000)]}]}))
        functions = "main slow fast memcmp walk leaker xmalloc".split()
        self.save("deep.json", by_hand(
            version=2, nodes=[{"id": 1, "parent": 0, "name": "solve", "total_ns": 0}],
            frames=[*({"function": name} for name in functions), {"kind": "missing"}],
            stacks=[{"scope": 1, "frames": [0, 1, 3], "samples": 600, "sampled_ns": 600 * MS},
                    {"scope": 1, "frames": [0, 2, 3], "samples": 250, "sampled_ns": 250 * MS},
                    {"scope": 0, "frames": [7, 4], "samples": 150, "sampled_ns": 150 * MS},
                    {"scope": 0, "frames": [0, 5, 6], "heap_live_bytes": 9}]))
        self.save("namesakes.json", namesakes())
        self.export("namesakes calls deep sites textless unscoped long")
