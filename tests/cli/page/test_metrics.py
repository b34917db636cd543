"""The profiles for metrics.test.mjs."""

from command import MS
from pages import MARKUP, MIB, PageTest, by_hand, main


class Metrics(PageTest):
    def test_metrics(self):
        def node(number, parent, name, calls, ms, counters, **figures):
            return {"id": number, "parent": parent, "name": name, "count": calls,
                    "total_ns": ms * MS, "counters": counters, **figures}

        self.save("figures.json", by_hand([
            node(1, 0, "main", 1, 1000, {"items": 1000, "calls": 7, MARKUP: 1}, energy_j=200),
            node(2, 1, "load", 1, 100, {"items": 3000, "credit": -2500}, energy_j=120,
                 heap_bytes=3 * MIB),
            node(3, 1, "solve", 4, 800, {"items": 6000, "credit": 3000}, energy_j=30,
                 estimated_j=30, heap_bytes=MIB)]))
        for metric in "joules", "items":
            self.save_view(metric, "figures", "tree", "--metric", metric)
        self.save("counters.json", by_hand([node(1, 0, "main", 1, 3000, {}), *(
            node(i + 2, 1, f"s{i}", 1, 1, {f"c{i}": i + 1}) for i in range(3000))]))
        self.kprof("export", "counters.json", "-o", "counters.html", "--metric", "c2999")
        self.use_in_chromium("metrics.test.mjs", "figures")


if __name__ == "__main__":
    main()
