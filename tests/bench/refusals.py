"""Gives the command a file past each limit that its manual states, and checks the refusal.

Each file is cut off shortly after it passes its limit. A reader that refuses at once names the
limit, and one that reads on calls the file truncated or runs out of memory.
"""

import gzip
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from builds import ROOT, Void
from measure import number, print_row
from programs import run_measured

ADDRESS_SPACE = 2**30
UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
# How many more items a list has after the one that passes the limit.
MARGIN = 1000
HEAD = '{"format":"kprof","version":1,'
Text = Iterable[str]


def node(id: int, parent: int = 0, name: str = "") -> str:
    return f'{{"id":{id},"parent":{parent},"name":"{name or id}","total_ns":0}}'


def past(limit: int, opening: str, item: Callable[[int], str]) -> Iterator[str]:
    yield HEAD + opening
    yield from (item(index) + "," for index in range(1, limit + 1 + MARGIN))


def thread_copies(limit: int) -> Text:
    ids = range(1, 1001)
    copies = ",".join(f'{{"id":{id},"total_ns":0}}' for id in ids)
    yield f'{HEAD}"nodes":[{",".join(map(node, ids))}],"threads":['
    yield from (f'{{"tid":{tid},"nodes":[{copies}]}},' for tid in range(1, limit // len(ids) + 3))


def counters(limit: int) -> Text:
    names = [f'"c{index}":1' for index in range(99)]
    yield HEAD + '"nodes":['
    yield from (f'{node(id)[:-1]},"counters":{{{",".join(names)}}}}},'
                for id in range(1, (limit + MARGIN) // (len(names) + 1) + 2))


def text_of(pieces: Callable[[int], Text]) -> Callable[[Path, int], None]:
    def write(path: Path, limit: int) -> None:
        with path.open("w") as file:
            file.writelines(pieces(limit))
    return write


def list_of(opening: str, item: Callable[[int], str]) -> Callable[[Path, int], None]:
    return text_of(lambda limit: past(limit, opening, item))


def write_blanks(path: Path, limit: int) -> None:
    """The file is compressed, so that only reading it shows its size."""
    mebibyte = gzip.compress(b" " * 2**20)
    path.write_bytes(gzip.compress(HEAD.encode()) + mebibyte * (limit // 2**20 + 2))


# A pattern for a row of the manual's table, the name of a file past that limit, and its writer.
FILES = (
    ("^A file", "File size", write_blanks),
    ("^Nested", "Nested arrays", text_of(lambda limit: [HEAD, '"x":', "[" * (limit + MARGIN)])),
    ("^A string", "A string", text_of(lambda limit: [HEAD, '"x":"', "x" * (limit + 1), '",'])),
    ("or number", "A number", text_of(lambda limit: [HEAD, '"x":0.', "1" * limit, ","])),
    ("^Depth", "Depth of the tree", list_of('"nodes":[', lambda id: node(id, id - 1))),
    ("^Nodes", "Nodes", list_of('"nodes":[', node)),
    ("counters", "Counters", text_of(counters)),
    ("copies", "Threads' copies of nodes", text_of(thread_copies)),
    ("^Frames", "Frames", list_of('"frames":[', lambda line: f'{{"line":{line}}}')),
    ("call stacks", "Call stacks", list_of('"stacks":[', lambda n: f'{{"frames":[{n}]}}')),
    ("^Length", "Length of a call stack", list_of('"stacks":[{"frames":[', str)),
    ("^A name", "A name", text_of(lambda limit: past(
        0, '"nodes":[', lambda id: node(id, name="x" * (limit + 1) if id == 1 else "")))),
    ("^Threads", "Threads", list_of('"nodes":[],"threads":[', lambda tid: f'{{"tid":{tid}}}')),
    ("tracks", "Tracks", list_of('"nodes":[],"timeline":{"tracks":[',
                                 lambda tid: f'{{"kind":"thread","tid":{tid},"events":[]}}')),
    ("^Warnings", "Warnings", list_of('"nodes":[],"diagnostics":[',
                                      lambda n: f'{{"kind":"k{n}","count":1,"message":"m"}}')),
)


def stated_limits() -> list[tuple[str, str]]:
    """Returns the two cells of each row of the manual's table."""
    manual = (ROOT / "docs/reference/limits.md").read_text()
    table = re.search(r"^\| What \| Limit \|.*\n.*\n((?:\|.*\n)+)", manual, re.MULTILINE)
    if not table:
        raise Void("docs/reference/limits.md has no table of limits")
    return re.findall(r"^\| (.*?) \| (.*?) \|", table[1], re.MULTILINE)


def check(kprof: str, name: str, write: Callable[[Path, int], None], stated: str) -> bool:
    """Prints a row, and returns whether the refusal names the limit by its figure."""
    digits, unit = re.search(r"(\d+) ?(\w*)", stated.replace(",", "")).groups()
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder, "p.json"), int(digits) * UNITS.get(unit, 1))
        status, errors, figures = run_measured(
            ["prlimit", f"--as={ADDRESS_SPACE}", kprof, "report", "p.json"], folder)
    is_named = re.search(rf"limit\b.*\b{digits}\b", errors.replace(",", "")) is not None
    is_met = 0 < status < 126 and is_named
    print_row(name, f"{number(figures['cpu'])} ms, {number(figures['peak'])} MiB",
              "refused by name" if is_met else errors.strip()[:100] or f"status {status}", "",
              "ok" if is_met else "MISSED")
    return is_met


def check_all(kprof: str) -> bool:
    is_met = True
    for what, stated in stated_limits():
        files = [(name, write) for pattern, name, write in FILES if re.search(pattern, what)]
        if not files:
            print_row(what, "", "refusals.py has no such file", "", "MISSED")
            is_met = False
        for name, write in files:
            is_met &= check(kprof, name, write, stated)
    return is_met
