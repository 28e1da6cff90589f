"""Builds the C library and the command with the Makefile, and puts them in the wheel."""

import os
import shlex
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class NativeParts(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = os.environ.get("BUILD", "build")
        self._make(f"{build}/libearlytok.so", f"{build}/earlytok", f"BUILD={build}")
        built = Path(self.root, build)
        # ctypes needs no Python ABI, so one wheel serves every version of Python.
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
        if version == "editable":
            build_data["shared_scripts"] = {str(built / "earlytok"): "earlytok"}
            return

        staged = built / "wheel"
        staged.mkdir(exist_ok=True)
        command = f"earlytok/lib/earlytok-{self.metadata.version}"
        for name, place in (("libearlytok.so", "earlytok/lib/libearlytok.so"), ("earlytok", command)):
            subprocess.run(["strip", "--strip-unneeded", "-o", staged / name, built / name], check=True)
            build_data["force_include"][str(staged / name)] = place
        compiler = shlex.split(os.environ.get("CC", "cc"))
        source = Path(self.root, "packaging/wheel/launcher.c")
        flags = ["-O2", "-s", f'-DCOMMAND="{command}"']
        subprocess.run([*compiler, *flags, source, "-o", staged / "launcher"], check=True)
        build_data["shared_scripts"] = {str(staged / "launcher"): "earlytok"}

    def _make(self, *arguments: str) -> None:
        jobs = [] if "MAKEFLAGS" in os.environ else [f"-j{os.cpu_count() or 1}"]
        if subprocess.run(["make", *jobs, *arguments], cwd=self.root).returncode:
            raise SystemExit(
                "earlytok: the C build failed; `make setup` in a checkout installs what it needs"
            )
