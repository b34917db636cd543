"""The profiles for the tests of what all tables and flame graphs have in common."""

import shutil

from command import MS, everything, pool
from pages import FIXTURES, MARKUP, MIB, OVERLOADS, Pages, by_hand

SOLVER = "physics::discretisation::FiniteElementSolver<std::vector<{0}, std::allocator<{0}> >, 3>"
ARGUMENTS = "(std::map<int, std::vector<double, std::allocator<double> > > const&, unsigned long)"


def tree_of(*rows):
    return by_hand({"id": number, "parent": parent, "name": name, "count": 1, "total_ns": ns,
                    **more} for number, (parent, name, ns, more) in enumerate(rows, 1))


def long_names():
    methods = [f"{SOLVER.format(number)}::{method}{ARGUMENTS}"
               for number, method in [("float", "assemble"), ("double", "assemble"),
                                      ("double", "factorise")]]
    queries = [f"select count(*) from orders where customer in (select id from {table} "
               "where country = ? and city = ?) order by the date of the first payment"
               for table in ("buyers", "guests")]
    return tree_of(
        (0, "main", 100 * MS, {}), *((1, name, 30 * MS, {}) for name in methods),
        (2, "helper", MS, {"file": "/src/a/util.c", "line": 3}),
        (3, "helper", 2 * MS, {"file": "/src/b/util.c", "line": 9}),
        *((1, name, MS, {}) for name in queries))


def instances():
    """One line of a template, as scopes and as functions; and an allocator with many callers."""
    methods = [f"physics::discretisation::FiniteElementSolver<{arguments}>::"
               f"assemble_stiffness_matrix{ARGUMENTS}"
               for arguments in ["float, 3", "double, 3", "double, 2", "mesh::Cell, 2",
                                 "grid::Cell, 2", "std::complex<double>, 2"]]
    frames = [*({"function": name, "file": "/src/finite_elements.hpp", "line": 112}
                for name in methods),
              *({"function": name, "file": "/src/a.c", "line": 1 + i}
                for i, name in enumerate(["xmalloc", *(f"user{i}" for i in range(25))]))]
    heap = {"heap_calls": 1, "heap_bytes": MIB, "heap_peak_bytes": MIB, "heap_live_bytes": MIB}
    stacks = [*({"scope": 2 + i, "frames": [i], "samples": 30, "sampled_ns": MS, **heap}
                for i in range(6)),
              *({"scope": 1, "frames": [7 + i, 6], **heap} for i in range(25))]
    return {**tree_of((0, "main", 100 * MS, {}), *((1, name, MS, {}) for name in methods)),
            "version": 2, "frames": frames, "stacks": stacks}


def specks():
    """Two matches are far under a pixel wide, and one of those is in a scope that is so too."""
    return tree_of(
        (0, "main", 1000 * MS, {}), (1, "wide needle", 500 * MS, {}), (1, "hay", 400 * MS, {}),
        (3, "speck", 20, {}), (4, "deep needle", 10, {}), (2, "thin needle", 30, {}),
        *((3, f"straw {i}", 1000 - i % 1000, {}) for i in range(2500)))


def amounts():
    """Counts with runs, steps of both signs and every length of the packed form."""
    values = [5, 5, 5, 5, 5, 6, 7, 8, 9, 10, 26, 27, 1728, 2**31, 2**32 + 1, 2**50, 0, 3]
    return tree_of(*((0, f"s{i:02}", MS, {"count": value}) for i, value in enumerate(values)))


class Tables(Pages):
    scripts = "tables.test.mjs names.test.mjs legible.test.mjs metrics.test.mjs"

    def save_metrics(self):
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

    def make(self):
        self.save_metrics()
        self.save("instances.json", instances())
        self.record("all.json", everything(), KPROF_TRACE="1000")
        self.record("pool.json", pool())
        for name in "server", "wrapped", "stacks":
            shutil.copy(FIXTURES / f"version-2-{name}.json", self.folder / f"{name}.json")
        shutil.copy(FIXTURES / "version-2.json", self.folder / "full.json")
        self.save("names.json", long_names())
        self.save("overloads.json", tree_of(*((0, name, MS, {}) for name in OVERLOADS)))
        self.export("overloads")
        self.save("specks.json", specks())
        self.save("amounts.json", amounts())
        self.export("all pool server wrapped stacks full names instances specks amounts figures")
