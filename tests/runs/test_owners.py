"""No profile replaces another of the same run."""

import os
import pathlib
import unittest

from families import FAMILY, FamilyTest, calls_in
from harness import COMMAND, MUSL, SANITIZER, main

CHILD = f"system={FAMILY} child=1"


class Children(FamilyTest):
    def test_each_destination_that_keeps_failing_is_named(self):
        result = self.does("begin=a", "end=a", "fail_to_write=", "fail_to_write=",
                           output="/dev/full,new/")
        for destination in "/dev/full", "new/":
            self.assertRegex(result.stderr, rf'write_failed, \d times: [^\n]*"{destination}"')

    def test_the_first_process_has_the_name_whenever_it_records(self):
        for script in ["parent=1", CHILD, CHILD, CHILD], [CHILD, CHILD, CHILD, "parent=1"]:
            self.clear()
            self.does(*script)
            self.assert_files({"parent": 1}, *[{"child": 1}] * 3)
            self.assertEqual(self.result.stderr, "")

    def test_a_later_run_replaces_the_file(self):
        for calls in range(1, 20):
            self.does(f"work={calls}")
            self.assert_files({"work": calls})

    def test_a_child_that_outlives_its_parent(self):
        self.does("parent=1", f"system={FAMILY} await=p.json late=1 &",
                  f"system=(while [ ! -e p.json ]; do sleep 0.01; done; {FAMILY} later=1) &")
        self.assert_files({"parent": 1}, {"late": 1}, {"later": 1})

    def test_many_children_at_once(self):
        self.does("system=" + "".join(f"{FAMILY} child={n} & " for n in range(1, 17)) + "wait")
        self.assertEqual(sorted(self.load(name).nodes["child"]["count"] for name in self.files()),
                         list(range(1, 17)))
        self.assertIn("p.json", self.files())

    def test_a_launcher_without_scopes_leaves_the_name_to_its_child(self):
        self.does(f"system={FAMILY} a=1 'system={FAMILY} c=1'; {FAMILY} b=1")
        self.assert_files({"a": 1}, {"b": 1}, {"c": 1})

    def test_a_child_has_the_name_before_its_own_children(self):
        self.does(f"system={FAMILY} 'system={FAMILY} c=1' a=1")
        self.assert_files({"a": 1}, {"c": 1})

    def test_a_child_without_the_parents_variables(self):
        self.does("parent=1", f"system=env -u _KPROF_CLAIMS {FAMILY} child=1")
        self.assert_files({"parent": 1}, {"child": 1})

    def test_a_child_with_a_name_of_its_own_is_a_run_of_its_own(self):
        self.does("parent=1", *[f"system=KPROF_OUTPUT=c.json {FAMILY} child={n}" for n in (1, 2)])
        self.assertEqual(self.files(), ["c.json", "p.json"])
        self.assertEqual(calls_in(self.load("c.json")), {"child": 2})

    def test_names_that_the_program_gives(self):
        self.does("output=p.json", "parent=1", f"system={FAMILY} output=p.json child=1", output="")
        self.assert_files({"parent": 1}, {"child": 1})
        self.clear()
        self.does("parent=1", "write=p.json", f"system={FAMILY} child=1 write=p.json", "parent=1",
                  "write=p.json", output="none")
        self.assert_files({"parent": 2}, {"child": 1})

    def test_a_process_replaces_its_own_files(self):
        self.does(*[word for _ in range(3) for word in ("work=1", "write=a.txt", "write=b.csv")],
                  "touch=made.json", "write=made.json", output="none")
        self.assertEqual(self.files(), ["a.txt", "b.csv", "made.json"])

    def test_its_own_file_is_known_under_another_spelling_or_when_touched(self):
        self.does("work=5", "write=./p.json", "write=./p.txt", "system=touch p.json", "work=7",
                  output="p.json,p.txt")
        self.assertEqual(self.files(), ["p.json", "p.txt"])
        self.assert_files({"work": 12})

    def test_every_format_is_kept_apart(self):
        self.does(CHILD, CHILD, "parent=1", output="p.csv,p")
        for ending in ".csv", "":
            texts = {name: (self.folder / name).read_text() for name in self.files()
                     if name.endswith(".csv") == bool(ending)}
            self.assertIn("parent", texts.pop("p" + ending))
            self.assertEqual(["child" in text for text in texts.values()], [True, True])

    def test_the_program_after_an_exec(self):
        self.does("before=1", "write=", f"exec=exec {FAMILY} after=1")
        self.assert_files({"before": 1}, {"after": 1})

    def test_runs_that_overlap_as_in_two_containers(self):
        early = self.start("does", "early=1", "touch=started", "await=p.json",
                           KPROF_OUTPUT="p.json")
        self.does("await=started", "late=1")
        self.finish(early)
        self.assert_files({"early": 1}, {"late": 1})

    def test_checkpoints_of_two_runs_do_not_take_turns(self):
        early = self.start("does", "early=1", "await=go", KPROF_OUTPUT="p.json",
                           KPROF_CHECKPOINT="1ms")
        self.does("await=p.json", "late=1", "write=", "system=sleep 0.1", KPROF_CHECKPOINT="1ms")
        (self.folder / "go").touch()
        self.finish(early)
        self.assert_files({"late": 1}, {"early": 1})

    def test_the_environment_changes_only_for_a_file(self):
        for output, has_it in ("stderr", False), ("p.json", True):
            self.does("work=1", "system=env", output=output)
            self.assertEqual("_KPROF_CLAIMS=" in self.result.stdout, has_it)


@unittest.skipIf(SANITIZER, "sanitizers take two copies of a variable for a fault")
class Copies(FamilyTest):
    programs = pathlib.Path(COMMAND[-1]).parent
    command = COMMAND[:-1] + [str(programs / "host_with_copy")]
    plugin = str(programs / "libplugin_with_copy.so")

    def test_a_plug_in_with_a_copy_of_its_own(self):
        self.run_scenario("loads", self.plugin, KPROF_OUTPUT="p.json")
        self.assert_files({"host": 5}, {"plugin": 7})

    @unittest.skipIf(MUSL, "musl unloads nothing")
    def test_one_that_is_unloaded_again_and_again(self):
        self.run_scenario("loads", *[self.plugin] * 3, KPROF_OUTPUT="p.json", UNLOADS="1")
        self.assert_files({"host": 5}, *[{"plugin": 7}] * 3)


class Launchers(FamilyTest):
    def test_every_rank_has_a_file(self):
        for rank, others in [("RANK", {"WORLD_SIZE": "2"}), ("PALS_RANKID", {}), ("PMIX_RANK", {}),
                             ("FLUX_TASK_RANK", {"FLUX_JOB_SIZE": "2"}),
                             ("MV2_COMM_WORLD_RANK", {"MV2_COMM_WORLD_SIZE": "2"}),
                             ("PMI_RANK", {"PMI_SIZE": "2"}),
                             ("SLURM_PROCID", {"SLURM_STEP_NUM_TASKS": "2"}),
                             ("RANK", {"WORLD_SIZE": "2", "SLURM_PROCID": "0", "PMIX_RANK": "0",
                                       "SLURM_STEP_NUM_TASKS": "1"})]:
            self.clear()
            for number in "01":
                self.does("work=1", **others, **{rank: number})
            self.assertEqual(self.files(), ["p.rank0.json", "p.rank1.json"], rank)
            self.assertEqual(self.load("p.rank1.json")["rank"], 1)

    def test_a_process_that_is_alone_has_the_plain_name(self):
        for variables in [{"RANK": "3"}, {"RANK": "0", "WORLD_SIZE": "1"},
                          {"SLURM_PROCID": "0", "SLURM_NTASKS": "8"},
                          {"OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "1",
                           "PMIX_RANK": "0"},
                          {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1", "PMIX_RANK": "0"}]:
            self.does("work=1", **variables)
            self.assertEqual(self.files(), ["p.json"], variables)

    def test_a_ranks_children(self):
        self.does("parent=1", CHILD, PMIX_RANK="2")
        self.assert_files({"parent": 1}, {"child": 1}, stem="p.rank2")


class Formats(FamilyTest):
    def test_another_formats_name_gets_json_beside_it(self):
        for name in "p.html", "p.JSON.gz", "p.pb.gz", "p.folded", "p.trace.json", "p.svg":
            self.clear()
            self.does("work=3", output=name)
            self.assertEqual(self.files(), [name + ".json"])
            self.assertEqual(calls_in(self.load(name + ".json")), {"work": 3})
            self.assert_one_warning(self.result.stderr, f"saves JSON as {name}.json")

    def test_an_earlier_file_from_a_wrong_clock_is_replaced(self):
        self.does("old=1")
        os.utime(self.folder / "p.json", (2**32, 2**32))
        self.does("new=1")
        self.assert_files({"new": 1})


main()
