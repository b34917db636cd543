"""One row was added to the metric table of this command. No other code has heard of `retries`."""

import csv
import gzip
import io
import json
import os
import subprocess

from command import CommandTest
from harness import main

# Each scope's total and its own, outermost first.
RETRIES = [(1230, 1000), (230, 200), (30, 30)]


def retries_of(profile):
    return [(node["retry_count"], node.get("self_retry_count", node["retry_count"]))
            for node in profile["nodes"]]


class NewMetric(CommandTest):
    def measure(self, *operation):
        return json.loads(subprocess.run([os.environ["MEASURE"], *operation], check=True,
                                         capture_output=True).stdout)

    def setUp(self):
        super().setUp()
        self.save("p.json", self.measure())

    def export(self, name, *flags):
        self.kprof("export", "p.json", "-o", name, *flags)
        return (self.folder / name).read_bytes()

    def test_the_model(self):
        self.assertEqual(retries_of(self.load("p.json")), RETRIES)
        self.assertEqual(retries_of(self.measure("wire")), RETRIES)
        self.assertEqual(retries_of(self.measure("subtract")), [(2460, 2000), (460, 400), (60, 60)])
        self.assertEqual(retries_of(self.measure("flatten")), [(1230, 1000), (230, 230)])
        self.assertEqual(self.measure("query"), 230)

    def test_reading_and_merging(self):
        self.kprof("merge", "p.json", "p.json", "-o", "sum.json")
        self.assertEqual(retries_of(self.load("sum.json")), [(2460, 2000), (460, 400), (60, 60)])

    def test_help(self):
        self.assertRegex(self.kprof("help", "metrics").stdout,
                         r"\nretries +count +requests that were sent again\n")

    def test_the_text_views(self):
        self.assertRegex(self.kprof("report", "p.json").stdout, r" retries\nserve .* 1.23 k\n")
        for view, row in (("tree", r"send +1 +230 +18.7% +200 "), ("flat", r"send +2 +230 +18.7% "),
                          ("paths", r" 230 serve.send\n"), ("stats", r"serve.send +: +230 "),
                          ("levels", r"1 +send +1 +230\n"), ("callers", r"send +2 .*230 ")):
            text = self.kprof("report", "p.json", "-m", "retries", "-v", view).stdout
            self.assertRegex(text, row)

    def test_csv(self):
        rows = csv.DictReader(io.StringIO(self.export("p.csv").decode()))
        self.assertEqual([(int(row["retries"]), int(row["retries:self"])) for row in rows], RETRIES)

    def test_folded_stacks(self):
        self.assertEqual(self.export("p.folded", "-m", "retries"),
                         b"serve 1000\nserve;send 200\nserve;send;send 30\n")

    def test_pprof(self):
        message = gzip.decompress(self.export("p.pb.gz"))
        self.assertIn(b"\x07retries", message)
        # 1000, as a varint that ends a sample's list of values.
        self.assertIn(b"\xe8\x07", message)

    def test_hatchet(self):
        serve, = json.loads(self.export("p.hatchet.json"))
        self.assertEqual((serve["metrics"]["retries (inc)"], serve["metrics"]["retries"]),
                         RETRIES[0])

    def test_the_page(self):
        page = self.export("p.html", "-m", "retries")
        self.assertIn(b'"requests that were sent again"', page)
        # The steps 1230, 0, -1000 and -200 to the totals, packed as src/cli/page/table.h says.
        self.assertIn(b"total:#@Z&#@I$M8\n", page)

    def test_diff(self):
        more = self.load("p.json")
        for node in more["nodes"]:
            node["retry_count"] += 3
        self.save("more.json", more)
        gate = ["diff", "p.json", "more.json", "--metric", "retries", "--fail-above"]
        self.assertRegex(self.kprof(*gate, "0.1%", status=1).stdout, r"send .*30 .*33 ")
        self.kprof(*gate, "11%")

    def test_top(self):
        self.assertRegex(self.kprof("top", "-n", "1", "--metric", "retries", "p.json").stdout,
                         r"serve .*81.3%")


if __name__ == "__main__":
    main()
