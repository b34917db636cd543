"""The profiles for ranks.test.mjs."""

import shutil

from command import MS, US, on_device, scope
from pages import FIXTURES, Pages


class Ranks(Pages):
    scripts = "ranks.test.mjs"

    def make(self):
        for rank, ms in {0: 10, 1: 11, 2: 30, 5: 13}.items():
            self.record(f"rank{rank}.json", scope(
                "step", scope("work", ms * MS, on_device("gemm", (9 - rank) * MS, 5 * US)),
                scope("wait", (30 - ms) * MS), scope("print", 4 * MS) if rank == 0 else []),
                PMI_RANK=str(rank))
        self.kprof("merge", *self.files(), "-o", "job.json")
        self.save_view("host", "job", "ranks")
        self.save_view("device", "job", "ranks", "--metric", "device")
        shutil.copy(FIXTURES / "version-2-wrapped.json", self.folder / "wrapped.json")
        self.save_view("wrapped", "wrapped", "tree")
        self.export("job wrapped")
