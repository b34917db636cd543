"""Names that are shortened stay apart."""

import itertools
import re

from command import MS, CommandTest
from harness import main

STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"


def vector(element):
    """As g++ spells it."""
    space = " " * element.endswith(">")
    return f"std::vector<{element}, std::allocator<{element}{space}> >"


def method(number, dimensions, parameter):
    return (f"physics::discretisation::Solver<{vector(vector(number))}, {dimensions}>::"
            f"assemble({parameter} const&)")


class LongNames(CommandTest):
    def save_names(self, names):
        """Each is a function in stacks.json and a scope in scopes.json, the heaviest first."""
        times = [(900 - i) * MS for i in range(len(names))]
        start = {"format": "kprof", "version": 2}
        self.save("stacks.json", {
            **start, "nodes": [],
            "frames": [{"function": name, "file": "/a.cc", "line": 1} for name in names],
            "stacks": [{"scope": 0, "frames": [i], "samples": 99, "sampled_ns": ns}
                       for i, ns in enumerate(times)]})
        self.save("scopes.json", {**start, "nodes": [
            {"id": i + 1, "parent": 0, "name": name, "count": 1, "total_ns": times[i]}
            for i, name in enumerate(names)]})

    def labels(self, *arguments):
        """The shortened names of the first table, which ends with a blank line."""
        table = next(part for part in self.kprof(*arguments).stdout.split("\n\n") if ".." in part)
        cells = re.split(r" {2,}|\n|[|`]- ", table)
        return [cell for cell in cells if ".." in cell]

    def assert_apart(self, names):
        self.save_names(names)
        views = "flat", "lines", "top-down", "bottom-up", "callers"
        for arguments in [*(["report", "stacks.json", "--threshold", "0", "-v", view]
                            for view in views),
                          ["report", "scopes.json", "-v", "callers"],
                          ["diff", "stacks.json", "stacks.json", "--all"]]:
            labels = self.labels(*arguments)
            self.assertEqual([len(labels), len(set(labels))], [len(names)] * 2, (arguments, labels))

    def test_instances_and_overloads(self):
        self.assert_apart([method(*each) for each in itertools.product(
            ["float", "double", "int", "int*", "long", "long long", "mesh::Cell", "grid::Cell"],
            [2, 3], [STRING, vector("int"), "vector"])])

    def test_a_large_family(self):
        self.assert_apart([method("float", i, "int") for i in range(300)])

    def test_names_that_differ_in_their_middle(self):
        self.assert_apart([f"{'é' * 60}_{word}_{'x' * 80}" for word in ("a", "b", "ab", "ü", "ö")])

    def test_the_tag_says_what_differs(self):
        self.save_names([method("float", 3, "int"), method("double", 3, "int"),
                         method("double", 3, STRING), f"alone<{vector(STRING)}>()"])
        tags = [label.partition(")")[2] for label in self.labels("report", "stacks.json", "-v",
                                                                 "flat")]
        self.assertEqual(tags, [" {float}", " {double int}", " {double basic_string}", ""])


if __name__ == "__main__":
    main()
