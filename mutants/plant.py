#!/usr/bin/env python3
"""Plants each bug of bugs.toml in a copy of the source, and asks the verification kit to find it.

Prints the table of docs/planted-bugs.md, and exits 1 if a bug goes unnoticed.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

# Each tool's arguments, and how to name its first finding from its JSON.
TOOLS: dict[str, tuple[list[str], Callable[[Any], str]]] = {
    "random": (
        ["--fail-fast", "--no-shrink"],
        lambda out: "`{check}`".format(**out["failures"][0]),
    ),
    "compliance": (
        [],
        lambda out: next(str(test["number"]) for test in out["tests"] if test["result"] == "failed"),
    ),
    "explore": (
        [],
        lambda out: "`{check}`".format(**out["counterexamples"][0]),
    ),
}


@dataclass(frozen=True)
class Bug:
    what: str
    file: str
    find: str
    put: str

    def planted_in(self, text: str) -> str:
        if (count := text.count(self.find)) != 1:
            sys.exit(f"{self.file}: the text to replace stands {count} times, for: {self.what}")
        return text.replace(self.find, self.put)


class Copy:
    """The source, copied and built apart from the checkout."""

    def __init__(self, folder: Path, bugs: list[Bug], cmake_options: list[str]) -> None:
        self.folder = folder
        files = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
        for name in filter(None, files.split("\0")):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
        # With its file outside the unity build, and no link-time optimisation, a bug costs one compilation.
        apart = " ".join(sorted({bug.file for bug in bugs}))
        lists = folder / "cmake/floors.cmake"
        with lists.open("a", encoding="utf-8") as text:
            print(f"set_source_files_properties({apart} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)", file=text)
        options = ["-DCMAKE_BUILD_TYPE=Planted", "-DCMAKE_CXX_FLAGS=-O1", "-DCMAKE_UNITY_BUILD=ON"]
        self.cmake("-S", ".", "-B", "build", "-G", "Ninja", *options, *cmake_options)

    def cmake(self, *arguments: str) -> None:
        done = subprocess.run(
            ["cmake", *arguments], cwd=self.folder, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            sys.exit(done.stdout + done.stderr)

    def finding(self) -> str | None:
        """The first tool that objects to the source as it stands, and to what."""
        self.cmake("--build", "build", "--target", "flitlab")
        for tool, (arguments, name) in TOOLS.items():
            command = ["build/flitlab", "verify", tool, "--json", *arguments]
            done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
            if done.returncode == 1:
                return f"`{tool}`: {name(json.loads(done.stdout))}"
            if done.returncode != 0:
                sys.exit(f"verify {tool} ended with status {done.returncode}: {done.stderr}")
        return None

    def finding_with(self, bug: Bug) -> str | None:
        path = self.folder / bug.file
        clean = path.read_text(encoding="utf-8")
        path.write_text(bug.planted_in(clean), encoding="utf-8")
        try:
            return self.finding()
        finally:
            path.write_text(clean, encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the bugs whose sentence holds one of these")
    parser.add_argument("--dry-run", action="store_true", help="only check that each bug can be planted")
    parser.add_argument("--folder", type=Path, default=ROOT / "build-mutants", help="for the copy")
    parser.add_argument("-D", action="append", default=[], metavar="NAME=VALUE", help="passed to CMake")
    options = parser.parse_args()

    listed = tomllib.loads((ROOT / "mutants/bugs.toml").read_text(encoding="utf-8"))["bug"]
    bugs = [Bug(**bug) for bug in listed if any(word in bug["what"] for word in options.words or [""])]
    if not bugs:
        parser.error("no bug's sentence holds any of these words")
    for bug in bugs:
        bug.planted_in((ROOT / bug.file).read_text(encoding="utf-8"))
    if options.dry_run:
        return 0

    copy = Copy(options.folder, bugs, [f"-D{option}" for option in options.D])
    if finding := copy.finding():
        sys.exit(f"the kit fails with no bug planted, in {finding}")
    print("| Bug | Caught by |\n|---|---|")
    caught = 0
    for bug in bugs:
        finding = copy.finding_with(bug)
        caught += finding is not None
        print(f"| {bug.what} | {finding or '**nothing**'} |", flush=True)
    print(f"{caught} of {len(bugs)} bugs were caught", file=sys.stderr)
    return 0 if caught == len(bugs) else 1


if __name__ == "__main__":
    sys.exit(main())
