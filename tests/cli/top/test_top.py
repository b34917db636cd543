"""kprof top, into a pipe."""

import os
import pathlib
import signal
import subprocess
import time

from command import (MS, ODD_NAMES, SECOND, US, begin, count, everything, on_device, scope,
                     span_begin, thread)
from following import FollowingTest, rows
from harness import SANITIZER, environment, main, wait_until

# Each screen of these ends with the line on `main`.
FIRST = [begin("main"), scope("load", 1500 * MS, count("files", 8)),
         scope("step", 500 * MS, count("bytes", 1000))]
NEXT = [[scope("step", 10 * MS, count("bytes", 5000)) for _ in range(98)],
        [scope("step", 510 * MS) for _ in range(2)], 2 * SECOND]


def ago(seconds):
    return int(time.time() - seconds) * 10**6


class Top(FollowingTest):
    def follow(self, profile, *flags, **changes):
        self.publish(profile, **changes)
        self.top = self.start("top", *flags, "p.json", ASAN_OPTIONS="")
        return self.screen()

    def screen(self):
        lines = [self.top.stdout.readline()]
        while "  main" not in lines[-1]:
            self.assertTrue(lines[-1], lines)
            lines.append(self.top.stdout.readline())
        return "".join(lines)

    def once(self, profile, **changes):
        self.publish(profile, **changes)
        return self.kprof("top", "-n", "1", "p.json").stdout

    def test_rates_are_those_of_the_last_interval(self):
        first, second, last = self.checkpoints(FIRST, NEXT, scope("save", SECOND))
        screen = self.follow(first)
        self.assertIn("rates over the run so far, 2.00 s", screen)
        self.assertEqual(rows(screen)["load"], "0.5 75.0% 75.0%".split() + ["1.50", "s"] * 4)
        self.assertEqual(rows(screen)["files"], "in load 4".split())

        self.publish(second)
        screen = self.screen()
        self.assertIn("running; data is", screen)
        self.assertIn("rates over the last 4.00 s", screen)
        self.assertEqual(rows(screen)["scope"], "calls/s self total mean p99 p99.9 max".split())
        self.assertEqual(rows(screen)["step"][:5], "25 50.0% 50.0% 20.0 ms".split())
        self.assertAlmostEqual(float(rows(screen)["step"][5]), 510, delta=510 * 0.024)
        self.assertEqual(rows(screen)["main"], "0 50.0% 100.0%".split())
        self.assertEqual(rows(screen)["bytes"], "in step 122 k".split())
        self.assertEqual(rows(screen)["thread"][-3:], "6.00 s main".split())
        self.assertNotIn("load", screen)

        self.publish(last, occasion="exit")
        screen = self.screen()
        self.assertIn("the program has exited", screen)
        self.assertEqual(rows(screen)["save"][:2], ["1", "100.0%"])
        self.assertEqual(self.finish(self.top).stderr, "")

    def test_sorting(self):
        profile, = self.checkpoints([scope("a", scope("long", 90 * MS), MS),
                                     [scope("often", MS)] * 50, [scope("b", 40 * MS)] * 3])
        self.publish(self.with_amounts(profile, "wait_ns", a=0, long=0, often=MS, b=2 * MS))
        for key, order in (("self", "b long often a"), ("Total", "b a long often"),
                           ("calls", "often b long a"), ("max", "a long b often"),
                           ("name", "a b long often"), ("wait", "b often")):
            screen = self.kprof("top", "-n1", "--sort", key, "p.json").stdout
            names = " ".join(row[0] for row in self.scopes(screen)[1:])
            self.assertTrue(names.startswith(order), f"{key}: {names}")
        self.assert_refused(["top", "-n1", "--sort", "size", "p.json"], '"size"')

    def test_the_slowest_calls_are_those_of_the_interval(self):
        first, second = self.checkpoints(
            [begin("main"), scope("request", SECOND)],
            [scope("request", MS), scope("request", MS, scope("flush", 40 * MS))])
        self.assertIn("\nslowest calls\n 41.0 ms of request, at 1.04 s, 40.0 ms in flush\n\n",
                      self.second_screen(first, second))

    def test_device_time_and_counters_outside_any_scope(self):
        work = [count("items", 3), begin("main")]
        first, second = self.checkpoints(
            [work, on_device("gemm", SECOND, SECOND)],
            ["}", work, [on_device("gemm", 100 * MS, 20 * US) for _ in range(5)],
             SECOND - 100 * US])
        self.follow(first, "-n", "2")
        self.publish(second)
        screen = self.screen()
        table = rows(screen)
        self.assertIn("the last 1.00 s; 100% is 1.00 s in scopes, 500 ms on the gpu\n", screen)
        self.assertEqual(table["scope"][-3:], ["gpu", "gpu", "mean"])
        self.assertEqual(table["gemm"][-3:], ["100.0%", "100", "ms"])
        self.assertEqual(table["items"], ["3"])
        self.finish(self.top)

    def with_amounts(self, profile, key, outside=None, **selves):
        for node in profile["nodes"]:
            if node["name"] in selves:
                node[f"self_{key}"] = selves[node["name"]]
        if outside is not None:
            profile[f"self_{key}"] = outside
        return profile

    def second_screen(self, first, second, *flags):
        self.follow(first, "-n", "2", *flags)
        self.publish(second)
        screen = self.screen()
        self.finish(self.top)
        return screen

    def scopes(self, screen):
        return [line.split() for line in screen.strip().split("\n\n")[1].splitlines()]

    def test_by_joules(self):
        first, second = self.checkpoints(FIRST, NEXT)
        screen = self.second_screen(
            self.with_amounts(first, "energy_j", 1, main=2, load=50, step=10),
            self.with_amounts(second, "energy_j", 5, main=26, load=50, step=22), "-m", " Joules")
        self.assertIn("the last 4.00 s\nby joules: 100% is 40 J; outside any scope: 4 J\n", screen)
        self.assertEqual(self.scopes(screen), [line.split() for line in (
            "scope calls/s self total self/s total/s",
            "main 0 60.0% 90.0% 6 J 9 J", "step 25 30.0% 30.0% 3 J 3 J")])

    def test_a_level_is_shown_as_it_stands_even_in_an_idle_scope(self):
        first, second = self.checkpoints(FIRST, NEXT)
        self.with_amounts(first, "heap_live_bytes", load=6000, step=9000)
        self.with_amounts(second, "heap_live_bytes", load=6000, step=2000)
        screen = self.second_screen(first, second, "-m", "heap-live")
        self.assertIn("\nby live bytes: 100% is 7.81 KiB\n", screen)
        self.assertEqual(self.scopes(screen), [line.split() for line in (
            "scope calls/s self total self now total now", "load 0 75.0% 75.0% 5.86 KiB 5.86 KiB",
            "step 25 25.0% 25.0% 1.95 KiB 1.95 KiB", "main 0 0.0% 100.0% 0 B 7.81 KiB")])
        self.assertNotIn("load", self.second_screen(first, second))

    def test_a_program_without_scopes_lists_its_functions(self):
        self.save("p.json", {
            "format": "kprof", "version": 2, "nodes": [],
            "frames": [{"kind": "called", "function": name} for name in ("small", "large")],
            "stacks": [{"scope": 0, "frames": [i], "heap_bytes": size, "heap_calls": 1}
                       for i, size in enumerate((100, 2048))]})
        self.assertRegex(self.kprof("top", "-n", "1", "p.json").stdout,
                         r"function\n +1 +2.00 KiB +large\n +1 +100 B +small\n")

    def test_by_a_counter_even_while_it_stands_still(self):
        first, second = self.checkpoints(FIRST, [NEXT, count("bytes", 1470000)])
        screen = self.second_screen(first, second, "-m", "bytes")
        self.assertIn("\nby bytes: 100% is 1.96 M\n", screen)
        self.assertEqual(self.scopes(screen), [line.split() for line in (
            "scope calls/s self self/s", "main 0 75.0% 368 k", "step 25 25.0% 122 k")])
        self.assertIn("\nby files: 100% is 0\n", self.second_screen(first, second, "-m", "files"))

    def test_by_device_time_and_by_host_time_alone(self):
        profile, = self.checkpoints([on_device("gemm", 3 * SECOND, SECOND // 2),
                                     scope("io", 3 * SECOND // 2)])
        self.publish(profile)
        screen = self.kprof("top", "-n", "1", "-m", "device", "p.json").stdout
        self.assertEqual(self.scopes(screen)[1],
                         "gemm 0.5 100.0% 100.0% 1.50 s 1.50 s".split() + ["3.00", "s"] * 4)
        for flags, first in ([], "gemm"), (["-m", "host"], "io"):
            screen = self.kprof("top", "-n", "1", *flags, "p.json").stdout
            self.assertEqual(self.scopes(screen)[1][0], first)

    def test_without_host_time_it_goes_by_what_there_is(self):
        profile, = self.checkpoints([scope("a"), scope("b"), SECOND])
        screen = self.once(self.with_amounts(profile, "heap_bytes", a=1, b=3))
        self.assertIn("\nby bytes allocated: 100% is 4 B\n", screen)

    def test_a_metric_may_arrive_late(self):
        first, second = self.checkpoints(FIRST, scope("step", SECOND, count("errors", 3)))
        self.assertIn('so far the profile has no metric "errors"; it has host, calls, files, bytes',
                      self.follow(first, "-n", "2", "-m", "errors"))
        self.publish(second)
        self.assertEqual(rows(self.screen())["step"], ["1", "100.0%", "3"])
        self.finish(self.top)

    def test_a_metric_that_never_arrives_is_an_error(self):
        first, second = self.checkpoints(FIRST, NEXT)
        lack = 'p.json has no metric "byte"; it has host, calls, files, bytes'
        self.follow(first, "-m", "byte")
        self.assert_refused(["top", "-n", "1", "-m", "byte", "p.json"], lack)
        self.publish(second, occasion="exit")
        self.assertEqual(self.top.wait(120), 2)
        self.assertIn(lack, self.top.stderr.read())
        self.assert_refused(["top", "-m", "joules", "p.json"], "KPROF_SENSORS")

    def test_what_is_open_on_each_thread_and_in_spans(self):
        profile, = self.checkpoints([thread("worker", scope("task", 9 * SECOND)), begin("main"),
                                     span_begin(0, "request"), SECOND, begin("lock"), 2 * SECOND])
        worker, = (each for each in profile["threads"] if each["name"] == "worker")
        task, = (node for node in profile["nodes"] if node["name"] == "task")
        worker["finished"] = False
        for node in task, worker["nodes"][0]:
            node.update(open=1, open_ns=8 * SECOND)
        self.assertRegex(self.once(profile), r'open now +for  in\n'
                         r'thread \d+ "worker" +8.00 s  task\n'
                         r'a span +3.00 s  main > request\n'
                         r'thread \d+ "replay".* 2.00 s  main > lock\n$')

    def test_a_reset_and_a_restart_begin_again(self):
        first, second, reset = self.checkpoints(FIRST, NEXT, ["r", scope("step", SECOND)])
        self.follow(first)
        self.publish(reset)
        screen = self.screen()
        self.assertIn("since a reset, 1.00 s", screen)
        self.assertEqual(rows(screen)["step"][:2], ["1", "100.0%"])
        for profile, pid, span in [(first, self.program.pid, "2.00"), (second, os.getpid(), "6.00"),
                                   (first, os.getpid(), "2.00")]:
            self.publish(profile, pid=pid, occasion="request")
            self.assertIn(f"a new run so far, {span} s", self.screen())

    def test_a_restart_with_the_same_pid_is_told_by_its_start(self):
        first, second = self.checkpoints(FIRST, NEXT)
        self.follow(first)
        self.publish(second, start_unix_us=second["start_unix_us"] + 1)
        self.assertIn("a new run so far, 6.00 s", self.screen())

    def test_a_bad_or_missing_file_is_waited_out(self):
        first, second, third = self.checkpoints(FIRST, NEXT, SECOND)
        self.follow(first)
        self.publish('{"format": "kpr')
        self.assertIn("p.json: it is truncated", self.top.stderr.readline())
        self.publish(second)
        self.assertIn("the last 4.00 s", self.screen())
        (self.folder / "p.json").unlink()
        self.assertIn("p.json: No such file", self.top.stderr.readline())
        self.publish(third)
        self.assertIn("the last 1.00 s", self.screen())

    def test_it_ends_when_the_program_is_killed(self):
        self.follow(self.checkpoints(FIRST)[0])
        self.program.kill()  # It stays a zombie.
        self.assertIn("has ended without a last profile", self.screen())
        self.finish(self.top)

    def test_a_program_in_a_container_is_followed(self):
        first, second = self.checkpoints([FIRST, 3600 * SECOND], NEXT)
        self.program.communicate()
        self.assertIn("or is in a container", self.follow(first, occasion="checkpoint"))
        self.publish(second)
        self.assertIn("running; data is", self.screen())

    def test_a_file_that_will_not_change_is_shown_and_ends_it(self):
        profile, = self.checkpoints(FIRST)
        self.program.communicate()
        for changes, words in [
                ({"occasion": "exit"}, "has exited; data is 3 h old\nrates over the whole run"),
                ({"occasion": "termination"}, "told to stop, and has ended"),
                ({"occasion": "termination", "signal": 11}, "the program has crashed;"),
                ({"occasion": "checkpoint"}, "stale: the program has ended"),
                ({"host": "elsewhere"}, "stale: the program has probably ended"),
                ({"merged": 2, "number": 0}, "a merged profile")]:
            self.publish(profile, unix_us=ago(3 * 3600), **changes)
            self.assertIn(words, self.kprof("top", "p.json").stdout)

    def test_stale_goes_by_how_often_it_was_written(self):
        profile, = self.checkpoints(FIRST)
        profile.update(occasion="checkpoint", number=10, unix_us=ago(180))
        self.assertIn("\nrunning; data is", self.once(profile, wall_ns=10000 * SECOND))
        self.assertIn("stale: the process is there", self.once(profile, wall_ns=500 * SECOND))
        self.assertIn("stale: the file is no longer", self.once(profile, host="elsewhere"))
        self.assertIn("stale", self.follow(profile))
        self.publish(profile, number=11, unix_us=ago(0))
        self.assertIn("\nrunning; data is", self.screen())

    def test_it_ends_when_its_reader_does(self):
        self.follow(self.checkpoints(FIRST)[0])
        self.top.stdout.close()
        self.assertEqual(self.top.wait(120), 0)

    def test_names_stay_text(self):
        profile, = self.checkpoints([[scope(name, MS, count(name, 1)) for name in ODD_NAMES],
                                     [begin(name) for name in ODD_NAMES[:7]]])
        screen = self.once(profile, program="\x1b[2J", host="\x1b[2J")
        self.assertIn(r"two\nlines > \x1b[31mred", screen)
        self.assertTrue(screen.replace("\n", "").isprintable())

    def test_unknown_and_huge_figures(self):
        profile = self.record("all.json", everything())
        self.assertIn("warnings\n", self.once(profile))
        screen = self.once(profile, wall_ns=None, unix_us=None)
        self.assertIn("no rates", screen)
        self.assertNotIn("calls/s", screen)
        most = 2**63 - 1
        first, second = self.checkpoints(FIRST, NEXT)
        self.follow(first, "-n", "2", occasion="checkpoint", unix_us=0, wall_ns=most - 1)
        for node in second["nodes"]:
            node.update(count=most, total_ns=most)
        self.publish(second, unix_us=most, wall_ns=most)
        self.assertIn("the last 1 ns", self.screen())
        self.finish(self.top)

    def test_bad_input(self):
        self.assert_refused(["top", "p.json"], "p.json: No such file")
        for text, cause in ("", "it is empty"), ("{}", "not a kprof profile"):
            self.publish(text)
            self.assert_refused(["top", "p.json"], "p.json", cause)
        os.mkfifo(self.folder / "fifo")
        self.assert_refused(["top", "fifo"], "regular file")
        self.assert_refused(["top", "."], "Is a directory")
        self.assert_refused(["top", "-"], "stdin")
        self.assert_refused(["top", "-n", "0", "p.json"], "--frames")

    def test_memory_stays_flat(self):
        if SANITIZER:
            self.skipTest("a sanitizer holds on to freed memory")
        profile, = self.checkpoints([[scope(f"s{i}", MS) for i in range(500)], FIRST])
        self.follow(profile)
        sizes = []
        for number in range(2, 10):
            self.publish(profile, number=number)
            self.screen()
            # The end of a screen is written before its memory is freed.
            self.publish("")
            self.top.stderr.readline()
            sizes.append(int(pathlib.Path(f"/proc/{self.top.pid}/statm").read_text().split()[0]))
        # A profile takes over 40 pages. Reading the empty file may be under way again.
        self.assertLess(min(sizes[-2:]) - min(sizes[:2]), 40, sizes)

    def test_a_real_program(self):
        program = subprocess.Popen(
            self.command + ["run", "-o", "p.json", "-c", "10ms", os.environ["REPLAY"]],
            stdin=subprocess.PIPE, cwd=self.folder, env=environment(), bufsize=0)
        self.addCleanup(program.__exit__, None, None, None)
        self.addCleanup(program.kill)
        program.stdin.write(b"{ main\n+ 1000000000\n")
        wait_until(lambda: "p.json" in self.files() and self.load("p.json")["wall_ns"])
        self.top = self.start("top", "p.json")
        self.assertIn(f"pid {program.pid} on", self.screen())
        program.send_signal(signal.SIGKILL)
        self.assertIn("has ended without a last profile", self.finish(self.top).stdout)


main()
