"""packaging/setup, with stand-ins for the system's package tools."""

import shutil
import subprocess

import pytest
from conftest import ROOT


@pytest.fixture
def setup(tmp_path):
    def run(*goals, **tools):
        for name in ["tr", "sort", "grep", "env"]:
            (tmp_path / name).symlink_to(shutil.which(name))
        for name, body in tools.items():
            script = tmp_path / name.replace("_", "-")
            script.write_text(f"#!/bin/sh\n{body}\n")
            script.chmod(0o755)
        command = [ROOT / "packaging" / "setup", *goals]
        return subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)

    return run


BARE = {"apt_get": 'echo "apt-get $*"', "dpkg_query": "exit 1", "id": "echo 0"}
LACKS_GSL = BARE | {"dpkg_query": '[ "$4" != libgsl-dev ] && echo installed'}


@pytest.mark.parametrize(("goals", "tests"), [(["demo"], False), (["test"], True), ([], True)])
def test_only_the_tests_need_the_test_tools(setup, goals, tests):
    install = setup(*goals, **BARE).stdout.splitlines()[-1].split()
    assert "libhdf5-dev" in install
    assert ("libcmocka-dev" in install, "python3" in install) == (tests, tests)


def test_only_what_is_missing_is_installed(setup):
    assert setup(**LACKS_GSL).stdout.endswith("--no-install-recommends libgsl-dev\n")


def test_a_complete_machine_needs_no_root(setup):
    done = setup(**BARE | {"dpkg_query": "echo installed", "id": "echo 1000"})
    assert (done.returncode, done.stdout) == (0, "")


def test_a_user_installs_through_sudo(setup):
    done = setup(**LACKS_GSL | {"id": "echo 1000", "sudo": 'echo "sudo $*"'})
    assert done.stdout.splitlines()[-1].startswith("sudo env DEBIAN_FRONTEND=noninteractive apt-get")


def test_without_sudo_the_command_is_named(setup):
    done = setup(**LACKS_GSL | {"id": "echo 1000"})
    assert done.returncode == 1
    assert "apt-get install libgsl-dev" in done.stderr


def test_other_systems_get_the_list(setup):
    done = setup("demo")
    assert done.returncode == 0
    assert "libgsl-dev" in done.stdout.split()
