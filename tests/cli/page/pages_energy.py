"""The profiles for energy.test.mjs."""

import os
import subprocess

from command import MS, SECOND
from harness import environment
from pages import FIXTURES, LARGEST, MARKUP, MIB, Pages, by_hand


def extreme(value):
    """Every figure of the sensors, the ranks and the sources has this value."""
    usage = dict.fromkeys("start_ns duration_ns gap_ns energy_j self_j peak_power_w "
                          "mean_memory_bytes peak_memory_bytes".split(), value)
    figures = dict.fromkeys("cpu_ns bytes peak_bytes live_bytes".split(), value)
    node = {"id": 1, "parent": 0, "name": MARKUP, "count": 1, "total_ns": value}
    ranks = {"count": max(value, 1), "total_ns": value, "min_ns": value, "max_ns": value,
             "min_rank": 0, "max_rank": 2**31 - 1}
    sensor = {"kind": "gpu", "name": MARKUP, "id": MARKUP, "method": "power", "idle_j": value,
              **usage, **dict.fromkeys(["scopes", "steps", "occurrences"], [{"id": 1, **usage}]),
              "samples": [[1, *[value] * 8]]}
    site = {"scope": 1, "file": MARKUP, "line": 2**31 - 1, "samples": 1, "allocations": 1,
            **figures}
    return by_hand(
        [{**node, "ranks": ranks}, {**node, "id": 2, "parent": 1}], steps=[node],
        job={"ranges": [[0, 2**31 - 1]]}, sensors=[sensor, {"kind": "cpu"}],
        sources={"sites": [site, {**site, "scope": 2}],
                 "files": [{"file": MARKUP, "lines": [[1, ""]]}],
                 "heaps": [{"peak_bytes": LARGEST, "slice_ns": value, "most_bytes": [value] * 512},
                           {"peak_bytes": LARGEST, "slice_ns": 1}]})


def rank(number):
    """It starts `number` tenths of a second late, and has a MiB more than the rank before it."""
    start_us, size = 10**15 + number * 10**5, (number + 1) * MIB
    figures = {"origin_unix_us": start_us, "duration_ns": 4 * SECOND}
    memory = {"kind": "memory", "name": "process", **figures, "peak_memory_bytes": size,
              "samples": [[0, 0, 4 * SECOND, 0, None, None, None, size, size]]}
    package = {"kind": "cpu", "id": f"host{number % 2}:0", "index": 0, **figures, "energy_j": 40,
               "samples": [[0, 0, 4 * SECOND, 0, 40, 10, 10, None, None]]}
    heap = {"pid": 7, "start_unix_us": start_us, "peak_bytes": size // 2, "slice_ns": 500 * MS,
            "most_bytes": [size // 2] * 8}
    return by_hand(rank=number, sensors=[package, memory], sources={
        "sites": [{"scope": 0, "allocations": 1, "bytes": size}], "heaps": [heap]})


class Energy(Pages):
    scripts = "energy.test.mjs"

    def record_sensors(self, path, *scenario, **options):
        subprocess.run([os.environ["SENSOR_PROGRAMS"], *scenario], cwd=self.folder, check=True,
                       env=environment(KPROF_SENSORS="gpu", KPROF_OUTPUT=path, **options),
                       stderr=subprocess.DEVNULL)
        return self.load(path)

    def merge_ranks(self, path, count):
        for number in range(count):
            self.save(f"rank{number}.json", rank(number))
        self.kprof("merge", *(f"rank{number}.json" for number in range(count)), "-o", path)
        return self.load(path)

    def make(self):
        steps = self.record_sensors("steps.json", "steps")
        del steps["sensors"][0]["occurrences"][1:]
        self.save("late.json", steps)
        every_sensor, gpu_is_lost = "15", "15"
        self.record_sensors("gap.json", "trouble", every_sensor, gpu_is_lost)
        self.save("zeros.json", extreme(0))
        self.save("largest.json", extreme(LARGEST))
        many = self.record_sensors("many.json", "many_marks")
        self.record_sensors("traced.json", "many_marks", KPROF_TRACE="10000")
        del many["sensors"][0]["step_ns"]
        self.save("older.json", many)
        job = self.merge_ranks("job.json", 3)
        del job["sensors"][1]["ranks"]
        self.save("older-job.json", job)
        self.merge_ranks("large.json", 34)
        server = self.load(FIXTURES / "version-2-server.json")
        start_us = server["unix_us"] - server["wall_ns"] // 1000
        sensors = [{**each, "origin_unix_us": start_us + 10**6} for each in rank(0)["sensors"]]
        self.save("server.json", {**server, "sensors": sensors})
        self.export("steps late gap zeros largest many traced older job older-job large server")
