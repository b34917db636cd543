"""The comparisons for diff.test.mjs, each as a page and as text."""

from command import MS, ODD_NAMES, US, count, on_device, scope, write
from pages import FIXTURES, MARKUP, OVERLOADS, STRING, Pages, by_hand


def solver(solve_ms, io_calls, only, drift=1.0):
    """`solve` and `io` may change, `steady` drifts, and `only` is on one side."""
    return scope("main", [scope("solve", solve_ms * MS, count("items", solve_ms))] * 40,
                 [scope("io", MS)] * io_calls, [scope("steady", 2 * MS * drift)] * 40,
                 [scope("cache", (4 if only == "legacy" else 1) * MS)] * 20,
                 [scope(only, 2 * MS)] * 20)


def on_stacks(amounts, figures, nodes=()):
    """Each key is a stack's functions. "?" stands for the frames that a cut stack lacks."""
    names = sorted({name for stack in amounts for name in stack.split()})
    frames = [{"kind": "missing"} if name == "?" else {"function": name} for name in names]
    return by_hand(nodes, version=2, frames=frames, stacks=[
        {"scope": len(nodes), "frames": [names.index(name) for name in stack.split()],
         **figures(amount)} for stack, amount in amounts.items()])


class Diff(Pages):
    scripts = "diff.test.mjs"

    def compare(self, name, *arguments, status=0):
        text = self.kprof("diff", *arguments, "--all", "-o", f"{name}.html", status=status).stdout
        (self.folder / f"{name}.txt").write_text(text, encoding="utf-8")

    def compare_times(self):
        self.record("old.json", solver(5, 30, "legacy"))
        self.record("new.json", solver(10, 45, "check", drift=1.02))
        self.compare("times", "old.json", "new.json", "--fail-above", "10%", status=1)

    def compare_stacks(self):
        for side, leak in ("old", 1000), ("new", 4000):
            self.save(f"heap-{side}.json", on_stacks(
                {"main parse xmalloc": leak, "main load xmalloc": 6000, "? walk": 2000,
                 f"main {side}_table": 1000}, lambda size: {"heap_bytes": size}))
            self.save(f"lines-{side}.json", on_stacks(
                {"main hot": leak, "main cold": 2000 + leak // 100, f"main {side}_rare": 2},
                lambda samples: {"samples": samples, "sampled_ns": samples * MS},
                [{"id": 1, "parent": 0, "name": "solve", "count": 1, "total_ns": MS}]))
        self.compare("heap", "heap-old.json", "heap-new.json", "--fail-above", "5%", status=1)
        self.compare("lines", "lines-old.json", "lines-new.json", "--metric", "sampled")

    def compare_long_names(self):
        functions = [f"std::{owner}<std::_Rb_tree_node<std::pair<{STRING}, {STRING} > > >::{method}"
                     for owner, method in [("allocator_traits", "construct(unsigned long)"),
                                           ("__new_allocator", "allocate(unsigned long)")]]
        for side, size in ("old", 10**7), ("new", 3 * 10**7):
            nodes = [{"id": 1 + i, "parent": min(i, 1), "name": name, "count": size,
                      "total_ns": size * (1 if i else 9) * US} for i, name in enumerate(OVERLOADS)]
            stacks = [{"scope": 2, "frames": [0, 1], "heap_bytes": size},
                      {"scope": 2, "frames": [1], "heap_bytes": 10**7}]
            self.save(f"long-{side}.json", by_hand(
                nodes, version=2, frames=[{"function": name} for name in functions], stacks=stacks))
        for name, metric in ("long", "host"), ("long-heap", "heap-bytes"):
            self.compare(name, "long-old.json", "long-new.json", "--metric", metric)

    def make(self):
        self.compare_long_names()
        self.compare_times()
        self.compare_stacks()
        self.compare("items", "old.json", "new.json", "--metric", "items")
        self.record("other.json", solver(12, 45, "check"))
        self.compare("runs", "old.json", "old.json", "--vs", "new.json", "other.json")
        self.record("late.json", [scope("slow", MS), scope("same", MS)] * 30, write("early.json"),
                    [scope("slow", 2 * MS), scope("same", MS)] * 90)
        self.compare("window", "early.json", "late.json")
        for side, us in (MARKUP.replace("/", ""), 1), ("odd", 900):
            odd = self.record(f"{side}.json", [scope(name, us * US) for name in ODD_NAMES] * 9)
            self.save(f"{side}.json", {**odd, "scope_ns": 500})
        self.compare("odd", f"{MARKUP.replace('/', '')}.json", "odd.json")
        self.save("nothing.json", on_stacks({"main": 0}, lambda size: {"heap_bytes": size}))
        self.compare("nothing", "nothing.json", "nothing.json", "--metric", "heap-bytes")
        for side, us in ("old", 100), ("new", 300):
            self.record(f"gpu-{side}.json",
                        scope("host", MS), [scope("step", on_device("gemm", us * US, US))] * 30)
        self.compare("device", "gpu-old.json", "gpu-new.json", "--metric", "device")
        server = self.load(FIXTURES / "version-2-server.json")
        self.save("server.json", {**server, "pid": 1})
        for node in server["nodes"]:
            node.pop("slowest", None)
        self.save("calm.json", server)
        self.compare("findings", "calm.json", "server.json")
        for side, ms in ("old", 1), ("new", 9):
            self.save(f"flat-{side}.json", by_hand(
                [{"id": 1, "parent": 0, "name": "f", "count": 9, "total_ns": ms * MS}], flat=True))
        self.compare("flat", "flat-old.json", "flat-new.json")
