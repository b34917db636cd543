"""--help, --version and the man page."""

import pathlib
import re
import shutil
import subprocess

from command import CommandTest
from harness import COMMAND, main

COMMANDS = ["run", "report", "merge", "export", "diff", "top", "help"]
MANUAL = pathlib.Path(COMMAND[-1]).parent.parent / "kprof.1"
OPTIONS_PAGE = pathlib.Path(__file__).parent.parent.parent / "docs/reference/options.md"


class Help(CommandTest):
    def test_the_overview_lists_each_command(self):
        text = self.kprof("--help").stdout
        self.assertEqual(re.findall(r"^  (\w+)  ", text, re.MULTILINE), COMMANDS)
        self.assertEqual(self.kprof("help").stdout, text)

    def test_each_command_has_help_with_an_example(self):
        for command in COMMANDS:
            text = self.kprof(command, "--help").stdout
            self.assertEqual(self.kprof("help", command).stdout, text)
            self.assertIn(f"  kprof {command} ", text.split("Examples:")[1])
            self.assertLessEqual(max(map(len, text.splitlines())), 100)

    def test_version(self):
        self.assertRegex(self.kprof("--version").stdout, r"^kprof \d+\.\d+\.\d+\n$")

    def test_the_options_are_those_of_the_manual(self):
        listed = re.findall(r"^(KPROF_\w+)=", self.kprof("help", "options").stdout, re.MULTILINE)
        self.assertCountEqual(listed, re.findall(r"^\| `(KPROF_\w+)`", OPTIONS_PAGE.read_text(),
                                                 re.MULTILINE))

    def test_mistakes(self):
        self.assert_refused([], "--help")
        self.assert_refused(["reprot"], '"reprot"')
        self.assert_refused(["p.json"], "kprof report p.json")
        self.assert_refused(["help", "me"], '"me"')
        for flag in ["--dep", "3"], ["--dep=3"]:
            self.assert_refused(["report", "-v", "flat", "p.json", *flag], "--depth in full")

    def test_the_man_page(self):
        if not shutil.which("groff"):
            self.skipTest("groff is not installed")
        page = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", MANUAL],
                              capture_output=True, text=True, check=True)
        self.assertEqual(page.stderr, "")
        for part in [f"kprof {name} " for name in COMMANDS] + ["--fail-above", "KPROF_TRACE"]:
            self.assertIn(part, page.stdout)


if __name__ == "__main__":
    main()
