"""Exports the pages of exact profiles, for a *.test.mjs to use in a browser."""

import os
import pathlib
import shutil
import subprocess
import sys

import harness
from command import CommandTest

HERE = pathlib.Path(__file__).resolve().parent
FIXTURES = HERE.parent / "fixtures"
LARGEST, MIB = 2**63 - 1, 2**20
MARKUP = "</script><img src=x>"


def by_hand(nodes=(), **members):
    return {"format": "kprof", "version": 1, "nodes": list(nodes), **members}


class PageTest(CommandTest):
    def save_view(self, name, profile, view, *flags):
        text = self.kprof("report", f"{profile}.json", "--view", view, *flags).stdout
        (self.folder / f"{name}.txt").write_text(text, encoding="utf-8")

    def use_in_chromium(self, scripts, profiles, **variables):
        """The scripts share one browser."""
        for name in profiles.split():
            self.kprof("export", f"{name}.json", "-o", f"{name}.html")
        imports = "".join(f'import "{(HERE / each).as_uri()}";' for each in scripts.split())
        result = subprocess.run(["node", "--input-type=module", "-e", imports], cwd=self.folder,
                                check=False, env={**os.environ, **variables})
        self.assertEqual(result.returncode, 0)

    def use_in_firefox(self, script, profiles):
        self.use_in_chromium(script, profiles, PAGE_BROWSER="firefox-esr")


def main(browser="chromium-headless-shell"):
    if not (shutil.which("node") and shutil.which(browser)
            and (HERE.parents[1] / "node_modules/playwright-core").exists()):
        print(f"skipped: needs node, {browser}, and `npm ci` in tests/")
        sys.exit(harness.SKIPPED)
    harness.main()
