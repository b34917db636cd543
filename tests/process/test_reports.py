"""The report at exit, the environment's options, and the content of files."""

import csv
import errno
import os
import pty
import re
import subprocess

from harness import MUSL, Profile, ProcessTest, main

ODD_NAMES = ['say "hi"', "back\\slash", "a,b", "two\nlines", "\x1b[31mred", "</script>", "=1+1",
             "-x", " @x", "宽字符", "\u202eflip", b"bad\xff", b"bad\xfe", "bad\ufffdff", ""]


class RequestedWrites(ProcessTest):
    def assert_whole(self, name):
        self.assertEqual(Profile(self.folder / name).nodes["main.solve"]["count"], 20)

    def test_the_file_comes_while_the_program_goes_on(self):
        self.run_scenario("requests_write", "now.json", "awaits it")
        self.assert_whole("now.json")

    def test_exit_does_not_lose_it(self):
        self.run_scenario("requests_write", "last.json", KPROF_OUTPUT="none")
        self.assertEqual(self.files(), ["last.json"])
        self.assert_whole("last.json")

    def test_exit_waits_for_a_slow_one(self):
        self.run_scenario("requests_slow_write", KPROF_OUTPUT="none")
        self.assert_whole("slow.json")

    def test_null_means_the_option(self):
        self.run_scenario("requests_write", KPROF_OUTPUT="p%n.json")
        self.assertEqual(self.files(), ["p1.json", "p2.json"])

    def test_an_empty_destination_is_refused(self):
        result = self.run_scenario("requests_write", " ", status=errno.EINVAL)
        self.assert_one_warning(result.stderr, "the destination is empty")

    def test_requests_wait_for_no_write_and_outlast_a_reset(self):
        result = self.run_scenario("requests_many_writes", KPROF_OUTPUT="none")
        self.assertRegex(result.stdout, r"^write_failed: .*a folder/.*\nwrite_failed: .*too many")
        self.assertEqual(self.files(), sorted(f"{i}.json" for i in range(16)))
        for name in self.files():
            self.assert_whole(name)


class ReportAtExit(ProcessTest):
    def test_the_tree_goes_to_stderr(self):
        result = self.run_scenario("simple", status=7, LANG="en_GB.UTF-8")
        self.assertEqual(result.stdout, "the program's own output\n")
        self.assertRegex(result.stderr, r"^kprof: \S+, [\d.]+ .?s, 1 thread, \d+ ns per scope\n\n")
        self.assertRegex(result.stderr, r"\nmain.* 1 .*100\.0%.*\n└─ solve.* 20 ")

    def test_nothing_recorded_is_silent_unless_asked(self):
        self.assertEqual(self.run_scenario("nothing", KPROF_OUTPUT="stderr,p.json").stderr, "")
        self.assertEqual(self.files(), [])
        self.assertEqual(self.run_scenario("nothing", "stderr").stderr,
                         "kprof: nothing was recorded\n")

    def test_exit_inside_scopes_reports_them_open(self):
        profile = self.profile_of("exits_inside", status=3)
        for path in ("a", "a.b", "a.b.c"):
            node = profile.nodes[path]
            self.assertEqual((node["count"], node["open"], node["min_ns"]), (0, 1, None))
            self.assertGreater(node["open_ns"], 900_000)

    def test_stdout_gets_it_after_the_programs_own_output(self):
        result = self.run_scenario("simple", status=7, KPROF_OUTPUT=" StdOut ")
        self.assertRegex(result.stdout, "^the program's own output\nkprof: ")
        self.assertTrue(result.stdout.isascii())

    def on_terminal(self, **variables):
        ours, theirs = pty.openpty()
        self.run_scenario("simple", status=7, stderr=theirs, TERM="xterm", **variables)
        text = os.read(ours, 65536)
        os.close(ours)
        os.close(theirs)
        return text

    def test_colour_is_for_terminals_only(self):
        self.assertIn(b"\x1b[1m", self.on_terminal())
        self.assertNotIn(b"\x1b", self.on_terminal(NO_COLOR="1"))
        self.assertNotIn("\x1b", self.run_scenario("simple", status=7, TERM="xterm").stderr)

    def test_both_clocks_agree_with_the_kernel(self):
        for clock in ("auto", "monotonic"):
            profile = self.profile_of("sleeps", KPROF_CLOCK=clock)
            inside, outside = map(int, self.result.stdout.split())
            self.assertTrue(inside * 0.99 <= profile.nodes["sleep"]["total_ns"] <= outside * 1.01)
        self.assertEqual(profile["clock"], "monotonic")


class Environment(ProcessTest):
    def test_it_overrides_the_program(self):
        result = self.run_scenario("sets_option", "view", "levels", KPROF_VIEW=" Paths\r")
        self.assertRegex(result.stderr, r"^ +\d\.\d\d pair")

    def test_off_is_final(self):
        result = self.run_scenario("sets_option", "enable", "on", KPROF_ENABLE="No")
        self.assertEqual(result.stderr, "")

    def test_a_bad_value_gets_one_warning_and_the_default(self):
        result = self.run_scenario("simple", status=7, KPROF_VIEW="tre\x1b")
        self.assert_one_warning(result.stderr, 'KPROF_VIEW="tre\\x1b" is ignored: it takes tree,')
        self.assertIn("`- solve", result.stderr)

    def test_a_near_miss_gets_one_warning(self):
        for name in ("KPROF_OUPUT", "KPROF_OUT", "KPROF_OUTPUT_FILE"):
            result = self.run_scenario("simple", status=7, KPROF_ROOT="/opt", **{name: "p.json"})
            self.assert_one_warning(result.stderr, f"{name} is ignored: did you mean KPROF_OUTPUT?")

    def test_an_empty_variable_is_unset(self):
        result = self.run_scenario("sets_option", "output", "stdout", KPROF_OUTPUT=" ")
        self.assertIn("solve", result.stdout)


class Files(ProcessTest):
    def test_json_has_the_documented_keys(self):
        profile = self.profile_of("simple", status=7)
        solve = profile.nodes["main.solve"]
        self.assertEqual((solve["count"], solve["counters"]), (20, {"flops": 30}))
        self.assertEqual(sum(count for _, count in solve["histogram"]), 20)
        self.assertTrue(solve["min_ns"] <= solve["p50_ns"] <= solve["p99_ns"] <= solve["max_ns"])
        self.assertTrue(solve["file"].endswith("reports.c"))
        self.assertIsNone(profile.nodes["main"]["stddev_ns"])
        self.assertEqual([node["count"] for node in profile["threads"][0]["nodes"]], [1, 20])

    def test_a_list_picks_formats_by_extension(self):
        process = self.start("simple", KPROF_OUTPUT="New/%h-%p-%r-%n.JSON, p.csv ,100%.txt,none",
                             PMI_RANK="3")
        self.assertEqual(self.finish(process, 7).stderr, "")
        name = f"New/{os.uname().nodename}-{process.pid}-3-1.JSON"
        self.assertEqual(self.files(), ["100%.txt", name, "p.csv"])
        self.assertEqual(Profile(self.folder / name)["rank"], 3)
        self.assertIn("\n3,1,solve,20,", (self.folder / "p.csv").read_text())
        self.assertIn("`- solve", (self.folder / "100%.txt").read_text())

    def test_odd_names_stay_text(self):
        result = self.run_scenario("names", *ODD_NAMES, KPROF_OUTPUT="p.json,p.csv,stderr")
        self.assertNotRegex(result.stderr, "[\x1b\u202e]")
        self.assertNotIn("</script>", (self.folder / "p.json").read_text())
        names = [node["name"] for node in Profile(self.folder / "p.json")["nodes"]
                 if node["parent"] == 0]
        self.assertEqual(len(set(names)), len(ODD_NAMES) + 1)
        self.assertEqual(names[:11], ODD_NAMES[:11])
        with open(self.folder / "p.csv", newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file, strict=True))
        self.assertEqual(len(rows), 2 * len(ODD_NAMES) + 1)
        self.assertLessEqual({'say "hi"', "a,b", "two\nlines", "'=1+1", "宽字符"},
                             {row["function"] for row in rows})
        self.assertIn("a,b.child", {row["path"] for row in rows})
        for row in rows:
            self.assertNotIn(None, row)
            for cell in row.values():
                self.assertNotRegex(cell, "^ *[=+@-]|\x1b")

    def test_a_decimal_comma_changes_no_file(self):
        subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", self.folder / "de_DE.UTF-8"],
                       check=True)
        texts = {}
        for locale in ("C.UTF-8", "de_DE.UTF-8"):
            process = self.start("in_locale", LC_ALL=locale,
                                 LOCPATH=f"{self.folder}:/usr/lib/locale",
                                 KPROF_OUTPUT="p.json,p.csv,p.txt", KPROF_VIEW="stats")
            number = self.finish(process).stdout
            texts[locale] = [re.sub(r'(id|unix_us)": \d+', "", (self.folder / name).read_text())
                             for name in ("p.json", "p.csv", "p.txt")]
        self.assertEqual(texts["C.UTF-8"], texts["de_DE.UTF-8"])
        # musl has no decimal comma.
        self.assertEqual(number, "1.5\n" if MUSL else "1,5\n")


if __name__ == "__main__":
    main()
