"""kprof diff by the metrics that are amounts: counters, heap figures, joules and samples."""

import re

from command import MS, ODD_NAMES, CommandTest, begin, count, scope, write
from harness import main

CLEAR = "no rise over 5% found"
CANNOT_TELL = "^cannot tell whether it rose by over 5%; too little data to judge "


def profile(key, own, **top):
    """`own` maps each path, parents first, to its own amount or None. "" is outside any scope."""
    paths = [path for path in own if path]
    nodes = [{"id": i, "parent": paths.index(parent) + 1 if parent else 0, "name": name,
              "count": 1, "total_ns": MS, **({} if own[path] is None else {key: own[path]})}
             for i, path in enumerate(paths, 1) for parent, _, name in [path.rpartition(".")]]
    return {"format": "kprof", "version": 1, "nodes": nodes, **top,
            **({key: own[""]} if "" in own else {})}


def heap(own=None, **more):
    return profile("self_heap_bytes", {**(own or {}), **more})


def joules(**own):
    return profile("self_energy_j", own)


def on_stacks(amounts, figures=lambda amount: {"heap_bytes": amount}):
    """A program without scopes. Each key is a stack's frames, as names or as (key, value) pairs."""
    frames, stacks = [], []
    for key, amount in amounts.items():
        own = [{"function": name} for name in key.split()] if isinstance(key, str) else [dict(key)]
        stacks.append({"scope": 0, "frames": list(range(len(frames), len(frames) + len(own))),
                       **figures(amount)})
        frames += [{"kind": "called", "line": len(frames) + 1, **frame} for frame in own]
    return {"format": "kprof", "version": 2, "nodes": [], "frames": frames, "stacks": stacks}


def sampled(**samples):
    return on_stacks(samples, lambda amount: {"samples": amount, "sampled_ns": amount * 4 * MS})


def counted(**amounts):
    return [scope(name, MS, count("n", amount)) for name, amount in amounts.items()]


class AmountTest(CommandTest):
    def compare(self, metric, olds, news, *flags, status=0):
        """A run is a profile, steps to record, or the name of a file."""
        names = []
        for side, runs in ("old", olds), ("new", news):
            for number, run in enumerate(runs):
                names.append(run if isinstance(run, str) else f"{side}{number}.json")
                if not isinstance(run, str):
                    (self.save if isinstance(run, dict) else self.record)(names[-1], run)
        names.insert(len(olds), "--vs")
        self.text = self.kprof("diff", *names, *(["--metric", metric] if metric else []), *flags,
                               status=status).stdout
        lines = self.text.splitlines()
        table = lines[3:lines.index("", 3)]
        self.rows = {label: re.sub(" +", " ", rest).strip()
                     for line in table for label, _, rest in [line.partition("  ")]}
        self.verdict = lines[-1]

    def gate(self, metric, old, new, status, limit="5%"):
        self.compare(metric, [old], [new], "--fail-above", limit, status=status)

    def gate_runs(self, metric, olds, news, status):
        self.compare(metric, olds, news, "--fail-above", "5%", status=status)


class Exact(AmountTest):
    def test_the_limit_is_exact_for_a_scope_however_small(self):
        for new, status in (1051, 1), (1050, 0), (1049, 0), (900, 0):
            self.gate("heap-bytes", heap(big=10**9, small=1000), heap(big=10**9, small=new), status)
            self.assertEqual(self.verdict, CLEAR if status == 0 else
                             "regression: a rise of over 5%; the most was added in small")
        self.assertEqual(self.rows["small"], "-100 B 1000 B 900 B -10% less")
        self.assertEqual(self.text.splitlines()[0],
                         "kprof: from old0.json to new0.json, by bytes allocated")
        self.assertNotIn("drift", self.text)

    def test_the_limit_is_exact_for_the_whole(self):
        self.gate("heap-bytes", heap(a=1000), heap(a=1000, b=49), 0)
        self.gate("heap-bytes", heap(a=1000), heap(a=1000, b=51), 1)
        self.assertEqual(self.rows, {"b": "+51 B 51 B new", "a": "0 B 1000 B 1000 B 0% no change",
                                     "(whole program)": "1000 B 1051 B +5.1% more, FAILS"})
        self.assertRegex(self.verdict, " added in b$")

    def test_one_byte_shows(self):
        self.gate("heap-bytes", heap(a=10**12), heap(a=10**12 + 1), 1, limit="0")
        self.assertEqual(self.rows["a"],
                         "+1 B 1000000000000 B 1000000000001 B +0.0000000001% more, FAILS")
        self.gate("heap-bytes", heap(a=100000), heap(a=105001), 1)
        self.assertIn("+5.001%", self.rows["a"])

    def test_without_a_gate(self):
        self.compare("heap-bytes", [heap(a=1000, b=7)], [heap(a=999, b=7)])
        self.assertEqual(self.verdict, "1 scope changed; the most was saved in a")
        self.compare("heap-bytes", [heap(a=1000)], [heap(a=1000)])
        self.assertEqual(self.verdict, "no change found")

    def test_the_scope_that_fails_is_blamed(self):
        self.gate("heap-bytes", heap({"big": 10**6, "small": 0, "small.inner": 100}),
                  heap({"big": 10**6 + 5000, "small": 0, "small.inner": 200}), 1)
        self.assertRegex(self.verdict, r" small\.inner$")

    def test_a_rise_from_zero_and_a_fall_to_it(self):
        quiet, loud = heap(big=10**6, hot=None, idle=None), heap(big=10**6, hot=64, idle=None)
        self.gate("heap-bytes", quiet, loud, 1, limit="1000%")
        self.assertEqual(self.rows["hot"], "+64 B 0 B 64 B up from 0, FAILS")
        self.assertNotIn("idle", self.rows)
        self.gate("heap-bytes", loud, quiet, 0)
        self.assertEqual(self.rows["hot"], "-64 B 64 B 0 B -100% less")
        self.gate("heap-bytes", heap(a=0), heap(a=0), 0)
        self.assertEqual(self.verdict, CLEAR)

    def test_scopes_that_come_and_go_move_no_total(self):
        plain = scope("a", MS, count("n", 10), count("n", 90))
        nested = scope("a", MS, count("n", 10), counted(b=90))
        bare = [count("n", 100), scope("c", MS)]
        for old, new in (counted(a=100), counted(b=100)), (plain, nested), (plain, bare):
            self.gate("n", old, new, 0)
            self.assertEqual(self.verdict, CLEAR)
            self.gate("n", new, old, 0)
        self.gate("n", nested, plain, 0)
        self.assertEqual(self.rows["a"], "+90 10 100 10x more, offset elsewhere")
        self.assertEqual(self.rows["a.b"], "-90 90 vanished")

    def test_amounts_outside_any_scope(self):
        self.gate("n", [count("n", 100), counted(a=1000)], [count("n", 110), counted(a=1000)], 1)
        self.assertRegex(self.verdict, r" added in \(outside any scope\)$")
        self.gate("n", [count("n", 1), counted(a=1000)], [count("n", 2), counted(a=1000)], 0)
        self.assertRegex(self.rows["(outside any scope)"], "too small to fail$")
        self.gate("n", [count("n", 100)], [count("n", 110)], 1)
        self.assertEqual(self.rows, {"(whole program)": "100 110 +10% more, FAILS"})

    def test_calls(self):
        old, new = (scope("main", [scope("a", MS)] * calls) for calls in (100, 106))
        self.gate("calls", old, new, 1)
        self.assertEqual(self.rows["main.a"], "+6 100 106 +6.0% more, FAILS")
        self.assertEqual(self.rows["main"], "0 1 1 0% no change")
        self.gate("calls", new, old, 0)

    def test_negative_counters(self):
        for new, status in (-94, 1), (-96, 0), (50, 1), (-200, 0):
            self.gate("n", counted(a=-100), counted(a=new), status)
        self.assertEqual(self.rows["a"], "-100 -100 -200 -100% less")
        self.gate("n", counted(a=100, b=-100), counted(a=100, b=-100), 0)
        self.assertEqual(self.verdict, CLEAR)

    def test_the_rounding_of_fractions_is_no_change(self):
        self.gate("n", counted(a=0.3), counted(a=0.1 + 0.2), 0, limit="0")
        self.assertEqual(self.rows["a"], "0 0.3 0.3 0% no change")
        self.gate("n", counted(a=0.3), counted(a=0.300001), 1, limit="0")

    def test_a_counter_that_is_not_finite_is_refused(self):
        self.record("good.json", counted(a=1))
        self.record("huge.json", counted(a=1e308))
        self.record("bad.json", counted(a=1e308), counted(a=1e308))
        for bad in "huge.json", "bad.json":
            for files in ["good.json", bad], [bad, "good.json"]:
                self.assert_refused(["diff", *files, "-m", "n"], bad, "not finite")

    def test_a_counter_that_only_the_new_build_has(self):
        self.gate(" N ", scope("a", MS), counted(a=3), 1)
        self.assertEqual(self.rows["a"], "+3 0 3 up from 0, FAILS")
        self.assertIn(", by n\n", self.text)
        self.gate_runs("n", [counted(a=3)] * 2, [counted(a=3), scope("a", MS)], 0)

    def test_a_missing_metric_lists_those_of_the_file(self):
        self.record("with.json", counted(a=3))
        self.record("without.json", scope("a", MS, count("other", 1)))
        self.save("heap.json", heap(a=1))
        for files, metric in [("with without", "n"), ("without without", "n"),
                              ("heap without", "heap-bytes"), ("without heap", "heap-bytes")]:
            self.assert_refused(["diff", *(f"{name}.json" for name in files.split()), "-m", metric],
                                f'without.json has no metric "{metric}"', "host, calls, other")

    def test_a_counter_may_have_any_name(self):
        for name in "calls", "\x1b[31mred", "%s%n":
            old, new = ([scope(each, count(name, n)) for each in ODD_NAMES] for n in (1, 2))
            self.gate("counter:" + name, old, new, 1)
            self.assertNotIn("\x1b", self.text)

    def test_the_variable_does_not_choose_what_a_gate_checks(self):
        self.record("old.json", counted(a=1))
        self.record("new.json", counted(a=2))
        self.kprof("diff", "old.json", "new.json", "--fail-above", "5%", KPROF_METRIC="n")

    def test_runs_that_agree_are_exact_and_others_have_noise(self):
        def runs(*amounts):
            return [counted(a=amount) for amount in amounts]
        self.gate_runs("n", runs(1000, 1000), runs(1051, 1051, 1051), 1)
        self.assertNotIn("disagree", self.text)
        self.gate_runs("n", runs(900, 1000, 1100), runs(960, 1060, 1160), 0)
        self.assertRegex(self.verdict, CANNOT_TELL)
        self.assertIn("disagree", self.text)
        self.gate_runs("n", runs(999, 1000, 1001), runs(1059, 1060, 1061), 1)
        # Student's t for 4 degrees at 1.8% is 3.11, and the deviation of the difference is 0.816.
        self.assertEqual(self.rows["a"], "+60 1000 1060 +6.0% +5.7% to +6.3% more, FAILS")
        self.gate_runs("n", runs(999, 1000, 1001), runs(1039, 1040, 1041), 0)
        self.assertEqual(self.verdict, CLEAR)
        self.gate_runs("n", runs(0, 0, 1), runs(100, 101, 100), 1)
        self.gate_runs("n", runs(0, 0, 0), runs(0, 1, 0), 0)
        self.gate_runs("n", runs(80, 120), runs(800, 1200), 1)

    def test_a_merged_profile_is_the_average_of_its_parts(self):
        self.record("one.json", counted(a=1000))
        self.kprof("merge", *["one.json"] * 3, "-o", "three.json")
        self.gate("n", "one.json", "three.json", 0, limit="0")
        self.assertEqual(self.rows["a"], "0 1000 1000 0% no change")

    def test_an_unfinished_run_is_judged_by_the_call(self):
        self.record("p.json", begin("main"), count("n", 1), [counted(a=10)] * 50,
                    write("early.json"), count("n", 1), [counted(a=10)] * 50, write("late.json"),
                    [counted(a=12)] * 100, write("worse.json"))
        self.gate("n", "early.json", "late.json", 0)
        self.assertEqual(self.rows["main.a"], "0 500 500 0% 50 0% no change")
        self.assertRegex(self.rows["main"], "still open$")
        self.assertRegex(self.verdict, CANNOT_TELL)
        self.gate("n", "early.json", "worse.json", 1)
        self.assertRegex(self.rows["main.a"], r" \+13% more per call, FAILS$")

    def test_an_unfinished_run_can_have_too_much_already(self):
        self.record("p.json", begin("a"), count("n", 50), write("early.json"), count("n", 60),
                    write("late.json"))
        self.gate("n", counted(a=100), "early.json", 0)
        self.assertRegex(self.verdict, CANNOT_TELL)
        self.gate("n", counted(a=100), "late.json", 1)

    def test_a_level_is_compared_as_it_stands(self):
        def checkpoint(live, calls):
            saved = self.record("p.json", begin("main"), [scope("a", MS)] * calls)
            saved["nodes"][1]["self_heap_live_bytes"] = live
            return {**saved, "occasion": "checkpoint"}
        self.gate("heap-live", checkpoint(1000, 10), checkpoint(1051, 20), 1)
        self.assertIn("levels are those of that moment", self.text)
        self.gate("heap-live", checkpoint(1000, 20), checkpoint(1049, 10), 0)
        self.assertEqual(self.verdict, CLEAR)

    def test_changes_lead_a_crowd_of_sampled_functions(self):
        def run(side):
            rare = {f"rare{i}": 1 + 6 * (i % 2 == side) for i in range(40)}
            return sampled(main=400 + 40 * side, small=20 - 20 * side, **rare)

        self.compare(None, [run(0)], [run(1)])
        self.assertEqual([line.split()[0] for line in self.text.splitlines()[3:7]],
                         ["small", "main", "(whole", "and"], self.text)
        self.assertIn("and 40 more, of which 0 changed", self.text)

    def test_nameless_code_is_matched_across_folders(self):
        old, new = (on_stacks({(("object", f"/{build}/libz.so"), ("offset", 1)): 8})
                    for build in "ab")
        self.compare(None, [old], [new])
        self.assertEqual(self.rows["libz.so"], "0 B 8 B 8 B 0% no change")

    def test_a_function_has_one_row_for_all_its_lines_and_callers(self):
        old = {"main walk walk alloc": 600, "main walk": 100, "main alloc": 300}
        self.gate("heap-bytes", on_stacks(old), on_stacks({**old, "main walk walk": 50}), 1)
        self.assertEqual(self.rows, {"walk": "+50 B 700 B 750 B +7.1% more, FAILS",
                                     "main": "0 B 1000 B 1050 B +5.0% more",
                                     "alloc": "0 B 900 B 900 B 0% no change",
                                     "(whole program)": "1000 B 1050 B +5.0% more"})
        self.assertRegex(self.verdict, " added in walk$")

    def test_unfinished_runs_without_scopes_show_only_how_far_they_got(self):
        unfinished = {"occasion": "checkpoint"}
        self.gate("sampled", {**sampled(f=100), **unfinished}, {**sampled(f=400), **unfinished}, 0)
        self.assertEqual(self.rows["f"], "+1.20 s 400 ms 1.60 s +300% still open")
        self.assertIn("without scopes its amounts show only how far it got", self.text)
        self.assertRegex(self.verdict, CANNOT_TELL)
        self.gate("sampled", sampled(f=100), {**sampled(f=400), **unfinished}, 1)

    def test_code_without_a_name_goes_by_its_object(self):
        old, new = (on_stacks({(("object", "libz.so.1"), ("offset", at)): 1000}) for at in (16, 32))
        self.compare("heap-bytes", [old], [new])
        self.assertEqual(self.rows["libz.so.1"], "0 B 1000 B 1000 B 0% no change")
        self.assertEqual(self.verdict, "no change found")


class Inexact(AmountTest):
    def test_samples_are_the_default_without_scopes_and_judged_by_their_number(self):
        self.gate(None, sampled(hot=1000, warm=14, rare=2), sampled(hot=1300, warm=18, fresh=50), 1)
        self.assertIn(", by sampled time\n", self.text)
        self.assertRegex(self.rows["hot"], r"^\+1.20 s 4.00 s 5.20 s \+30% .* more, FAILS$")
        self.assertEqual(self.rows["fresh"], "+200 ms 200 ms new")
        for name in "warm", "rare":
            self.assertRegex(self.rows[name], " too little data$")
        self.assertRegex(self.verdict, " added in hot$")
        for metric in "sampled", "samples":
            self.gate(metric, sampled(hot=100), sampled(hot=130), 0)
            self.assertRegex(self.verdict, CANNOT_TELL)
            self.gate(metric, sampled(hot=1300), sampled(hot=1000), 0)
            self.assertEqual(self.verdict, CLEAR)

    def test_joules_drift_as_times_do(self):
        self.gate("joules", joules(a=100), joules(a=125), 1)
        self.assertEqual(self.rows["a"], "+25 J 100 J 125 J +25% +5.1% to +49% more, FAILS")
        self.gate("joules", joules(a=100), joules(a=110), 0)
        self.assertRegex(self.verdict, CANNOT_TELL)
        self.assertIn("drift is taken to be 5%", self.text)
        self.gate("joules", joules(a=125), joules(a=100), 0)
        self.assertEqual(self.verdict, CLEAR)
        olds = [joules(a=each) for each in (99, 100, 101, 100, 100)]
        self.gate_runs("joules", olds, [joules(a=each) for each in (109, 110, 111, 110, 110)], 1)
        self.gate_runs("joules", olds, olds, 0)
        self.assertEqual(self.verdict, CLEAR)

    def test_a_tiny_scope_cannot_fail(self):
        self.gate("joules", joules(a=1000, b=1), joules(a=1000, b=2), 0)
        self.assertRegex(self.rows["b"], "more, too small to fail$")

    def test_an_estimate_is_marked_and_trusted_less(self):
        def guessed(amount):
            saved = joules(a=amount, b=1000)
            saved["nodes"][0]["estimated_j"] = amount
            return saved
        self.gate("joules", guessed(100), guessed(150), 0)
        self.assertRegex(self.rows["a"], r"est\. 100 J est\. 150 J .* too little data$")
        self.gate("joules", guessed(100), guessed(400), 1)

    def test_a_scope_that_no_reading_covered_is_not_zero(self):
        self.gate("joules", joules(a=1000, b=None), joules(a=1000, b=50), 0)
        self.assertRegex(self.rows["b"], "^50 J too little data$")


if __name__ == "__main__":
    main()
