"""What the modes of kprof run have in common: the program's process, and where profiles go."""

import os
import shutil
import signal
import subprocess
import sys

from harness import Profile, environment, main, wait_until
from subjects import ModeTest, by_chance, calls_under, figures, program

ALL = ["--functions", "--lines", "--heap"]


class Modes(ModeTest):
    @by_chance
    def test_modes_and_scopes_make_one_tree(self):
        for name in "mixed", "mixed_with_static_core":
            profile = self.profile(ALL, name, "nests")
            self.assertEqual(calls_under(profile, "scenario_nests"), {
                "outer": 1, "outer.fill": 3, "outer.fill.inner": 3, "outer.busy": 1})
            inner, busy = (profile.nodes[f"scenario_nests.outer.{path}"]
                           for path in ("fill.inner", "busy"))
            self.assertEqual(inner["heap_bytes"], 120)
            self.assertEqual(figures(profile)["heap_calls"], 3)
            self.assertGreater(busy["samples"], figures(profile)["samples"] / 2)
            self.assertEqual(busy["heap_live_bytes"], 0)
            self.assertNotIn("counters", {**inner, **busy})
            self.assertEqual([line for line in self.result.stderr.splitlines()
                              if "perf_event_open" not in line], [])

    def test_a_program_without_libkprof_is_pointed_to_the_modes(self):
        self.assertRegex(self.kprof("run", program("restricted"), "refused", "/bin/true").stderr,
                         r"^kprof: \S+ is not linked with libkprof; `kprof run --lines`.*\n$")
        for name in "mixed", "mixed_with_static_core":
            self.assertNotIn("not linked", self.kprof("run", program(name), "nests").stderr)

    def test_a_python_script_is_pointed_to_the_package(self):
        error = self.kprof("run", "--heap", "-o", "p.json", sys.executable, "-Sc", "").stderr
        self.assertIn("`python -m kprof SCRIPT`", error)
        self.assertNotIn("build it with -g", self.kprof("run", "--heap", "ls").stderr)

    def test_warnings_have_names(self):
        self.profile(["--functions"], "mixed", "leaves_one_open")
        self.assert_one_warning(self.result.stderr, 'when "scenario_leaves_one_open" ended')
        self.assertIn("--exclude", self.result.stderr)

    def test_a_function_and_its_own_scope_are_told_apart(self):
        self.assertEqual(calls_under(self.profile(["--functions"], "mixed", "names_itself"),
                                     "scenario_names_itself"), {"solve()": 2, "solve().solve": 2})

    def test_longjmp_out_of_a_function_and_its_scope(self):
        profile = self.profile(["--functions"], "mixed", "jumps")
        self.assertEqual(calls_under(profile, "scenario_jumps"),
                         dict.fromkeys(["fail", "fail.abandoned", "fill", "fill.inner"], 1000))
        self.assertEqual(profile.warnings(), {"unclosed_scope"})

    def test_samples_of_the_hooks_are_one_row(self):
        frames = self.profile(ALL, "calls", "is_busy")["frames"]
        self.assertIn("(kprof)", {frame.get("object") for frame in frames})
        self.assertNotIn("/src/preload/", str(frames))

    @by_chance
    def test_the_other_commands_take_such_profiles(self):
        for flags, name, scenario, scope in [(ALL, "mixed", "nests", "busy"),
                                             (["--heap"], "memory", "allocates",
                                              "scenario_allocates"),
                                             (["--lines"], "memory", "spins_on_threads", "spin")]:
            once = figures(self.profile(flags, name, scenario))
            self.kprof("merge", "p.json", "p.json", "-o", "sum.json")
            self.assertEqual(figures(Profile(self.folder / "sum.json")),
                             {key: 2 * value for key, value in once.items()})
            for form in "folded", "csv", "hatchet", "html":
                self.assertIn(scope, self.kprof("export", "p.json", "-f", form, "-o", "-").stdout)
            self.kprof("export", "p.json", "-o", "p.pb.gz")
            self.assertIn(scope, self.kprof("diff", "p.json", "sum.json", "--all").stdout)

    def test_destinations(self):
        result = self.kprof("run", "--heap", "-v", " Heap", "-o", "a/%r-%%.json,b.CSV,c.txt,-",
                            program("memory"), "allocates", PMI_RANK="2")
        self.assertEqual(self.files(), ["a/2-%.json", "b.rank2.CSV", "c.rank2.txt"])
        self.assertIn("heap: 1103 allocations", result.stdout)
        self.assertEqual((self.folder / "c.rank2.txt").read_text(), result.stdout)
        self.assertIn(",1000,1000000,1000000,,", (self.folder / "b.rank2.CSV").read_text())

    def test_stream_words(self):
        for words, expected in [("stdout", (1, 0)), ("STDERR", (0, 1)), ("none", (0, 0)),
                                ("stderr,stdout", (1, 1))]:
            result = self.kprof("run", "--heap", "-o", words, program("memory"), "allocates")
            self.assertEqual((result.stdout.count("heap: "), result.stderr.count("heap: ")),
                             expected)
        self.assertEqual(self.files(), [])

    def test_a_destination_that_fails(self):
        error = self.kprof("run", "--functions", "-o", "/dev/null/p.json", program("calls"),
                           "counts", status=3).stderr
        self.assertIn("cannot write /dev/null/p.json", error)
        self.assertIn("fibonacci", error)

    def test_a_wrapper_script_leaves_the_name_to_its_program(self):
        result = self.kprof("run", "--functions", "-o", "p.json", "sh", "-c",
                            'cat; cd /; "$0" threads; exit 9', program("calls"),
                            stdin="in", status=9)
        self.assertEqual((result.stdout, result.stderr, self.files()), ("in", "", ["p.json"]))

    def test_a_shell_that_allocates_gives_way_to_its_program(self):
        command = ["/bin/sh", "-c", 'ls >/dev/null; "$0" allocates; exit 0', program("memory")]
        self.kprof("run", "--heap", "-o", "p.json", *command)
        self.assertEqual(figures(Profile(self.folder / "p.json"))["heap_calls"], 1103)
        self.assertEqual(self.other_profile()["program"], "/bin/sh")
        error = self.kprof("run", "--heap", *command).stderr
        self.assertEqual(error.count("heap: "), 1)
        self.assertIn("2 processes that ran only the system's code", error)
        self.kprof("run", "--heap", "-o", "all/%p.json", *command)
        self.assertEqual(len(os.listdir(self.folder / "all")), 3)

    def test_limits_of_the_process_are_explained(self):
        for limit, words in [("-f 64", ["calls and times are missing", "count as \"(unknown)\""]),
                             ("-v 60000", ["could not map"])]:
            error = self.kprof("run", "--functions", "--heap", "-o", "none", "sh", "-c",
                               f'ulimit {limit}; exec "$0" branches', program("calls")).stderr
            for each in words:
                self.assertIn(each, error)

    def test_the_program_inherits_only_what_it_would_have(self):
        def prepare():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

        for probe in ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"], ["ls", "/proc/self/fd"]:
            direct, wrapped = (
                subprocess.check_output(before + probe, preexec_fn=prepare, env=environment(),
                                        stderr=subprocess.DEVNULL)
                for before in ([], self.command + ["run", "--heap", "-o", "none"]))
            self.assertEqual(wrapped, direct)

    def test_signals_are_passed_on_and_the_calls_are_kept(self):
        for options, number in ([], signal.SIGTERM), (["report-on-term=on"], signal.SIGINT):
            process = self.start_until_ready("run", "--functions", *options, program("calls"),
                                             "waits")
            process.send_signal(number)
            self.assertRegex(self.finish(process, -number).stderr, r"leaf[ *]+5 ")

    def test_checkpoints_have_names(self):
        process = self.start_until_ready("run", "--functions", "-c", "20ms", "-o", "p.json",
                                         program("calls"), "waits")
        path = self.folder / "p.json"
        wait_until(lambda: path.exists() and "scenario_waits.branch" in Profile(path).nodes)
        process.terminate()
        self.assertEqual(self.finish(process, -signal.SIGTERM).stderr, "")
        self.assertEqual(Profile(path).nodes["scenario_waits"]["open"], 1)

    def test_a_daemon_is_reported_later_and_nothing_is_left(self):
        scratch = self.folder / "tmp"
        scratch.mkdir()
        self.profile(["--functions"], "calls", "daemonises", TMPDIR=str(scratch))
        self.assertIn("left processes running", self.result.stderr)
        self.assertEqual(len(os.listdir(scratch)), 1)
        (self.folder / "go").touch()
        wait_until(lambda: not os.listdir(scratch))
        self.assertEqual(self.other_profile().nodes["scenario_daemonises.branch.leaf"]["count"], 7)

    def test_a_static_program_behind_a_wrapper(self):
        for mode in "--functions", "--heap":
            self.assertIn("if env starts one of yours, that is static",
                          self.kprof("run", mode, "env", program("memory_static"), "forks").stderr)
        self.assertNotIn("one of yours",
                         self.kprof("run", "--functions", "env", program("memory"), "forks").stderr)

    def test_programs_that_cannot_be_profiled(self):
        self.assert_refused(["run", "--lines", program("memory_static"), "forks"], "-static")
        self.assert_refused(["run", "--heap", program("memory_with_sanitizer")], "-fsanitize")
        error = self.kprof("run", "--heap", "no-such-program", status=127).stderr
        self.assertEqual(error, "kprof: cannot run no-such-program: command not found\n")

    def test_a_program_that_is_rebuilt_during_the_run(self):
        shutil.copy(program("calls"), self.folder / "app")
        result = self.kprof("run", "--functions", "-o", "p.json", "sh", "-c",
                            './app threads; rm app; cp -p "$0" app', program("mixed"))
        self.assert_one_warning(result.stderr, "app was replaced")

    def test_a_set_uid_program(self):
        if os.getuid() != 0:
            self.skipTest("only root can give a file to another user")
        shutil.copy(program("memory"), self.folder / "app")
        os.chown(self.folder / "app", 65534, -1)
        os.chmod(self.folder / "app", 0o4755)
        self.assert_refused(["run", "--heap", "./app", "forks"], "set-uid", "a copy")

    def test_flags_that_do_not_fit(self):
        for flags, words in [(["--exclude", "f"], "--functions"), (["-v", "heap"], "needs --"),
                             (["--heap", "-v", "json"], "callers, top-down"),
                             (["--lines", "report_signal=URG"], "SIGURG")]:
            self.assert_refused(["run", *flags, "touch", "ran"], words)
        self.assertIn("KPROF_ENABLE", self.kprof("run", "--heap", "enable=off", "true").stderr)
        self.assertEqual(self.files(), [])

    def test_an_install_that_was_moved(self):
        build = os.environ["BUILD"]
        subprocess.run([os.environ["CMAKE"], "--install", build, "--prefix", self.folder / "old"],
                       check=True, stdout=subprocess.DEVNULL)
        moved = (self.folder / "old").rename(self.folder / "new place")
        (self.folder / "link").symlink_to(moved / "bin" / "kprof")
        self.command = [str(self.folder / "link")]
        profile = self.profile(ALL, "memory", "allocates")
        self.assertEqual(figures(profile)["heap_calls"], 1103)
        maps = self.kprof("run", "--heap", "-o", "none", "cat", "/proc/self/maps").stdout
        self.assertIn("new place", maps)
        self.assertNotIn(build, maps)


main()
