"""Where `kprof diff -o` writes its page. tests/cli/page tests what the page shows."""

import gzip
import json
import os
import re

from command import MS, CommandTest, scope
from harness import main

GATE = ("diff", "old.json", "new.json", "--fail-above", "10%")


class Output(CommandTest):
    def setUp(self):
        super().setUp()
        for name, ms in ("old", 10), ("new", 20):
            self.record(f"{name}.json", [scope("solve", ms * MS)] * 50)
        self.text = self.kprof(*GATE, status=1).stdout

    def read(self, name):
        return (self.folder / name).read_bytes()

    def test_the_text_and_the_status_stay(self):
        for name in "d.html", "D.HTM", "d.html.gz":
            result = self.kprof(*GATE, "-o", name, status=1)
            self.assertEqual((result.stdout, result.stderr), (self.text, ""))
        pieces = re.search(rb'id="data-outcome".*?>text:(.*)', self.read("d.html"))[1]
        self.assertEqual("".join(json.loads(pieces)), self.text.splitlines()[-1])
        self.assertEqual(self.read("D.HTM"), self.read("d.html"))
        self.assertEqual(gzip.decompress(self.read("d.html.gz")), self.read("d.html"))
        self.kprof("diff", "old.json", "new.json", "--output=d.html")

    def test_the_policy_is_that_of_a_profiles_page(self):
        self.kprof(*GATE, "-o", "d.html", status=1)
        self.kprof("export", "old.json", "-o", "p.html")
        own, usual = (re.findall(rb'content="(default-src.*)"', self.read(name))
                      for name in ("d.html", "p.html"))
        self.assertEqual((own, len(own)), (usual, 1))

    def test_other_endings_are_refused(self):
        for name in "d.txt", "d.json", "d", "-", "":
            self.assert_refused([*GATE, "-o", name], f'"{name}" must end in .html')
        self.assertEqual(self.files(), ["new.json", "old.json"])

    def test_no_input_is_overwritten(self):
        before = self.read("new.json")
        (self.folder / "soft.html").symlink_to("new.json")
        os.link(self.folder / "new.json", self.folder / "hard.html")
        for name in "new.json", "./soft.html", "hard.html":
            self.assert_refused([*GATE, "-o", name], "would overwrite the profile new.json")
        self.assertEqual(self.read("new.json"), before)

    def test_a_failed_write_still_gives_the_verdict(self):
        (self.folder / "full.html").symlink_to("/dev/full")
        for name, cause in ("old.json/d.html", "Not a directory"), ("full.html", "No space left"):
            result = self.kprof(*GATE, "-o", name, status=2)
            self.assertEqual(result.stdout, self.text)
            self.assertIn(f"cannot write {name}: {cause}", result.stderr)

    def test_a_failed_comparison_leaves_the_earlier_page(self):
        (self.folder / "d.html").write_text("earlier")
        self.assert_refused(["diff", "old.json", "missing.json", "-o", "d.html"], "missing.json")
        self.assertEqual(self.read("d.html"), b"earlier")


if __name__ == "__main__":
    main()
