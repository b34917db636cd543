"""The profiles for tables.test.mjs."""

import shutil

from command import MS, everything, pool
from pages import FIXTURES, PageTest, by_hand, main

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


class Tables(PageTest):
    def test_tables(self):
        self.record("all.json", everything(), KPROF_TRACE="1000")
        self.record("pool.json", pool())
        for name in "server", "wrapped", "stacks":
            shutil.copy(FIXTURES / f"version-2-{name}.json", self.folder / f"{name}.json")
        shutil.copy(FIXTURES / "version-2.json", self.folder / "full.json")
        self.save("names.json", long_names())
        self.save("specks.json", specks())
        self.save("amounts.json", amounts())
        self.use_in_chromium("tables.test.mjs",
                             "all pool server wrapped stacks full names specks amounts")


if __name__ == "__main__":
    main()
