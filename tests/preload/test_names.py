"""The names and lines of frames, from each kind of debug information and in each language."""

import os
import re
import shutil
import subprocess
import unittest

from harness import Profile, main
from subjects import SOURCES, ModeTest, by_chance, line_of

CC, CXX = os.environ["CC"], os.environ["CXX"]
INLINED = [("main", "called", "main"), ("host", "called", "host"), ("outer", "inlined", "outer"),
           ("inner", "inlined", "inner")]


class Names(ModeTest):
    def tool(self, *command):
        return subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.PIPE,
                              text=True).stdout

    def build(self, compiler, source, *flags):
        self.tool(compiler, "-g", str(SOURCES / source), *flags, "-o", "app")

    def run_app(self, *flags, arguments=()):
        self.result = self.kprof("run", *flags, "-o", "p.json", "./app", *arguments)
        self.found = Profile(self.folder / "p.json")
        return self.found

    def frames(self, size):
        """The program's frames in the stack that allocated so many bytes, but for _start."""
        [stack] = [each for each in self.found["stacks"] if each.get("heap_bytes") == size]
        return [frame for frame in (self.found["frames"][index] for index in stack["frames"])
                if frame.get("object", "").endswith("/app")][1:]

    def functions(self, size):
        return [frame.get("function") for frame in self.frames(size)]

    def assert_inlined(self, expected=INLINED):
        self.run_app("--heap")
        self.assertNotIn("warning", self.result.stderr)
        self.assertEqual([(frame["function"], frame["kind"], frame["file"], frame["line"])
                          for frame in self.frames(1001)][-len(expected):],
                         [(name, kind, str(SOURCES / "inlined.c"), line_of("inlined.c", comment))
                          for name, kind, comment in expected])

    def test_each_form_of_debug_information(self):
        for flags in [], ["-gdwarf-4"], ["-gz"], ["-gsplit-dwarf"], ["-flto"], ["-no-pie"]:
            with self.subTest(flags):
                self.build(CC, "inlined.c", "-O2", *flags)
                self.assert_inlined()

    def test_zstd_and_separate_files(self):
        self.build(CC, "inlined.c", "-O2")
        self.tool("objcopy", "--compress-debug-sections=zstd", "app")
        self.assert_inlined()
        self.tool("objcopy", "--only-keep-debug", "--compress-debug-sections=zstd", "app",
                  "app.dbg")
        for how in "--strip-debug", "--strip-all":
            self.tool("objcopy", how, "-R.gnu_debuglink", "--add-gnu-debuglink=app.dbg", "app")
            self.assert_inlined()

    def test_stripped_code_goes_by_the_starts_of_its_functions(self):
        self.build(CC, "inlined.c", "-O2")
        start = re.search(r"(\w+) t host\n", self.tool("nm", "app"))[1]
        self.tool("strip", "app")
        self.run_app("--heap")
        self.assert_one_warning(self.result.stderr, "is stripped")
        self.assertEqual(self.frames(1001 + 2002)[-1]["offset"], int(start, 16))
        self.assertIn(f" app+{int(start, 16):#x}\n", self.kprof("report", "p.json").stdout)

    def test_static_functions_of_one_name_stay_apart(self):
        files = "one/util.c", "two/util.c", "other.c"
        for size, name in enumerate(files, 1001):
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(
                "#include <stdlib.h>\nstatic void *volatile kept;\n"
                f"static void fill(void) {{ kept = malloc({size}); }}\n"
                f"__attribute__((noipa)) void start_{size}(void) {{ fill(); }}\n")
        (self.folder / "main.c").write_text(
            "void start_1001(void), start_1002(void), start_1003(void);\n"
            "int main(void) { start_1001(); start_1002(); start_1003(); return 0; }\n")
        for flags in ["-O0"], ["-O2", "-flto"]:
            self.tool(CC, "-g", *flags, "main.c", *files, "-o", "app")
            self.run_app("--heap")
            self.assertEqual([self.functions(size) for size in (1001, 1002, 1003)],
                             [["main", f"start_{size}", f"fill in {name}"]
                              for size, name in enumerate(files, 1001)], flags)

    def test_a_version_does_not_count_against_a_public_name(self):
        (self.folder / "lib.c").write_text(
            "#include <stdlib.h>\nvoid *__grab(void) { return malloc(1001); }\n"
            '__asm__(".symver __grab, grab@@VERSION_1");\n')
        (self.folder / "lib.map").write_text("VERSION_1 { global: grab; local: *; };")
        (self.folder / "main.c").write_text("void *grab(void);\nint main(void) { return !grab(); }")
        self.tool(CC, "-g", "-shared", "-fPIC", "-Wl,--version-script=lib.map", "lib.c", "-o",
                  "lib.so")
        self.tool(CC, "-g", "main.c", "./lib.so", "-o", "app")
        self.assertIn("grab", [frame.get("function") for frame in self.run_app("--heap")["frames"]])

    def test_instrumented_namesakes_stay_apart(self):
        (self.folder / "shared.h").write_text("static inline void shared(void) {}\n")
        for name in "one", "two":
            (self.folder / f"{name}.c").write_text(
                '#include "shared.h"\nstatic void fill(void) { shared(); }\n'
                f"void (*{name})(void) = fill;\n")
        (self.folder / "main.c").write_text(
            "extern void (*one)(void), (*two)(void);\nvoid fill(void) {}\n"
            "int main(void) { one(); two(); two(); fill(); return 0; }\n")

        def calls(*flags):
            self.tool(CC, *flags, "-finstrument-functions", "main.c", "one.c", "two.c", "-o", "app")
            self.kprof("run", "--functions", "-o", "p.json", "./app")
            return [(node["name"], node["count"]) for node in self.load("p.json")["nodes"]]

        self.assertEqual(calls("-g", "-O2"), [("main", 1), ("fill in one.c", 1), ("shared", 1),
                                              ("fill in two.c", 2), ("shared", 2), ("fill", 1)])
        self.assertEqual([count for name, count in calls() if name.startswith("fill in app+0x")],
                         [1, 2, 1])

    def test_the_body_of_a_parallel_region(self):
        self.build(CC, "inlined.c", "-O2", "-fopenmp")
        self.assert_inlined([("host._omp_fn.0", "called", "host")] + INLINED[2:])

    def test_cpp(self):
        self.build(CXX, "spellings.cpp", "-O2", "-fopenmp")
        self.run_app("--heap")
        self.assertEqual(self.functions(1001)[0], "(static initialisers of spellings.cpp)")
        self.assertEqual(self.functions(1002), ["main", "app::grow::<f64>"])
        self.assertEqual(self.functions(1003)[1][:26], "<app::Grid as app::Shape>:")
        first, second = self.functions(1004)[1], self.functions(1005)[1]
        self.assertRegex(first, r"^main::{lambda@\d+}::operator\(\)$")
        self.assertNotEqual(first, second)
        self.assertIn("std::vector<char, std::allocator<char> >::reserve(unsigned long)",
                      self.functions(1006))
        self.assertRegex(self.kprof("report", "p.json", "-v", "heap").stdout,
                         rf"0.98 KiB +spellings.cpp:{line_of('spellings.cpp', 'reserve')} in main")

    @unittest.skipUnless(shutil.which("gfortran"), "needs gfortran")
    def test_fortran(self):
        self.build("gfortran", "spellings.f90")
        self.run_app("--heap")
        self.assertEqual(self.functions(4004),
                         ["main", "weather", "external_step", "contained", "grid::relax"])

    @unittest.skipUnless(shutil.which("rustc"), "needs rustc")
    def test_rusts_closures_and_generics_stay_apart(self):
        self.build("rustc", "spellings.rs", "--crate-name", "app")
        self.run_app("--heap")
        for size, closure, item in (1001, 0, "u8"), (2002, 1, "u16"):
            own = [name.replace("::<", "<") for name in self.functions(size) if name[:5] == "app::"]
            self.assertEqual(own, ["app::main", f"app::main::{{closure#{closure}}}",
                                   f"app::grow<{item}>"])

    @by_chance
    def test_the_vdso(self):
        self.build(CC, "inlined.c", "-O2")
        profile = self.run_app("--lines", arguments=["clock"])
        names = {frame.get("function", "") for frame in profile["frames"]
                 if frame.get("object") == "[vdso]"}
        self.assertTrue(any("clock_gettime" in name for name in names), names)

    def test_an_ifunc_in_the_program_or_in_a_library(self):
        self.build(CC, "hooked.c", "-finstrument-functions")
        self.assertEqual(self.run_app("--functions").nodes["main.add_up.add"]["count"], 10)
        self.tool(CC, "-g", "-finstrument-functions", "-shared", "-fPIC", "-Wl,-z,now",
                  str(SOURCES / "hooked.c"), "-o", "libhooked.so")
        self.tool(CC, "./libhooked.so", "-o", "app")
        self.assertEqual(self.run_app("--functions").nodes["main.add_up.add"]["count"], 10)

    def test_the_hooks_of_excluded_functions_count_as_overhead(self):
        self.build(CC, "hooked.c", "-finstrument-functions")
        profile = self.run_app("--functions", "--exclude", "tiny")
        light, heavy = profile.nodes["main.light"], profile.nodes["main.heavy"]
        self.assertEqual([node["counters"] for node in (light, heavy)],
                         [{"excluded calls": 100000}, {"excluded calls": 1}])
        self.assertAlmostEqual(light["overhead_ns"] / profile["scope_ns"], 25000, delta=100)
        self.assertNotIn("distrust", heavy)


main()
