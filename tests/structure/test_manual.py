"""The manual's samples compile, and its names and links lead somewhere."""
import os
import pathlib
import re
import shlex
import subprocess
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SAMPLE = re.compile(r"^```c\n(.*?)^```", re.MULTILINE | re.DOTALL)
FLAGS = ["-std=c11", "-fsyntax-only", "-Wall", "-Werror", "-Wno-unused", "-Wno-unknown-pragmas",
         f"-I{ROOT}/include", f"-I{ROOT}/tests/cuda/double/include", "-x", "c", "-"]
FORTRAN_FLAGS = ["-fsyntax-only", "-fimplicit-none", "-ffree-form", "-x", "f95", "-"]
# What the samples leave to their reader's program.
PROGRAMS_OWN = """
#include <stdio.h>
void serve_for_a_minute(void), launch_kernels(void *stream), train(void), run(void);
"""


def as_file(sample):
    if "#include" in sample:
        return PROGRAMS_OWN + sample
    return f"#include <kprof/kprof.h>\n{PROGRAMS_OWN}\nvoid sample(void) {{\n{sample}}}\n"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def test_samples_compile(self):
        samples = [(page, sample) for page in PAGES for sample in SAMPLE.findall(page.read_text())]
        self.assertGreater(len(samples), 5)
        for page, sample in samples:
            parts = re.findall(r"<kprof/(opencl|mpi)\.h>", sample)
            compiler = os.environ.get(f"CC_{parts[0].upper()}" if parts else "CC_CORE")
            if not compiler:
                print(f"A sample of {page.name} is left out: kprof was built without {parts[0]}")
                continue
            done = subprocess.run(shlex.split(compiler) + FLAGS, input=as_file(sample), text=True,
                                  capture_output=True)
            self.assertEqual(done.returncode, 0, f"{page.name}:\n{sample}\n{done.stderr}")

    @unittest.skipUnless(os.environ.get("FC_MPI"), "kprof was built without Fortran or MPI")
    def test_the_fortran_sample_compiles(self):
        sample, = re.findall(r"^```fortran\n(.*?)^```", (ROOT / "docs/clusters.md").read_text(),
                             re.MULTILINE | re.DOTALL)
        subprocess.run(shlex.split(os.environ["FC_MPI"]) + FORTRAN_FLAGS, input=sample + "end\n",
                       text=True, check=True)

    def test_names_exist(self):
        files = [ROOT / "CMakeLists.txt", *(ROOT / "include").rglob("*.h"),
                 *(ROOT / "src").rglob("*.f90"), *(ROOT / "src").rglob("CMakeLists.txt")]
        known = set(re.findall(r"\w+", " ".join(file.read_text() for file in files)))
        options = re.findall(r'"(\w+)"', (ROOT / "src/base/options.c").read_text())
        known |= {"KPROF_" + option.upper() for option in options}
        for page in PAGES:
            names = set(re.findall(r"\b(?:kp|KP|KPROF)_\w+", page.read_text()))
            self.assertEqual(names - known, set(), page.name)

    def test_links_lead_somewhere(self):
        for page in [*PAGES, ROOT / "CHANGELOG.md"]:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    self.assertIn(anchor, anchors_of(target), f"{page.name}: {path}")


if __name__ == "__main__":
    unittest.main()
