"""The text for Prometheus: its values, its labels, its cap, and that no counter falls."""

import os
import subprocess

from command import (MS, ODD_NAMES, SECOND, US, CommandTest, begin, count, everything, function,
                     scope, thread, write)
from exposition import Scrape
from harness import environment, main

DURATION = "kprof_scope_duration_seconds"


class Prometheus(CommandTest):
    def text(self, path):
        return (self.folder / path).read_text(encoding="utf-8")

    def scrape(self, *steps):
        self.record("p.json", *steps, KPROF_OUTPUT="p.json,p.prom")
        self.kprof("export", "p.json", "-o", "exported.prom")
        self.assertEqual(self.text("exported.prom"), self.text("p.prom"))
        return Scrape(self.text("p.prom"))

    def test_values(self):
        calls = [700, 3 * US, 3 * US, 40 * MS, 200 * SECOND]
        scrape = self.scrape([scope("a", scope("b", ns, count("bytes", 1.5))) for ns in calls],
                             count("outside", 2), begin("hung"), MS)
        buckets = {each["le"]: scrape.value(DURATION + "_bucket", **each)
                   for each in scrape.labels(DURATION + "_bucket") if each["scope"] == "a.b"}
        self.assertEqual(len(buckets), 26)
        self.assertEqual(buckets, {le: sum(ns <= float(le) * SECOND for ns in calls)
                                   for le in buckets})
        self.assertLessEqual({"1e-06", "0.0025", "0.1", "100", "+Inf"}, set(buckets))
        self.assertEqual(scrape.value(DURATION + "_count", scope="a.b"), 5)
        self.assertEqual(scrape.value(DURATION + "_sum", scope="a.b"), 200.0400067)
        self.assertEqual(scrape.value("kprof_counted_total", scope="a.b", name="bytes"), 7.5)
        self.assertEqual(scrape.value("kprof_counted_total", scope="", name="outside"), 2)
        self.assertEqual(scrape.value(DURATION + "_sum", scope="hung"), 0)
        self.assertEqual(scrape.value("kprof_open_calls", scope="hung"), 1)
        self.assertNotIn("kprof_cpu_seconds_total", scrape.types, "an injected clock has none")

    def test_device_times(self):
        scrape = self.scrape(everything())
        self.assertEqual(scrape.value("kprof_device_duration_seconds_sum", scope="main.solve.gemm"),
                         0.0036)
        for name in ("prom", " Prometheus "):
            self.assertEqual(self.kprof("export", "p.json", "--format", name, "-o", "-").stdout,
                             self.text("p.prom"))

    def test_names_stay_text_and_apart(self):
        names = ODD_NAMES + [b"a\\.b", b"a\\", b"two\\nlines", b'"} 1\nx{a="', b"(rest)", b"\r"]
        scrape = self.scrape([scope(name, MS, count(name, 1)) for name in names],
                             scope("a", scope("b", MS)), scope("a\\", scope("b", MS)),
                             scope("f", MS), function("void f(int)", MS))
        scopes = [each["scope"] for each in scrape.labels(DURATION + "_count")]
        self.assertEqual(len(scopes), len(self.load("p.json")["nodes"]))
        self.assertLessEqual({'quote"d', "two\nlines", "宽字符", "a.b", "a\\.b", "bad\ufffdff"},
                             set(scopes))
        self.assertIn({"scope": "back\\\\slash", "name": "back\\slash"},
                      scrape.labels("kprof_counted_total"))
        self.assertNotIn("\x1b", self.text("p.prom"))

    def test_the_rest_is_summed_and_never_falls(self):
        def scopes(prefix, many, ns):
            return [scope(f"{prefix}{i}", ns, count("n", 1)) for i in range(many)]

        self.record("p.json", scope("early", MS), scopes("s", 520, MS), write("1.prom"),
                    scope("early", scopes("t", 30, SECOND)), scope("s519", 9 * SECOND),
                    write("2.prom"))
        first, second = (Scrape(self.text(f"{i}.prom")) for i in (1, 2))
        self.assertEqual(second.fallen_since(first), {})
        self.assertEqual(set(first), set(second))
        rest = {"scope": "(rest)", "kind": "rest"}
        self.assertEqual(len(second.labels(DURATION + "_count")), 501)
        self.assertEqual(first.value(DURATION + "_count", **rest), 21)
        self.assertEqual(second.value(DURATION + "_sum", **rest), 39.021)
        self.assertEqual(second.value(DURATION + "_bucket", le="0.5", **rest), 21)
        self.assertEqual(second.value("kprof_counted_total", **rest), 50)

    def test_a_counter_that_has_gone_down_is_a_gauge(self):
        many = [count(f"n{i}", 5) for i in range(502)]
        scrape = self.scrape(scope("a", count("stock", 100), count("sold", 1)),
                             scope("a", count("stock", -1)),
                             thread("t", scope("a", count("stock", 3))))
        self.assertEqual(scrape.types["kprof_balance"], "gauge")
        self.assertEqual(scrape.value("kprof_balance", scope="a", name="stock"), 102)
        self.assertEqual(scrape.labels("kprof_counted_total"), [{"scope": "a", "name": "sold"}])
        self.record("p.json", many, count("n501", -1), KPROF_OUTPUT="p.json,p.prom")
        scrape = Scrape(self.text("p.prom"))
        self.assertEqual(scrape.value("kprof_balance", scope="(rest)", kind="rest"), 9)
        self.assertEqual(len(scrape.labels("kprof_counted_total")), 500)

    def test_files_of_several_processes_name_theirs(self):
        pid = self.record("p.json", scope("a", MS), KPROF_OUTPUT="p.json,%p.prom")["pid"]
        self.assertEqual(Scrape(self.text(f"{pid}.prom")).labels("kprof_open_calls"),
                         [{"pid": str(pid), "scope": "a"}])

    def test_no_counter_falls_while_threads_run_and_wait(self):
        output = subprocess.run([os.environ["SCRAPED"]], env=environment(KPROF_OUTPUT="none"),
                                check=True, capture_output=True, text=True).stdout
        scrapes = [Scrape(text + "\n") for text in output.split("\n\n")[:-1]]
        self.assertEqual(len(scrapes), 100)
        for earlier, later in zip(scrapes, scrapes[1:]):
            self.assertEqual(later.fallen_since(earlier), {})
        self.assertEqual(scrapes[-1].value("kprof_level", scope="worker.mixed", name="depth"), 7)
        if "kprof_wait_seconds_total" in scrapes[-1].types:
            self.assertGreater(*(scrapes[i].value("kprof_wait_seconds_total", scope="blocked")
                                 for i in (-1, 0)))


if __name__ == "__main__":
    main()
