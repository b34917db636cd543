"""A program that makes up a name for each call."""

from harness import EMULATED, MUSL, SANITIZER, ProcessTest, main


class ManyNames(ProcessTest):
    def test_distinct_names_stop_at_the_cap(self):
        names = 400_000 if SANITIZER or EMULATED or MUSL else 10_000_000
        at_cap = int(self.run_scenario("distinct_names", "200000", KPROF_OUTPUT="none").stdout)
        profile = self.profile_of("distinct_names", str(names))
        self.assertLess(int(self.result.stdout), at_cap + 2048)
        overflow = profile.nodes["(overflow)"]
        self.assertEqual((overflow["overflow"], overflow["count"]), (True, names - 131072))
        self.assert_one_warning(self.result.stderr, "131072 nodes")


if __name__ == "__main__":
    main()
