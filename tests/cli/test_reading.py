"""Profile files: as kprof writes them, as other tools leave them, and broken."""

import collections
import json
import os
import pathlib
import random
import re
import shutil
import subprocess

from command import ODD_NAMES, CommandTest, everything, on_device, scope, write
from harness import environment, main

FIXTURES = pathlib.Path(__file__).parent / "fixtures"
FORMATS_PAGE = FIXTURES.parents[2] / "docs/reference/formats.md"
SITE_KEYS = {"samples": "samples", "cpu_ns": "sampled_ns", "allocations": "heap_calls",
             "bytes": "heap_bytes", "peak_bytes": "heap_peak_bytes",
             "live_bytes": "heap_live_bytes"}
SITE_COUNTERS = {"samples": "cpu samples", "allocations": "heap allocations", "bytes": "heap bytes"}
VIEWS = ["tree", "flat", "paths", "stats", "levels", "threads", "kernels", "steps"]


def bare(*nodes, **keys):
    """Only what the format requires. A node is (id, parent) and more keys."""
    return {"format": "kprof", "version": 1, **keys,
            "nodes": [{"id": number, "parent": parent, "name": f"n{number}", "count": 1,
                       "total_ns": 5, **dict(*more)} for number, parent, *more in nodes]}


def keys_in(value):
    """Without the names of counters and gauges, which are the user's."""
    if isinstance(value, dict):
        return set(value).union(*(keys_in(list(each.values()) if key == "gauges" else each)
                                  for key, each in value.items() if key != "counters"))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def backwards(value):
    """The same with the keys of each object in the opposite order."""
    if isinstance(value, dict):
        return {key: backwards(value[key]) for key in reversed(value)}
    return list(map(backwards, value)) if isinstance(value, list) else value


def chain(depth):
    return [(number + 1, number) for number in range(depth)]


class Reading(CommandTest):
    def views(self, path):
        return [self.kprof("report", path, "--view", view).stdout for view in VIEWS]

    def test_each_view_is_the_librarys_own(self):
        steps = [everything(), [scope(name, 5) for name in ODD_NAMES]]
        for view in VIEWS:
            self.record("p.json", steps, KPROF_OUTPUT="p.json,p.txt,p.csv", KPROF_VIEW=view)
            self.assertEqual(self.kprof("report", "p.json", "--view", view).stdout,
                             (self.folder / "p.txt").read_text(encoding="utf-8"))
            self.kprof("export", "p.json", "--view", view, "-o", "again.csv")
            self.assertEqual((self.folder / "again.csv").read_bytes(),
                             (self.folder / "p.csv").read_bytes())

    def assert_comes_back_whole(self, path):
        self.kprof("merge", path, "-o", "again.json")
        before, after = self.load(path), self.load("again.json")
        changing = "version", "occasion", "signal", "number", "resets"
        kept = {key: value for key, value in before.items() if key not in changing}
        # A finding's figure and words are worked out again, by today's rules.
        for finding in kept.get("findings", []):
            del finding["figure"], finding["text"]
        if "sites" in before.get("sources", {}):
            self.assert_sites_became_stacks(kept, after)
        self.assert_within(kept, after)

    def assert_sites_became_stacks(self, old, new):
        """Then it changes `old` as the upgrade from version 1 should have."""
        made_up = set()
        for node in old["nodes"]:
            is_stand_in = (node["name"] in ("(whole run)", "(sampled cpu time)")
                           and "file" not in node)
            if is_stand_in or node["parent"] in made_up:
                made_up.add(node["id"])
        scopes = {0: old, **{node["id"]: node for node in old["nodes"]}}
        old["nodes"] = [node for node in old["nodes"] if node["id"] not in made_up]
        new_ids = {0: 0, **dict.fromkeys(made_up, 0),
                   **{node["id"]: number for number, node in enumerate(old["nodes"], 1)}}
        expected, found = collections.Counter(), collections.Counter()
        for site in old["sources"].pop("sites"):
            place = new_ids[site["scope"]], *map(site.get, ("file", "line", "function", "module"))
            expected.update({(*place, key): site.get(was, 0) for was, key in SITE_KEYS.items()})
            counters = scopes[site["scope"]]["counters"]
            for key, name in SITE_COUNTERS.items():
                counters[name] = counters.get(name, 0) - site.get(key, 0)
                if not counters[name]:
                    del counters[name]
        for stack in new["stacks"]:
            [frame] = [new["frames"][index] for index in stack["frames"]]
            place = stack["scope"], *map(frame.get, ("file", "line", "function", "object"))
            found.update({(*place, key): stack.get(key, 0) for key in SITE_KEYS.values()})
        self.assertEqual(+found, +expected)
        for number in made_up:
            old.setdefault("counters", {}).update(scopes[number].get("counters", {}))
            if "timeline" in old:
                old["timeline"]["missing"] -= scopes[number]["count"]
        for before, after in zip([old, *old["nodes"]], [new, *new["nodes"]]):
            self.assertEqual(after.get("counters", {}), before.pop("counters", {}))
        holders = [old, *old["threads"], *old.get("sensors", [])]
        for each in (each for holder in holders
                     for each in holder.get("nodes", holder.get("scopes", []))):
            each.update({key: new_ids[each[key]] for key in ("id", "parent") if key in each})
        for track in old.get("timeline", {}).get("tracks", []):
            for event in track["events"] if track["kind"] != "steps" else []:
                event[0] = new_ids[event[0]]

    def assert_within(self, part, whole, where=""):
        """Later versions may write more keys."""
        if isinstance(part, dict):
            for key, value in part.items():
                self.assertIn(key, whole, where)
                self.assert_within(value, whole[key], f"{where}.{key}")
        elif isinstance(part, list):
            self.assertEqual(len(part), len(whole), where)
            for place, (a, b) in enumerate(zip(part, whole)):
                self.assert_within(a, b, f"{where}[{place}]")
        elif isinstance(part, float):
            self.assertAlmostEqual(part, whole, delta=abs(part) * 1e-12, msg=where)
        else:
            self.assertEqual(part, whole, where)

    def test_nothing_is_lost_in_reading(self):
        sampled = [on_device("outer", 900 + i * i, on_device("inner", 70 + i)) for i in range(99)]
        self.record("p.json", everything(), sampled, [scope(name, 5) for name in ODD_NAMES],
                    KPROF_TRACE="100", KPROF_ASYNC_SAMPLE="2")
        self.assert_comes_back_whole("p.json")

    def test_every_format_version_opens_whole(self):
        fixtures = sorted(FIXTURES.glob("version-*.json"))
        self.assertTrue(fixtures)
        for fixture in fixtures:
            with self.subTest(fixture.name):
                self.assert_comes_back_whole(str(fixture))

    def test_a_scope_of_the_program_stays_after_a_merge_with_a_stand_in(self):
        self.kprof("merge", str(FIXTURES / "merged-namesakes-1.json"), "-o", "again.json")
        self.assertEqual([(node["name"], node.get("counters", {}).get("heap bytes"))
                          for node in self.load("again.json")["nodes"]],
                         [("(whole run)", 7), ("(sampled cpu time)", None)])

    def test_the_fixtures_and_the_manual_have_the_same_keys(self):
        used = set().union(*(keys_in(self.load(path)) for path in FIXTURES.glob("version-*.json")))
        described = FORMATS_PAGE.read_text(encoding="utf-8").split("## JSON\n")[1].split("\n## ")[0]
        self.assertEqual(used - set(re.findall(r"`(\w+)`", described)), set())
        listed = re.findall(r"^\|(?: \|)?([^|]*)", described, re.MULTILINE)
        self.assertEqual(set(re.findall(r"`([a-z0-9_]+)`", "".join(listed))) - used, set())

    def test_reals_are_read_to_the_last_bit(self):
        """Each is merged with its negative, which is spelt with an exponent."""
        draw = random.Random(1)
        reals = [f"{draw.random() * 10 ** draw.randrange(-3, 16):.{draw.randrange(1, 18)}f}"
                 for _ in range(500)] + ["9007199254740993.0", "900719925474099.3", "0.0"]
        for name, spelling in ("a.json", "{}"), ("b.json", "-{}e0"):
            counters = ", ".join(f'"{i}": {spelling.format(real)}' for i, real in enumerate(reals))
            (self.folder / name).write_text(
                f'{{"format": "kprof", "version": 2, "nodes": [], "counters": {{{counters}}}}}')
        self.kprof("merge", "a.json", "b.json", "-o", "sum.json")
        self.assertEqual(list(self.load("sum.json")["counters"].values()), [0] * len(reals))

    def test_reformatted_files_read_the_same(self):
        profile = self.record("p.json", everything(), scope("宽 é", 5), KPROF_TRACE="100")
        shuffled = {**profile, "nodes": random.Random(1).sample(profile["nodes"],
                                                                len(profile["nodes"]))}
        text = json.dumps(profile, indent="\t", sort_keys=True, ensure_ascii=False)
        variants = {"sorted": text, "crlf": text.replace("\n", "\r\n") + "\r\n",
                    "bom": "\ufeff" + text, "shuffled": json.dumps(shuffled),
                    "reals": json.dumps(json.loads(text, parse_int=float)),
                    "backwards": json.dumps(backwards(profile)),
                    "many keys": json.dumps({"more": {f"k{n}": 0 for n in range(9999)}, **profile}),
                    "more keys": json.dumps({**profile, "later": {"a": [1]}})}
        if shutil.which("jq"):
            variants["jq"] = subprocess.check_output(["jq", "-S", "."], input=text, text=True)
        wanted = self.views("p.json")
        for name, variant in variants.items():
            with self.subTest(name):
                (self.folder / "v.json").write_bytes(variant.encode())
                self.assertEqual(self.views("v.json"), wanted)

    def test_a_keyword_may_have_capitals_and_spaces(self):
        track = {"kind": " Thread ", "events": [[1, 0, 5]]}
        self.save("p.json", bare((1, 0), timeline={"tracks": [track]}))
        merged = json.loads(self.kprof("merge", "p.json", "-o", "-").stdout)
        self.assertEqual([each["kind"] for each in merged["timeline"]["tracks"]], ["thread"])

    def test_the_history_of_the_longest_run_can_be_read_again(self):
        history = {"slice_ns": 8, "count": [1, 2], "total_ns": [1, 4]}
        self.save("p.json", bare((1, 0, {"count": 3, "history": history}), wall_ns=2**63 - 1))
        self.kprof("merge", "p.json", "-o", "again.json")
        self.kprof("merge", "again.json", "-o", "third.json")
        self.assertEqual(sum(self.load("third.json")["nodes"][0]["history"]["count"]), 3)

    def test_the_largest_deviation_can_be_read_again(self):
        self.save("p.json", bare((1, 0, {"count": 4, "stddev_ns": 2**63 - 1})))
        self.kprof("merge", "p.json", "-o", "again.json")
        self.assertEqual(self.load("again.json")["nodes"][0]["stddev_ns"], 9e18)
        self.kprof("report", "again.json")

    def test_stdin(self):
        text = json.dumps(bare((1, 0, {"total_ns": 2 * 10**9})))
        self.assertEqual(self.kprof("report", "-", "-v", "paths", stdin=text).stdout,
                         "     2.00 n1\n")
        self.assert_refused(["report", "-"], "stdin", "empty")

    def test_what_a_file_does_not_say_is_blank(self):
        self.save("p.json", bare((1, 0), (2, 1, {"count": None, "min_ns": None})))
        self.assertEqual(self.kprof("report", "p.json").stdout.splitlines()[2:],
                         ["scope   calls   total       %    self    mean",
                          "n1          1    5 ns  100.0%    0 ns    5 ns",
                          "`- n2       0    5 ns  100.0%    5 ns"])

    def test_the_deepest_tree_opens(self):
        self.save("p.json", bare(*reversed(chain(1024))))
        self.assertIn("n1024", self.kprof("report", "p.json").stdout)

    def test_broken_files_are_refused_by_cause(self):
        whole = json.dumps(self.record("good.json", everything(), KPROF_TRACE="100"))
        cases = [
            ("", "empty"), (" \r\n", "empty"), (whole[:len(whole) // 2], "truncated"),
            ("{", "truncated"), ("kprof: ./a.out, 1 ms\n", "not a kprof profile"),
            ("\x1f\0\0\0", "not a kprof profile"), ([1], "not a kprof profile"),
            ({"traceEvents": []}, "not a kprof profile"), (whole + whole, "bad JSON at line 1"),
            ('{"a": 1,}\n', "bad JSON"), (whole + ' "', "bad JSON"), ("5", "not a kprof profile"),
            (bare(pid=2**63), "too big integer"), (bare(pid=2**64 + 1), "too big integer"),
            ('{"a": 1e999}', "overflow"), ('{"a": NaN}', "bad JSON at line 1, column 7"),
            ('{"a":\n\n tru, "b": 1}', "line 3"), ('{"a":' * 5000, "limit of 2048"),
            (bare(version=3), "version 3"), (bare(version="1"), '"version" is not a number'),
            ({"format": "kprof", "version": 1}, '"nodes" is missing'),
            (bare((1, 2), (2, 1)), "cycle"), (bare((1, 1)), "cycle"),
            (bare(*[(n + 1, (n + 1) % 3000 + 1) for n in range(3000)]), "cycle"),
            (bare((1, 0), (2, 7)), "nodes[1]: the parent 7 of node 2 is missing"),
            (bare((1, 0), (1, 0)), "used twice"), (bare(*chain(1025)), "limit of 1024"),
            (bare((1, 0, {"total_ns": -1})), '"total_ns" is negative'),
            (bare((1, 0, {"count": "many"})), '"count" is not a number'),
            (bare((1, 0, {"open_ns": 6})), '"open_ns" is more than'),
            (bare((1, 0, {"name": "x" * 70000})), "limit of 65536"),
            (bare((1, 0, {"histogram": [1]})), '"histogram"'),
            (bare(threads=[{"nodes": [{"id": 4}]}]), "threads[0]: it refers to node 4"),
            (bare(timeline={"tracks": [{"kind": "thread", "events": [[4, 0, 0]]}]}), "node 4")]
        for content, cause in cases:
            with self.subTest(cause):
                text = content if isinstance(content, str) else json.dumps(content)
                (self.folder / "bad.json").write_text(text)
                self.assert_refused(["report", "bad.json"], "bad.json: ", cause)

    def with_name(self, name):
        return json.dumps(bare((1, 0))).encode().replace(b"n1", name)

    def test_what_is_no_character_is_refused(self):
        for name in [rb"\u0000", rb"\ud83d", rb"\ud83dx", rb"\ud83d\u0041", rb"\ude00", rb"\u12g4",
                     rb"\q", b"\0", b"\n", b"\xff", b"\xc0\x80", b"\xed\xa0\x80", b"\xe5\xae",
                     b"\xf4\x90\x80\x80"]:
            with self.subTest(name):
                (self.folder / "bad.json").write_bytes(self.with_name(name))
                self.assert_refused(["report", "bad.json"], "bad JSON at line 1")

    def test_a_character_may_lie_across_two_blocks(self):
        name = rb"\ud83d\ude00\\u0000\"" + "宽".encode()
        text = self.with_name(name)
        for before in range(len(name) + 1):
            (self.folder / "p.json").write_bytes(b" " * (2**20 - text.index(name) - before) + text)
            merged = json.loads(self.kprof("merge", "p.json", "-o", "-").stdout)
            self.assertEqual(merged["nodes"][0]["name"], '\U0001f600\\u0000"宽')

    def test_numbers_keep_every_digit(self):
        counters = {"least": -2**63, "tiny": 5e-324, "tenth": 0.1, "a" * 40: -1, "": 256}
        self.save("p.json", bare((1, 0, {"total_ns": 2**63 - 1, "count": 2**53 + 1,
                                         "counters": counters})))
        node, = json.loads(self.kprof("merge", "p.json", "-o", "-").stdout)["nodes"]
        self.assertEqual((node["total_ns"], node["count"], node["counters"]),
                         (2**63 - 1, 2**53 + 1, counters))

    def test_the_last_of_two_members_with_one_key_holds(self):
        text = self.with_name(b'a", "name": "b", "counters": {"x": 1, "x": 2}, "file": "f').decode()
        node, = json.loads(self.kprof("merge", "-", "-o", "-", stdin=text).stdout)["nodes"]
        self.assertEqual((node["name"], node["counters"]), ("b", {"x": 2}))

    def test_any_cut_is_called_truncated(self):
        self.record("p.json", scope("é\x01", 5), write("p.json"))
        whole = (self.folder / "p.json").read_bytes().rstrip()
        for length in random.Random(2).sample(range(1, len(whole)), 40):
            (self.folder / "cut.json").write_bytes(whole[:length])
            self.assert_refused(["report", "cut.json"], "truncated")

    def test_files_that_cannot_be_read(self):
        self.assert_refused(["report", "missing.json"], "missing.json: No such file")
        self.assert_refused(["report", "."], "Is a directory")
        self.assert_refused(["report", "a\x1b[2J.json"], "a\\x1b[2J.json")
        with open(self.folder / "huge.json", "wb") as huge:
            huge.truncate(2**30 + 1)
        self.assert_refused(["report", "huge.json"], "huge.json", "limit of 1 GiB")

    def test_an_export_does_not_replace_its_input(self):
        profile = self.record("p.json", scope("a", 5))
        self.save("later.json", profile)
        (self.folder / "link.csv").symlink_to("p.json")
        for flags in (["p.json", "-f", "csv", "-o", "./p.json"], ["p.json", "-o", "link.csv"],
                      ["later.json", "--since", "p.json", "-f", "csv", "-o", "p.json"]):
            self.assert_refused(["export", *flags], "would overwrite the profile p.json")
        self.assertEqual(self.load("p.json"), profile)

    def test_a_bad_input_leaves_the_output_alone(self):
        self.record("good.json", scope("a", 5))
        (self.folder / "bad.json").write_text("{")
        for command in (["merge", "good.json", "bad.json"], ["export", "bad.json"]):
            (self.folder / "old.csv").write_text("old")
            self.assert_refused(command + ["-o", "old.csv"], "bad.json")
            self.assertEqual((self.folder / "old.csv").read_text(), "old")
        self.assertEqual(self.files(), ["bad.json", "good.json", "old.csv"])

    def test_a_slow_read_shows_progress_on_a_terminal(self):
        terminal, stderr = os.openpty()
        process = subprocess.Popen(self.command + ["report", "-"], stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=stderr, env=environment())
        os.set_blocking(terminal, False)
        shown = b""
        with process, open(terminal, "rb", buffering=0) as screen, open(stderr, "wb"):
            while b"reading stdin: " not in shown:
                process.stdin.write(b" " * 65536)
                shown += screen.read() or b""
            process.communicate(json.dumps(bare((1, 0))).encode())
        self.assertEqual(process.returncode, 0)


if __name__ == "__main__":
    main()
