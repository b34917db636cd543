"""Loading and merging saved profiles."""
import gzip
import json
import pickle
import unittest

import kprof as kp
from support import Clock, Programs, counts


def made_of(*names):
    clock = Clock()
    profiler = kp.Profiler(clock)
    for name in names:
        with profiler.profile(name):
            clock.now += 0.125
    return profiler.snapshot()


class Files(Programs):
    def test_ranks_merge_without_the_command(self):
        for rank in (0, 1):
            self.program(f"import kprof as kp; kp.add_time('step', {1 + 2 * rank})",
                         KPROF_OUTPUT="p.json", RANK=str(rank), WORLD_SIZE="2",
                         LOCAL_RANK=str(rank), TORCHELASTIC_RUN_ID="job")
        job = kp.merge(self.folder.glob("p.rank*.json"))
        node = job.get_node("step")
        self.assertEqual((node.count, node.total_time, node.max_time), (2, 4, 3))
        self.assertEqual(json.loads(job.render("json"))["nodes"][0]["ranks"]["count"], 2)
        self.assertIn("step", job.render("ranks"))

    def test_a_file_is_read_however_it_was_saved(self):
        # These take more than one of the reader's blocks.
        names = [f'{i} "é😀\\", {{[:]}}' * 150 + "\\" for i in range(400)]
        profile = made_of(*names)
        text = profile.render("json")
        spread = json.dumps(json.loads(text), indent=1).replace("\n", "\r\n")
        for saved in (text.encode(), spread.encode("utf-8-sig"), gzip.compress(text.encode())):
            (self.folder / "p").write_bytes(saved)
            loaded = kp.load(self.folder / "p")
            self.assertEqual([node.name for node in loaded], names)
            self.assertEqual(loaded.records(), profile.records())

    def test_snapshots_can_be_sent_and_merged(self):
        sent = pickle.loads(pickle.dumps(made_of("a", "b")))
        self.assertEqual(counts(kp.merge([sent, made_of("a")])), {"a": 2, "b": 1})

    def test_a_timeline_counts_the_stretches_of_a_generator_that_it_lost(self):
        self.save("""
            import kprof as kp
            rows = kp.named_profile("rows")(lambda: (yield from range(30)))()
            for name, count in ("first", 10), ("second", 21):
                with kp.named_profile(name):
                    [next(rows, None) for _ in range(count)]
        """)
        for size, missing in (8, 25), (33, 0):
            self.python("program.py", KPROF_TRACE=str(size), KPROF_OUTPUT="p.json")
            saved = json.loads((self.folder / "p.json").read_text())
            self.assertEqual(saved["timeline"]["missing"], missing)
            self.assertEqual([node.get("pauses", 0) for node in saved["nodes"]], [0, 10, 0, 20])
            again = json.loads(kp.load(self.folder / "p.json").render("json"))
            self.assertEqual(again["timeline"]["missing"], missing)

    def test_what_is_no_profile_is_refused(self):
        file, good = self.folder / "p.json", made_of("a").render("json").encode()
        self.assertRaises(FileNotFoundError, kp.load, file)
        for saved in (b"", b"3", b"[]", b"{}", b"a,b", b"[" * 5000, good[:-9],
                      gzip.compress(good)[:-9], good.replace(b'"a"', rb'"\u0000"')):
            file.write_bytes(saved)
            self.assertRaisesRegex(ValueError, "p.json: .", kp.load, file)
        self.assertRaises(ValueError, kp.merge, [])
        for wrong in ("p.json", [3], None):
            self.assertRaises(TypeError, kp.merge, wrong)


if __name__ == "__main__":
    unittest.main()
