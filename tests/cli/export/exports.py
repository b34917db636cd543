"""What the tests of the exports share: profiles, and the figures that they should give."""

import collections
import json
import os
import re
import subprocess

from command import ODD_NAMES, CommandTest, scope
from harness import SKIPPED

NAMES = ODD_NAMES + [
    b"bad\\xff", b"two\\nlines", b"a\\x3bb", b"cr\rlf", b"7", b"step 1.5", b"step_1.5", b"a  2",
    b"trailing ", b" leading", "层\u30003".encode(), b"\\');alert(1)//", b"a&b"]
LARGEST = 2**63 - 1

# The threads' self times in command.everything(), in microseconds.
HOST_US = {
    ("main",): 3000, ("main", "solve"): 17600,
    ("main", "solve", "gemm"): 40, ("main", "solve", "gemm", "tile"): 20,
    ("main", "solve", "copy"): 80, ("main", "io.write"): 3000,
    ("hung",): 2000}
SPANS_NS = {("main", "request"): 15740000, ("main", "elsewhere"): 7000000}
DEVICE_US = {("main", "solve", "gemm"): 2400, ("main", "solve", "gemm", "tile"): 1200,
             ("main", "solve", "copy"): 1600}
HOST_NS = {path: us * 1000 for path, us in HOST_US.items()}
DEVICE_NS = {path: us * 1000 for path, us in DEVICE_US.items()}
OUTSIDE = "(outside any scope)"

# The own amounts in make_amounts().
MICROJOULES = {("main",): 1500000, ("main", "solve"): 40000250, (OUTSIDE,): 2000000}
HEAP_BYTES = {("main", "solve"): 4096, ("main", "io"): 100, (OUTSIDE,): 24}
ITEMS = {("main",): 1, ("main", "io"): 6, (OUTSIDE,): 3}

# The own amounts in make_stacks(), which calls `grow` from two lines of `run`.
SAMPLED_NS = {("solve", "run"): 100, ("solve", "run", "grow"): 50, ("solve", "step", "dot"): 7,
              (OUTSIDE, "start"): 1}
STACK_BYTES = {("solve", "run", "grow"): 64, ("solve", "run", "libz.so.1+0x1240"): 8}


def inclusive(selves):
    sums = collections.Counter()
    for path, value in selves.items():
        for length in range(1, len(path) + 1):
            sums[path[:length]] += value
    return dict(sums)


def without_scopes(selves):
    return {tuple(name for name in path if name not in ("solve", "step", OUTSIDE)): value
            for path, value in selves.items()}


def unspell(text):
    """The bytes of a name, by the rules in docs/reference/command.md."""
    def undo(match):
        escape = match.group(1)
        if len(escape) == 1:
            return {b"n": b"\n", b"t": b"\t", b"\\": b"\\"}[escape]
        code = int(escape[1:], 16)
        return bytes([code]) if escape[:1] == b"x" else chr(code).encode()

    assert not re.search("[\0-\x1f\x7f-\x9f\u202e]", text), repr(text)
    return re.sub(rb"\\(x..|u....|.)", undo, text.encode())


def named_times(folded=False):
    """What record_names() gives each name."""
    joined = {b"layer 3": b"layer_3", b"a  2": b"a _2"} if folded else {}
    return {joined.get(name, name): 1000 + i for i, name in enumerate(NAMES)}


def node(number, parent, name, total_ns, **others):
    return {"id": number, "parent": parent, "name": name, "count": 1, "total_ns": total_ns,
            **others}


def skip_without(found, what):
    if not found:
        print(f"skipped: this needs {what}")
        os._exit(SKIPPED)


class ExportTest(CommandTest):
    def record_names(self, **variables):
        self.record("p.json", [scope(name, ns) for name, ns in named_times().items()], **variables)

    def make(self, *nodes, **others):
        self.save("p.json", {"format": "kprof", "version": 1, "nodes": nodes, **others})

    def make_amounts(self):
        self.make(node(1, 0, "main", 9, self_energy_j=1.5, counters={"items": 1}),
                  node(2, 1, "solve", 4, self_energy_j=40.00025, self_heap_bytes=4096),
                  node(3, 1, "io", 2, self_heap_bytes=100, counters={"items": 6}),
                  self_energy_j=2, self_heap_bytes=24, counters={"items": 3})

    def make_stacks(self, has_scopes=True):
        frames = [{"function": name, "file": "a.c", "line": line} for name, line in
                  (("run", 10), ("run", 11), ("grow", 20), ("dot", 30), ("start", 40))]
        frames.append({"object": "libz.so.1", "offset": 0x1240})
        stacks = [(1, [0], {"sampled_ns": 100}), (1, [0, 2], {"sampled_ns": 20, "heap_bytes": 64}),
                  (1, [1, 2], {"sampled_ns": 30}), (1, [1, 5], {"heap_bytes": 8}),
                  (2, [3], {"sampled_ns": 7}), (0, [4], {"sampled_ns": 1})]
        self.make(*[node(1, 0, "solve", 900), node(2, 1, "step", 300)] * has_scopes, frames=frames,
                  stacks=[{"scope": scope * has_scopes, "frames": each, **amounts}
                          for scope, each, amounts in stacks], version=2)

    def export(self, name, *flags, source="p.json"):
        self.notes = self.kprof("export", source, "-o", name, *flags).stderr
        return self.folder / name

    def export_json(self, name, *flags, **settings):
        def refuse(constant):
            raise ValueError(f"{constant} is not JSON")

        text = self.export(name, *flags, **settings).read_text(encoding="utf-8")
        return json.loads(text, parse_constant=refuse)

    def consume(self, *command):
        """The tool's output. It must have nothing to complain of."""
        result = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=150)
        self.assertFalse(result.returncode or result.stderr, result.stderr.decode())
        return result.stdout.decode()
