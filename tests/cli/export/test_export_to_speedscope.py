"""Folded stacks and traces, opened in speedscope in a browser."""

import collections
import json
import pathlib
import re
import shutil

from command import MS, everything, scope
from exports import DEVICE_NS, HOST_NS, ExportTest, named_times, skip_without, unspell
from harness import main

HERE = pathlib.Path(__file__).resolve().parent
CHROMIUM = shutil.which("chromium-headless-shell")
skip_without(CHROMIUM and shutil.which("node"), "chromium-headless-shell and nodejs")
skip_without((HERE.parents[1] / "node_modules/speedscope").exists(), "`npm ci` in tests/")


def title(profile):
    """The file's name, or of "program (pid 1), track (tid 2)" the track's."""
    return re.sub(r"^.* \(pid \d+\), (.*) \(tid \d+\)$", r"\1", profile["name"])


def self_times(saved, profile):
    """Nanoseconds by path, for one of the profiles that speedscope saved."""
    scale = {"none": 1, "microseconds": 1000}[profile["unit"]]
    times, stack, last = collections.Counter(), [], 0
    for event in profile["events"]:
        times[tuple(stack)] += event["at"] - last
        last = event["at"]
        if event["type"] == "O":
            stack.append(saved["shared"]["frames"][event["frame"]]["name"])
        else:
            stack.pop()
    return {path: round(time * scale) for path, time in times.items()
            if path and round(time * scale)}


class Speedscope(ExportTest):
    def open(self, *files):
        """For each file, the self times of its profiles, by their names."""
        output = self.consume("node", HERE / "speedscope.mjs", CHROMIUM, *files)
        return [{title(profile): self_times(saved, profile) for profile in saved["profiles"]}
                for saved in json.loads(output)]

    def assert_is_everything(self, tracks):
        """speedscope shows no spans."""
        worker = {("main", "solve"): 5 * MS}
        main_thread = {**HOST_NS, ("main", "solve"): HOST_NS["main", "solve"] - 5 * MS}
        main_thread['hung {"open":true}', ] = main_thread.pop(("hung",))
        device = {path[2:]: ns for path, ns in DEVICE_NS.items()}
        copies = {("copy",): device.pop(("copy",))}
        self.assertEqual(tracks.pop("steps")["load", ], 3 * MS)
        self.assertEqual(tracks, {"replay": main_thread, "worker": worker,
                                  "gpu 0, stream 1": device, "gpu 0, stream 2": copies})

    # One test, since starting the browser is most of the time.
    def test_times_and_names(self):
        self.record("p.json", everything(), KPROF_TRACE="100")
        files = [self.export("a.folded"), self.export("a.trace.json")]
        self.record_names()
        files.append(self.export("names.folded"))
        # Calls that touch, at times that are not exact as microseconds in a double.
        self.record("p.json", [scope("a", scope("b", 101 + i), scope("c", 203)) for i in range(50)],
                    KPROF_TRACE="200")
        files.append(self.export("touching.trace.json"))
        folded, trace, names, touching = self.open(*files)
        self.assertEqual(folded, {"a.folded": HOST_NS})
        self.assert_is_everything(trace)
        self.assertEqual({unspell(name): ns for (name,), ns in names["names.folded"].items()},
                         named_times(folded=True))
        self.assertEqual(touching,
                         {"replay": {("a", "b"): sum(range(101, 151)), ("a", "c"): 50 * 203}})


main()
