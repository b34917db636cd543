"""The pages for firefox.test.mjs."""

from command import MS, everything, scope
from pages import FIXTURES, Pages, main


class Firefox(Pages):
    scripts = "firefox.test.mjs"

    def make(self):
        self.record("all.json", everything(), KPROF_TRACE="1000")
        self.kprof("export", FIXTURES / "version-2.json", "-o", "tabs.html")
        self.kprof("export", FIXTURES / "version-2-wrapped.json", "-o", "job.html")
        self.record("old.json", [scope("solve", 5 * MS), scope("legacy", MS)] * 30)
        self.record("new.json", [scope("solve", 10 * MS)] * 30)
        self.kprof("diff", "old.json", "new.json", "-o", "diff.html")
        self.export("all")


if __name__ == "__main__":
    main([Firefox], "firefox-esr")
