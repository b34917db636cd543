"""Exports the pages of exact profiles, for a *.test.mjs to use in a browser."""

import os
import pathlib
import shutil
import subprocess
import sys
import tempfile

import harness
from command import CommandTest

HERE = pathlib.Path(__file__).resolve().parent
FIXTURES = HERE.parent / "fixtures"
LARGEST, MIB = 2**63 - 1, 2**20
MARKUP = "</script><img src=x>"
STRING = "std::__cxx11::basic_string<char>"
# As GCC spells them. The last three were too long to record, and two differ only in the lost end.
OVERLOADS = [
    f"company::product::storage::detail::VeryLongConcurrentHashTableImplementation<K, V>::{end}"
    for end in [f"insert_or_assign(const K&, V) [K = {STRING}; V = std::vector<int>]",
                f"insert_or_assign(const K&) [K = {STRING}; V = std::vector<int>]",
                f"insert_or_assign(const K&, V) [K = long int; V = {STRING}]",
                f"lookup(const K&) [K = {STRING}; V = std::...#beb56107",
                "lookup(const K&) [K = long int; V = std::__cxx11::basic_string<ch...#766568be",
                "lookup(const K&) [K = long int; V = std::__cxx11::basic_string<ch...#0badcafe"]]


def by_hand(nodes=(), **members):
    return {"format": "kprof", "version": 1, "nodes": list(nodes), **members}


class Pages(CommandTest):
    """Its make() leaves in `folder` what the `scripts` use."""
    scripts = ""

    def save_view(self, name, profile, view, *flags):
        text = self.kprof("report", f"{profile}.json", "--view", view, *flags).stdout
        (self.folder / f"{name}.txt").write_text(text, encoding="utf-8")

    def export(self, *profiles):
        for name in " ".join(profiles).split():
            self.kprof("export", f"{name}.json", "-o", f"{name}.html")


def main(subjects, browser):
    """All share one browser, whose start and first pages take seconds. Arguments pick scripts."""
    if not (shutil.which("node") and shutil.which(browser)
            and (HERE.parents[1] / "node_modules/playwright-core").exists()):
        print(f"skipped: needs node, {browser}, and `npm ci` in tests/")
        sys.exit(harness.SKIPPED)
    owners = {script: subject for subject in subjects for script in subject.scripts.split()}
    scripts = sys.argv[1:] or list(owners)
    with tempfile.TemporaryDirectory() as root:
        for subject in {owners[script] for script in scripts}:
            pages = subject()
            pages.folder = pathlib.Path(root, subject.__name__)
            pages.folder.mkdir()
            pages.make()
        paths = [f"{owners[script].__name__}/{script}" for script in scripts]
        sys.exit(subprocess.call(["node", HERE / "run.mjs", *paths], cwd=root,
                                 env={**os.environ, "PAGE_BROWSER": browser}))
