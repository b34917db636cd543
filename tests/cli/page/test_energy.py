"""The profiles for energy.test.mjs."""

import os
import subprocess

from harness import environment
from pages import LARGEST, MARKUP, PageTest, by_hand, main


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


class Energy(PageTest):
    def record_sensors(self, path, *scenario):
        subprocess.run([os.environ["SENSOR_PROGRAMS"], *scenario], cwd=self.folder, check=True,
                       env=environment(KPROF_SENSORS="gpu", KPROF_OUTPUT=path),
                       stderr=subprocess.DEVNULL)
        return self.load(path)

    def test_energy(self):
        steps = self.record_sensors("steps.json", "steps")
        del steps["sensors"][0]["occurrences"][1:]
        self.save("late.json", steps)
        every_sensor, gpu_is_lost = "15", "15"
        self.record_sensors("gap.json", "trouble", every_sensor, gpu_is_lost)
        self.save("zeros.json", extreme(0))
        self.save("largest.json", extreme(LARGEST))
        self.use_in_chromium("energy.test.mjs", "steps late gap zeros largest")


if __name__ == "__main__":
    main()
