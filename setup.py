"""Has CMake build the wheel's binaries. CMAKE_ARGS adds to its options."""

import os
import re
import shlex
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

BUILD = "build-python"


class BuildWithCMake(build_ext):
    def run(self) -> None:
        options = [
            "-DCMAKE_BUILD_TYPE=Release",
            "-DFLITLAB_PYTHON=ON",
            "-DFLITLAB_TESTS=OFF",
            "-DFLITLAB_WERROR=OFF",
            f"-DPython_EXECUTABLE={sys.executable}",
            *shlex.split(os.environ.get("CMAKE_ARGS", "")),
        ]
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
        self.spawn(["cmake", "-S", ".", "-B", BUILD, *options])
        self.spawn(["cmake", "--build", BUILD, "--parallel", jobs, "--target", "flitlab", "flitlab_python"])
        self.spawn(["cmake", "--install", BUILD, "--component", "python", "--prefix", self.build_lib])


setup(
    version=re.findall(r"project\(flitlab VERSION (\S+)", Path("CMakeLists.txt").read_text())[0],
    package_dir={"": "bindings/python"},
    packages=["flitlab"],
    package_data={"flitlab": ["py.typed", "*.pyi"]},
    ext_modules=[Extension("flitlab._core", sources=[])],
    cmdclass={"build_ext": BuildWithCMake},
    options={"build": {"build_base": BUILD}},
)
