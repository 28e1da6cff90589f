"""Puts the C library and the command in the wheel.

Under pip it builds them with the Makefile, against this machine's libraries. `make wheel` has built them
already, and says so in the environment:

    EARLYTOK_BUILT      the folder that holds them
    EARLYTOK_PLATFORM   the wheel's platform tag
    EARLYTOK_LICENSES   a folder with the licences of what is linked into them
"""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

COMMAND = "earlytok"
LIBRARY = "python/libearlytok.so"


def stripped(binary: Path) -> str:
    """A smaller copy of the binary, or the binary itself on a machine that has no strip."""
    strip = shutil.which(os.environ.get("STRIP", "strip"))
    if strip is None:
        return str(binary)
    copy = binary.parent / "stripped" / binary.name
    copy.parent.mkdir(exist_ok=True)
    # Apple's strip has no --strip-unneeded.
    option = "-x" if sys.platform == "darwin" else "--strip-unneeded"
    subprocess.run([strip, option, "-o", copy, binary], check=True)
    return str(copy)


class NativeParts(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        built = Path(self.root, os.environ.get("EARLYTOK_BUILT") or self._make())
        platform = os.environ.get("EARLYTOK_PLATFORM") or sysconfig.get_platform()
        # ctypes needs no Python ABI, so one wheel serves every version of Python.
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + platform.replace("-", "_").replace(".", "_")
        if version == "editable":
            build_data["shared_scripts"] = {str(built / COMMAND): "earlytok"}
            return

        # A Python script in the place of the command would take longer to start than most analyses take.
        build_data["shared_scripts"] = {stripped(built / COMMAND): "earlytok"}
        build_data["force_include"][stripped(built / LIBRARY)] = "earlytok/lib/libearlytok.so"
        if licenses := os.environ.get("EARLYTOK_LICENSES"):
            build_data["force_include"][licenses] = f"earlytok-{self.metadata.version}.dist-info/licenses"

    def _make(self) -> str:
        build = os.environ.get("BUILD", "build")
        command = ["make", f"BUILD={build}", f"{build}/{LIBRARY}", f"{build}/{COMMAND}"]
        if subprocess.run(command, cwd=self.root).returncode:
            raise SystemExit(
                "earlytok: the C build failed; `make setup` in a checkout installs what it needs"
            )
        return build
