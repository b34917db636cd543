"""Measures what kprof costs, and fails if a target is missed.

docs/reference/performance.md has the method. A figure is a median over new processes, because
where a process lands in memory can double its figures for as long as it lives.

Each part is a function that lists its rows. To add a row, add a case to a worker and a Row here.
"""

import argparse
import os
import subprocess
import sys
import time
from functools import partial
from typing import Optional

import refusals
from builds import ROOT, Baseline, Build, Unavailable, Void
from heap import heap
from measure import Row, compare, print_row
from programs import Command, PythonWorker, Worker
from sampling import sampling
from symbols import symbols

RELEASE = "6e78e10"
TABLE_KIB = (16, 256, 4096)
TWO_RANKS = (str(ROOT / "tests/mpi/locally.sh"), "mpiexec", "-n", "2")


def among_work(tree: Build, baseline: Baseline, case: str, label: str, target: float) -> bool:
    new, old = Worker(tree, "bench_work"), Worker(baseline, "bench_work")
    scoped = [f"{case} {kib}" for kib in TABLE_KIB]
    logged = [f"{case}-log {kib}" for kib in TABLE_KIB]
    rows = []
    for name, others, limit in (("baseline", old(*scoped), target), ("log", new(*logged), None)):
        rows += [Row(f"{label}, {kib:,} KiB, against the {name}", new(request), (other,))
                 for kib, request, other in zip(TABLE_KIB, scoped, others)]
        rows.append(Row(f"{label}, mean, against the {name}", new(*scoped), others, limit))
    if case == "fixed":
        rows.append(Row("No scope at all, 4,096 KiB: the method's error", new("nothing 4096")))
    return compare(rows, rounds=11, trials=9, one_core=True)


def work(tree: Build, baseline: Baseline) -> bool:
    """A scope among work, in a fixed order"""
    return among_work(tree, baseline, "fixed", "Fixed order", 0.8)


def random(tree: Build, baseline: Baseline) -> bool:
    """A scope among work, with children chosen at random"""
    return among_work(tree, baseline, "random", "Random children", 1)


def scopes(tree: Build, baseline: Baseline) -> bool:
    """An empty scope"""
    new, old = Worker(tree, "bench_scopes"), Worker(baseline, "bench_scopes")
    floor = new("floor")
    alone = [
        Row("One site, against the baseline", new("one-site"), old("one-site"), 1),
        Row("One site, against the floor", new("one-site"), floor, 1.15),
        Row("64 siblings, against the floor", new("siblings"), floor, 1.15),
        Row("Nested 4 deep, against the floor", new("nested"), floor),
        Row("`KP_BEGIN` and `KP_END`, against the floor", new("pair"), floor),
        Row("A run-time name of 16 bytes, against the floor", new("run-time-name"), floor, 2),
        Row("A name by handle, against a literal", new("handle"), new("one-site"), 1.1),
        Row("A fiber switch, against one site", new("fiber-switch"), new("one-site"), 1),
        Row("A fiber's outermost scope, against the floor", new("outermost-in-fiber"), floor),
        Row("Disabled at run time, against the floor", new("disabled"), floor, 0.1),
    ]
    together = [
        Row("Two threads, against the baseline", new("two-threads"), old("two-threads"), 1),
        Row("Two threads, against the floor", new("two-threads"), new("two-threads-floor"), 1.15),
    ]
    return all([compare(alone, rounds=100, trials=9, one_core=True),
                compare(together, rounds=100, trials=9)])


def linking(tree: Build, baseline: Baseline) -> bool:
    """The one file with link-time optimisation, against the other ways to link"""
    others = (("", "the shared library"), ("_static", "the static library"),
              ("_single", "the one file without it"))

    def rows(label: str, program: str, case: str, target: Optional[float]) -> list[Row]:
        optimised = Worker(tree, f"{program}_lto")(case)
        return [Row(f"{label}, against {name}", optimised, Worker(tree, program + way)(case),
                    target) for way, name in others]

    # The target allows for the method's error.
    empty = rows("64 siblings", "bench_scopes", "siblings", 1.02)
    working = rows("Among work, 256 KiB", "bench_work", "fixed 256", None)
    return all([compare(empty, rounds=100, trials=9, one_core=True),
                compare(working, rounds=11, trials=9, one_core=True)])


def options(tree: Build, baseline: Baseline) -> bool:
    """An empty scope with more switched on, against the floor"""
    checkpoints = ("env", "KPROF_CHECKPOINT=100ms", "KPROF_OUTPUT=p.json")
    is_met = True
    for label, worker, target in (
        ("with checkpoints every 100 ms", Worker(tree, "bench_scopes", checkpoints), 1.15),
        ("with a timeline of 100,000 calls",
         Worker(tree, "bench_scopes", ("env", "KPROF_TRACE=100000")), 1.4),
        ("on rank 0 of a two-rank MPI job", Worker(tree, "bench_mpi_scopes", TWO_RANKS), 1.15),
    ):
        rows = [Row(f"{name}, {label}", worker(case), worker("floor"), target)
                for name, case in (("One site", "one-site"), ("64 siblings", "siblings"))]
        is_met &= compare(rows, rounds=200)
    return is_met


def why(tree: Build, baseline: Baseline) -> bool:
    """Waits, slowest calls and history, which the baseline lacks"""
    new, old = Worker(tree, "bench_explaining"), Worker(baseline, "bench_explaining")
    lengths = [Row(f"Scopes of about {us:,} us, against the baseline", new(f"scope {1000 * us}"),
                   old(f"scope {1000 * us}"), 1.01) for us in (1, 10, 20, 50, 200, 1000, 10000)]
    pause = Row("The longest pause, with 10^5 nodes", new("pause"), target=100, unit="us")
    week = Row("Peak memory after a simulated week, over an hour", new("hours 168"), new("hours 1"),
               0.25, "MiB", is_difference=True)
    return all([compare(lengths, rounds=21, one_core=True), compare([pause], rounds=5, trials=3),
                compare([week], rounds=1, trials=3)])


def device(tree: Build, baseline: Baseline) -> bool:
    """A device scope, on a backend that does nothing"""
    new, old = Worker(tree, "bench_process"), Worker(baseline, "bench_process")
    every_call = new("device-scope 1")
    return compare([
        Row("Every call timed, against the baseline", every_call, old("device-scope 1"), 100 / 280),
        Row("One in 16 timed, against every call", new("device-scope 16"), every_call),
    ], rounds=11)


def process(tree: Build, baseline: Baseline) -> bool:
    """A process"""
    new = Worker(tree, "bench_process")
    with_kprof, without = (Command(partial(tree.program, name))
                           for name in ("with_kprof", "without_kprof"))
    start_up = Row("Start-up and a small report, over no kprof", with_kprof("wall"),
                   without("wall"), 3, "ms", is_difference=True)
    report_time = Row("Time to report 10^5 nodes, against 10^4", new("report-time 100000"),
                      new("report-time 10000"), 13, "ms")
    memory = [
        Row("Memory to report 10^5 nodes, against 10^4", new("report-memory 100000"),
            new("report-memory 10000"), 13, "MiB"),
        Row("Peak memory after 10^8 scopes, over 10^6", new("scopes-memory 100000000"),
            new("scopes-memory 1000000"), 1, "MiB", is_difference=True),
        Row("Peak memory after 10^6 device scopes, over 10^5", new("device-memory 1000000"),
            new("device-memory 100000"), 1, "MiB", is_difference=True),
        Row("Each of 100,000 suspended fibers, with 4 open scopes", new("fiber-memory 4"),
            target=1, unit="KiB"),
    ]
    return all([compare([start_up], rounds=41), compare([report_time], rounds=3, trials=3),
                compare(memory, rounds=1, trials=3)])


def threads(tree: Build, baseline: Baseline) -> bool:
    """1,000 threads of 1,000 nodes, with a snapshot"""
    new, old = (Command("env", "KPROF_OUTPUT=none", partial(build.program, "bench_many_nodes"),
                        "1000", "1000") for build in (tree, baseline))
    return compare([Row("Peak memory, against the baseline", new("peak"), old("peak"), 0.5, "MiB")],
                   rounds=1, trials=3)


def scrape(tree: Build, baseline: Baseline) -> bool:
    """A scrape of 200 scopes on 16 threads"""
    new, old = (Worker(build, "bench_scrape", ("env", "KPROF_OUTPUT=none"))
                for build in (tree, baseline))
    times = [Row("A snapshot and its text, against the baseline's snapshot", new("scrape"),
                 old("snapshot"), 0.5, "ms"),
             Row("The text alone, against the same", new("scrape 1"), old("snapshot"), unit="ms")]
    blocks = Row("Times that a recording thread blocks in 50 scrapes", new("blocks"), target=0,
                 unit="times")
    return all([compare(times, rounds=41, trials=5), compare([blocks], rounds=3, trials=3)])


def report(tree: Build, baseline: Baseline) -> bool:
    """kprof report, of a large file"""
    rows = []
    for label, size, most_mib in (("10^5 nodes", (10**5, 1), 150),
                                  ("1,000 × 1,000 nodes", (1000, 1000), 300)):
        new, old = (Command(build.command, "report", partial(build.profile, *size))
                    for build in (tree, baseline))
        rows += [Row(f"Time for {label}, against the baseline", new("cpu"), old("cpu"), 1 / 3,
                     "ms"),
                 Row(f"Peak memory for {label}", new("peak"), target=most_mib, unit="MiB")]
    return compare(rows, rounds=1, trials=3)


def growth(tree: Build, baseline: Baseline) -> bool:
    """The command, for 10^5 nodes against 10^4"""
    formats = ("html", "pb.gz", "folded", "trace.json", "csv", "hatchet.json")
    is_met = True
    for line in ("report FILE", "report FILE --view flat --sort total", "diff FILE FILE",
                 "merge FILE FILE -o all.json", *(f"export FILE -o out.{end}" for end in formats)):
        large, small = (
            Command(tree.command, *(partial(tree.profile, nodes, 1) if word == "FILE" else word
                                    for word in line.split())) for nodes in (10**5, 10**4))
        name = f"`{line.replace(' FILE', '')}`"
        is_met &= compare([Row(f"{name}, time", large("cpu"), small("cpu"), 13, "ms"),
                           Row(f"{name}, memory", large("peak"), small("peak"), 13, "MiB")],
                          rounds=1, trials=3)
    return is_met


def limits(tree: Build, baseline: Baseline) -> bool:
    """Refusing a file past a limit, in 1 GiB of address space"""
    return refusals.check_all(tree.command())


def page(tree: Build, baseline: Baseline) -> bool:
    """The page"""
    return subprocess.call(["node", ROOT / "tests/cli/page/bench.mjs", tree.command()]) == 0


def modes(tree: Build, baseline: Baseline) -> bool:
    """The modes of kprof run"""
    is_met = True
    for mode, label, case, against, target, unit, rounds in (
        ("--functions", "an empty call, against the floor", "function", "floor", 1.5, "ns", 100),
        ("--heap", "`malloc` and `free`, against the floor", "allocation", "floor", None,
         "ns", 100),
        ("--nvtx", "a push and a pop, against the floor", "range", "floor", 2.5, "ns", 100),
    ):
        worker = Worker(tree, "bench_modes", (tree.command, "run", mode, "-o", "none", "--"))
        row = Row(f"`{mode}`, {label}", worker(case), worker(against), target, unit)
        is_met &= compare([row], rounds, trials=9)
    return is_met


def sensors(tree: Build, baseline: Baseline) -> bool:
    """The sampler of sensors, as a share of a core"""
    return compare([
        Row(name, Worker(tree, "bench_sensors", ("env", *setting))("sampler"), target=1, unit="%")
        for name, setting in (("On this machine's sensors", []), ("On doubles", ["DOUBLE_NVML="]),
                              ("On doubles, with 0.5 ms to read a GPU", ["DOUBLE_NVML=slow"]))
    ], rounds=5, trials=1)


def mpi(tree: Build, baseline: Baseline) -> bool:
    """A simulated reduction, of 4,096 MPI ranks against 256"""
    job = Worker(tree, "bench_mpi_reduction")
    return compare([Row("Critical path", job("path 4096"), job("path 256"), 2, "ms"),
                    Row("The root's memory", job("memory 4096"), job("memory 256"), 2, "MiB")],
                   rounds=41, trials=1)


def pmpi(tree: Build, baseline: Baseline) -> bool:
    """MPI's calls under kprof run --mpi, on two ranks"""
    job = Worker(tree, "bench_mpi_wrapped",
                 (*TWO_RANKS, tree.command, "run", "--mpi", "-o", "none"))
    return compare([Row("What a wrapper adds, against a scope", job("added"), job("scope"), 2),
                    Row("An 8-byte ping-pong, against the bare calls", job("ping-pong"),
                        job("ping-pong 1"), 1.2)], rounds=21, trials=5)


def python(tree: Build, baseline: Baseline) -> bool:
    """The Python package"""
    worker = PythonWorker(tree, ROOT / "tests/bench/python.py")
    scopes = [Row("`with kp.named_profile`, against a context manager", worker("with"),
                  worker("with-by-hand"), 0.2),
              Row("A decorated call, against a context manager", worker("decorated"),
                  worker("with-by-hand"), 0.2),
              Row("A scope in an asyncio task, against a context manager", worker("with-in-task"),
                  worker("with-by-hand"))]
    programs = [Row("`python -m kprof`'s overhead for a call, against cProfile's",
                    worker("traced kprof"), worker("traced cProfile"), 1),
                Row("`import kprof`", worker("import"), target=10, unit="ms")]
    return all([compare(scopes, rounds=41, one_core=True), compare(programs, rounds=3, trials=3)])


def openmp(tree: Build, baseline: Baseline) -> bool:
    """An empty parallel region on two threads, with --openmp over without"""
    settings = ("env", "OMP_PROC_BIND=true", "KMP_BLOCKTIME=5", "KPROF_OUTPUT=none")
    is_met = True
    for compiler, runtime in (("gcc", "libgomp"), ("clang", "LLVM's runtime")):
        bare, recorded = (Worker(tree, f"bench_openmp_{compiler}", (*settings, *command))
                          for command in ((), (tree.command, "run", "--openmp", "--")))
        is_met &= compare([Row(f"{compiler} and {runtime}", recorded("recorded"), bare("bare"), 0.3,
                               "us", is_difference=True)], rounds=15, trials=7)
    return is_met


def gpu(tree: Build, baseline: Baseline) -> bool:
    """Kernels of 20 us on a GPU, against the bare loop"""
    # CUPTI cannot be switched off again, so its loop has a process of its own.
    plain, traced = Worker(tree, "bench_gpu"), Worker(tree, "bench_gpu", ("env", "KPROF_KERNELS=1"))
    return compare([Row("One scope in 16 timed", plain("sampled"), plain("bare"), 1.03, "us"),
                    Row("With `KPROF_KERNELS=1`", traced("traced"), plain("bare"), unit="us")],
                   rounds=15, trials=1)


PARTS = {part.__name__: part for part in (
    work, random, scopes, linking, options, why, device, process, threads, scrape, report, growth,
    limits, page, modes, sampling, symbols, heap, sensors, mpi, pmpi, openmp, python, gpu)}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./dev bench", formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="parts:\n" + "\n".join(f"  {name:10} {PARTS[name].__doc__}" for name in PARTS))
    parser.add_argument("parts", nargs="*", metavar="PART", help="all of them by default")
    parser.add_argument("--baseline", default=RELEASE, metavar="COMMIT",
                        help="the commit to compare with; by default the release, %(default)s")
    arguments = parser.parse_args()
    for name in arguments.parts:
        if name not in PARTS:
            parser.error(f"there is no part {name!r}; the parts are {', '.join(PARTS)}")
    # kprof is measured with its default settings, whatever the caller's are.
    for name in [name for name in os.environ if name.startswith("KPROF_")]:
        del os.environ[name]
    start = time.monotonic()
    tree, baseline, failed = Build(), Baseline(arguments.baseline), []
    print(f"The baseline is {baseline.name}.")
    for name in arguments.parts or PARTS:
        print(f"\n## {PARTS[name].__doc__}\n", flush=True)
        if name != "page":
            print_row("Case", "Medians", "Figure (range of trials)", "At most")
            print("|---|---|---|---|---|", flush=True)
        try:
            if not PARTS[name](tree, baseline):
                failed.append(name)
        except Unavailable as reason:
            print_row("All", f"skipped: {reason}")
        except Void as reason:
            print(reason, file=sys.stderr)
            failed.append(name)
    verdict = f"These parts failed: {' '.join(failed)}" if failed else "No target was missed"
    print(f"\n{verdict}. It took {time.monotonic() - start:.0f} s.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
