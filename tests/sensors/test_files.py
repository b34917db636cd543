"""Sensors in the kprof command: views, exports, merges and damaged files."""

import copy
import csv
import io
import json
import os
import random
import subprocess

from harness import environment, main
from sensors import ALL, LOST, SECOND, SensorTest, uuid


class FileTest(SensorTest):
    def kprof(self, *arguments, status=0):
        result = subprocess.run([os.environ["COMMAND"], *arguments], cwd=self.folder,
                                capture_output=True, encoding="utf-8", env=environment())
        self.assertEqual(result.returncode, status, result.stderr)
        self.notes = result.stderr
        return result.stderr if status else result.stdout

    def export(self, form, *arguments):
        return self.kprof("export", "p.json", "-o", "-", "--format", form, *arguments)

    def merge(self, *profiles):
        for i, profile in enumerate(profiles):
            (self.folder / f"{i}.json").write_text(json.dumps(profile))
        self.sum = json.loads(self.kprof("merge", *(f"{i}.json" for i in range(len(profiles))),
                                         "-o", "-"))
        return self.checked(self.sum["sensors"])

    def changed(self, later_s=0, counted_j=0, **keys):
        """The profile of a process like this one that started later, or read other devices."""
        profile = copy.deepcopy(dict(self.profile))
        for sensor in profile["sensors"]:
            sensor.update(keys)
            sensor["origin_unix_us"] += int(later_s * 10**6)
            for stretch in sensor["stretches"]:
                stretch["device_hash"] += hash(sensor["id"]) % 2**32
                if counted_j:
                    stretch["counter_j"] += counted_j
        return profile


class Views(FileTest):
    def test_the_energy_view_is_the_same_from_the_file(self):
        self.sensors_of("steps")
        view = self.kprof("report", "p.json", "--view", "energy")
        for row in (r"gpu 0 Double A +700 J +3\.00 s +233 W +300 W +1706\.7 MiB +2048\.0 MiB",
                    r'load, "raw" +100 J +1\.00 s .*\n +train +600 J +2\.00 s +300 W',
                    r"copy +100 J +100 J\n +gemm +600 J +600 J\n +\(idle\) +0 J"):
            self.assertRegex(view, row)
        own = self.run_scenario("steps", KPROF_SENSORS="gpu", KPROF_VIEW="energy").stderr
        self.assertEqual(view.split("\n")[1:], own.split("\n")[1:])

    def test_the_tree_has_joules_only_with_sensors(self):
        self.sensors_of("steps")
        self.assertRegex(self.kprof("report", "p.json"), r"joules\ncopy .* 100 J\ngemm .* 600 J\n")
        self.sensors_of("steps", sensors="off")
        self.assertNotIn("joules", self.kprof("report", "p.json"))
        self.assertIn("KPROF_SENSORS", self.kprof("report", "p.json", "--view", "energy"))
        self.assertIn("has no sensors",
                      self.kprof("export", "p.json", "-o", "p.csv", "--view", "energy", status=2))

    def test_csv(self):
        gpu, = self.sensors_of("steps")
        text = self.export("csv", "--view", "energy")
        self.assertTrue(text.startswith("gpu_id,timestamp,power,memory,record_step,"), text)
        rows = list(csv.DictReader(io.StringIO(text)))
        self.assertEqual([(row["gpu_id"], row["power"], row["memory"], row["record_step"])
                          for row in (rows[5], rows[-1])],
                         [("0", "100", "1024", 'load, "raw"'), ("0", "300", "2048", "train")])
        self.assertAlmostEqual(float(rows[-1]["timestamp"]), gpu["origin_unix_us"] / 1e6 + 3, 4)
        self.assertAlmostEqual(sum(float(row["energy"]) for row in rows), 700)

    def counters(self):
        counters = {}
        for event in json.loads(self.export("trace")):
            if event["ph"] == "C":
                counters.setdefault(event["name"], {})[event["ts"] / 1e6] = event["args"]["value"]
        return counters

    def test_perfetto_has_counters_in_line_with_the_steps(self):
        for trace in "off", "100":
            self.sensors_of("steps", KPROF_TRACE=trace)
            counters = self.counters()
            self.assertEqual(self.notes, "")
            power, memory = (counters.pop(f"gpu 0 Double A {name}")
                             for name in ("power (W)", "memory (MiB)"))
            self.assertEqual((power[0.9], power[1.1], memory[0], memory[3], counters),
                             (100, 300, 1024, 2048, {}))
        self.assertEqual([event["ts"] for event in json.loads(self.export("trace"))
                          if event["name"] == "train"], [10**6, 3 * 10**6])

    def test_a_gap_is_never_zero_watts(self):
        self.sensors_of("trouble", ALL, LOST)
        self.assertIn("(not read for 1.02 s)", self.kprof("report", "p.json"))
        rows = csv.DictReader(io.StringIO(self.export("csv", "--view", "energy")))
        self.assertEqual({row["power"] for row in rows}, {"100", "300", ""})
        counters = self.counters()
        self.assertEqual(set(counters["gpu 0 Double A power (W)"].values()), {100})
        self.assertEqual(counters["gpu 0 Double A not read (%)"][1.5], 100)

    def test_a_devices_name_stays_text(self):
        self.sensors_of("steps")
        name = '\x1b[31m%s"\n'
        (self.folder / "p.json").write_text(json.dumps(self.changed(name=name, id="=1+1")))
        self.assertNotIn("\x1b", self.kprof("report", "p.json", "--view", "energy"))
        self.assertNotIn(",=1+1", self.export("csv", "--view", "energy"))
        self.assertEqual(len(self.counters()), 2)

    def test_damaged_sensors_are_refused_by_name(self):
        self.sensors_of("steps")
        for keys, message in [({"energy_j": -1}, '"energy_j" is negative'),
                              ({"samples": [1]}, '"samples" is not a list of lists'),
                              ({"samples": [[0, "x"]]}, '"start_ns" is not a number'),
                              ({"samples": [[0]] * 1025}, "limit of 1024"),
                              ({"scopes": [{"id": 99}]}, "sensors[0]")]:
            (self.folder / "p.json").write_text(json.dumps(self.changed(**keys)))
            self.assertIn(message, self.kprof("report", "p.json", status=2))

    def test_odd_figures_never_give_a_broken_file(self):
        def scramble(value):
            if isinstance(value, dict):
                return {key: each if key in ("id", "index") else scramble(each)
                        for key, each in value.items()}
            if isinstance(value, list):
                return [each if i == 0 and isinstance(each, int) else scramble(each)
                        for i, each in enumerate(value)]
            is_changed = not isinstance(value, str) and chance.random() < 0.2
            return chance.choice([None, 0, 1, 1e-300, 9e18]) if is_changed else value

        self.sensors_of("steps", KPROF_TRACE="10")
        for seed in range(int(os.environ.get("SEEDS", 10))):
            chance = random.Random(seed)
            for path in "a.json", "b.json":
                profile = {**self.profile, "sensors": scramble(self.profile["sensors"])}
                (self.folder / path).write_text(json.dumps(profile))
            self.kprof("merge", "a.json", "b.json", "-o", "p.json")
            text = self.kprof("report", "p.json", "--view", "energy") + self.export("trace")
            self.assertNotRegex(text + self.export("csv", "--view", "energy"), r"\b(nan|inf)\b")


class Merges(FileTest):
    def test_one_file_comes_back_as_it_was(self):
        gpu, = self.sensors_of("steps")
        self.assertEqual(self.merge(self.profile), [gpu])

    def test_e7_four_ranks_share_a_gpu(self):
        self.sensors_of("visible_device", 0)
        gpu, = self.merge(*[self.changed(later_s=rank / 1000) for rank in range(4)])
        self.assertEqual((gpu["energy_j"], gpu["id"]), (200, uuid(0)))
        self.assertTrue(self.sum["nodes"][0]["energy_estimate"])

    def test_e7_ranks_share_a_package(self):
        self.make_powercap()
        self.run_powercap(("a", 50), ("b", 100))
        package, dram = self.merge(*[self.changed()] * 4)
        self.assertEqual((package["energy_j"], dram["energy_j"]), (100, 10))
        self.assertEqual(package["duration_ns"], 2 * SECOND)
        hosts = self.merge(self.changed(), self.changed(id="other:0"))
        self.assertEqual([each["energy_j"] for each in hosts], [100, 10, 100, 10])

    def test_a_steps_mean_memory_is_of_all_the_processes(self):
        self.sensors_of("steps", sensors="memory")
        small, large = self.changed(), self.changed()
        for profile, size in (small, 1000), (large, 3000):
            profile["sensors"][0]["steps"][0].update(mean_memory_bytes=size, peak_memory_bytes=size)
        step = self.merge(small, large)[0]["steps"][0]
        self.assertEqual((step["mean_memory_bytes"], step["peak_memory_bytes"]), (2000, 3000))
        self.assertEqual(step["duration_ns"], small["sensors"][0]["steps"][0]["duration_ns"])

    def ranks_of_size(self, sizes):
        """Rank r starts r seconds late, and has its size throughout."""
        profiles = [{**self.changed(rank), "rank": rank} for rank in range(len(sizes))]
        for profile, size in zip(profiles, sizes):
            for sample in profile["sensors"][0]["samples"]:
                sample[-2:] = size, size
        return profiles

    def test_a_job_keeps_each_ranks_resident_size(self):
        self.sensors_of("many_marks", sensors="memory")
        ranks = self.ranks_of_size([1000, 3000, 2000])
        memory, = self.merge(*ranks)
        for rank, size in enumerate([1000, 3000, 2000]):
            own = [each for each in memory["ranks"] if each["rank"] == rank]
            self.assertEqual({each["mean_memory_bytes"] for each in own}, {size})
            self.assertEqual(own[0]["start_ns"], rank * SECOND)
            self.assertEqual(sum(each["duration_ns"] for each in own), 200 * SECOND)
            self.assertTrue(128 < len(own) <= 256, len(own))
        self.assertEqual(self.merge(self.sum)[0]["ranks"], memory["ranks"])
        self.assertEqual(self.merge(*ranks, ranks[0])[0]["ranks"], [])

    def test_a_large_job_keeps_the_largest_ranks_in_any_order(self):
        self.sensors_of("steps", sensors="memory")
        ranks = self.ranks_of_size([1000] * 30 + [5] * 8 + [9000])
        self.merge(*ranks[5:])
        for order in ranks, ranks[::-1], [*ranks[:5], self.sum]:
            self.assertEqual({each["rank"] for each in self.merge(*order)[0]["ranks"]},
                             {*range(31), 38})

    def test_a_sample_says_whether_it_lies_in_one_step(self):
        for sensor in "gpu", "memory":
            self.sensors_of("many_marks", sensors=sensor)
            saved, = self.merge(self.changed())
            last = self.profile["steps"][-1]["id"]
            for (step, start, duration, *_), ns in zip(saved["samples"], saved["step_ns"]):
                if start >= 150 * SECOND:
                    self.assertEqual((step, ns), (last, duration))
                else:
                    self.assertTrue(0 < ns < duration, (start, duration, ns))
            self.assertEqual(len(saved["step_ns"]), len(saved["samples"]))

    def test_a_row_says_how_much_of_it_is_in_its_step(self):
        self.sensors_of("many_marks", sensors="gpu")
        first, *_, last = csv.DictReader(io.StringIO(self.export("csv", "--view", "energy")))
        self.assertTrue(0 < float(first["step_time"]) < float(first["duration"]), first)
        self.assertEqual((last["record_step"], last["step_time"]), ("last", last["duration"]))

    def test_devices_with_one_number_are_told_apart(self):
        self.sensors_of("steps")
        self.assertNotIn(uuid(0), self.kprof("report", "p.json", "--view", "energy"))
        self.merge(self.changed(), self.changed(id="GPU-other"))
        self.kprof("merge", "0.json", "1.json", "-o", "p.json")
        view = self.kprof("report", "p.json", "--view", "energy")
        for name in uuid(0), "GPU-other":
            self.assertRegex(view, f"(?s)counter  {name}\n.*\ngpu 0 Double A  {name}\n")

    def test_runs_add_up_as_far_as_they_do_not_overlap(self):
        self.sensors_of("visible_device", 0)
        for later_s, joules in (1, 300), (2, 400), (60, 400):
            gpu, = self.merge(self.changed(later_s, 100 * later_s), self.changed())
            self.assertEqual((gpu["energy_j"], gpu["mean_power_w"]), (joules, 100))

    def test_devices_past_the_cap_are_folded_into_one(self):
        self.sensors_of("visible_device", 0)
        profiles = [self.changed(id=f"GPU-{rank // 2}") for rank in range(80)]
        self.checked = list  # a fold has no samples
        gpus = self.merge(*profiles)
        self.assertEqual([gpu["energy_j"] for gpu in gpus], [200] * 32 + [8 * 200])

    def test_any_number_of_devices_count_once_in_any_order(self):
        self.sensors_of("visible_device", 0)
        self.profile["sensors"][0]["samples"] = []
        profiles = [self.changed(id=f"GPU-{number}") for number in range(400)]
        self.checked = list
        sums = []
        for order in profiles + profiles, profiles[::-1]:
            self.assertEqual(sum(gpu["energy_j"] for gpu in self.merge(*order)), 400 * 200)
            sums.append(self.sum)
        self.assertEqual(sum(gpu["energy_j"] for gpu in self.merge(*sums)), 400 * 200)

    def test_a_device_that_only_one_sum_has_folded_counts_once(self):
        self.sensors_of("visible_device", 0)
        profiles = [self.changed(id=f"GPU-{number}") for number in range(40)]
        self.checked = list
        sums = []
        for order in profiles, profiles[::-1]:
            self.merge(*order)
            sums.append(self.sum)
        self.assertEqual([(gpu["energy_j"], gpu["mean_power_w"]) for gpu in self.merge(*sums)],
                         [(200, 100)] * 32 + [(8 * 200, 100)])


if __name__ == "__main__":
    main()
