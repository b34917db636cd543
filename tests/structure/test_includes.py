"""Includes point one way, as docs/reference/architecture.md has it."""
import pathlib
import re
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)
ROW = re.compile(r"^\| `src/([a-z/]+)` \|.*\| *([^|]*?) *\|$", re.MULTILINE)


def allowed_by_folder():
    rows = ROW.findall((ROOT / "docs/reference/architecture.md").read_text())
    return {folder: re.findall(r"`([a-z/._]+)`", allowed) for folder, allowed in rows}


def is_within(path, place):
    return path == place or path.startswith(place + "/")


def stands_alone(place):
    """A header without a source file that includes nothing private cannot be part of a cycle."""
    file = ROOT / "src" / place
    return (file.is_file() and not file.with_suffix(".c").exists()
            and not INCLUDE.findall(file.read_text()))


class Includes(unittest.TestCase):
    def test_each_folder_includes_only_what_the_manual_allows(self):
        allowed, wrong = allowed_by_folder(), []
        for file in (ROOT / "src").rglob("*.[ch]"):
            path = file.relative_to(ROOT / "src").as_posix()
            folders = [folder for folder in allowed if is_within(path, folder)]
            self.assertEqual(len(folders), 1,
                             f"{path} needs one row in docs/reference/architecture.md")
            places = folders + allowed[folders[0]]
            wrong += [f"{path} includes {header}" for header in INCLUDE.findall(file.read_text())
                      if not any(is_within(header, place) for place in places)]
        self.assertEqual(wrong, [])

    def test_the_manual_allows_no_cycle(self):
        allowed, above = allowed_by_folder(), []
        for folder, places in allowed.items():
            for place in places:
                is_above = any(is_within(place, each) for each in above)
                self.assertTrue(stands_alone(place) or is_above,
                                f"{folder} may include {place}, which is not listed before it")
            above.append(folder)

    def test_public_headers_include_nothing_private(self):
        for file in (ROOT / "include").rglob("*.h"):
            self.assertEqual(INCLUDE.findall(file.read_text()), [], file)


if __name__ == "__main__":
    unittest.main()
