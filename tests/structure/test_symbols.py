"""What the core's object files really refer to. Usage: test_symbols.py NM OBJECT..."""
import pathlib
import re
import subprocess
import sys
import unittest

from test_includes import allowed_by_folder

NM, OBJECTS = sys.argv[1], sys.argv[2:]

# The one constant that a lower folder declares and a higher one defines. See record/recorder.h.
FIRST_USE = "kpi_first_use"

# What libc does within the process, or for a lock that another thread holds.
WITHOUT_KERNEL = re.compile(r"""
    mem\w+ | bcmp | stpn?cpy | str\w+ | v?snprintf | wcwidth | (new|use|free)locale
  | environ | (secure_)?getenv | getauxval | getpagesize | program_invocation_name
  | atexit | at_quick_exit
  | pthread_(atfork|once|self|setcancelstate|key_create|key_delete|setspecific)
  | pthread_mutex_(init|lock|trylock|unlock)
  | _\w+  # the compiler's own, and the sanitizers'
""", re.VERBOSE)


def read_objects():
    """Gives each file's defined symbols, with their types, and its undefined ones."""
    defined, undefined = {}, {}
    for line in subprocess.check_output([NM, "-gPA", *OBJECTS], text=True).splitlines():
        path, _, symbol = line.rpartition(": ")
        file = pathlib.PurePath(path.rpartition(".dir/")[2])
        name, kind, *_ = symbol.split()
        if kind in "Uwv":
            undefined.setdefault(file, []).append(name)
        elif kind not in "WV":
            defined[name] = (file, kind)
    return defined, undefined


def plain_name(symbol):
    """Undoes what _FORTIFY_SOURCE and newer standards do to a function's name."""
    return re.sub(r"^__(\w+)_(chk|2)$", r"\1", symbol).removeprefix("__isoc23_")


class Symbols(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.defined, cls.undefined = read_objects()

    def test_each_folder_refers_only_to_those_that_the_manual_allows(self):
        allowed = allowed_by_folder()
        references = [(file, name, self.defined[name][0]) for file, names in self.undefined.items()
                      for name in names if name in self.defined and name != FIRST_USE]
        self.assertIn(("runtime", "record"), {(a.parts[0], b.parts[0]) for a, _, b in references})
        self.assertEqual([f"{user} uses {name} of {owner}" for user, name, owner in references
                          if owner.parts[0] not in [user.parts[0], *allowed[user.parts[0]]]], [])

    def test_the_first_use_is_data_that_only_the_recorder_reads(self):
        self.assertIn(self.defined[FIRST_USE][1], "DR")
        self.assertEqual({file.parts[0] for file, names in self.undefined.items()
                          if FIRST_USE in names}, {"record"})

    def test_only_the_system_folder_calls_the_kernel(self):
        calls = [(file, name) for file, names in self.undefined.items() for name in names
                 if name not in self.defined and not WITHOUT_KERNEL.fullmatch(plain_name(name))]
        self.assertIn("mmap", [name.removesuffix("64") for _, name in calls])
        self.assertEqual([f"{file} calls {name}: do that in src/system" for file, name in calls
                          if file.parts[0] != "system"], [])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
