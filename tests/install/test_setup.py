"""packaging/setup and the scripts behind it, with stand-ins for the system's package tools."""

import re
import shutil
import subprocess

import pytest
from conftest import ROOT

REAL_TOOLS = [
    "cmp",
    "cp",
    "dirname",
    "env",
    "grep",
    "ls",
    "mkdir",
    "mktemp",
    "realpath",
    "rm",
    "sha256sum",
    "sort",
    "tr",
]

ROOT_ON_BARE_DEBIAN = {
    "uname": "echo Linux",
    "id": "echo 0",
    "apt-get": 'echo "apt-get $*"',
    "dpkg-query": "exit 1",
}
LACKS_GSL = ROOT_ON_BARE_DEBIAN | {"dpkg-query": '[ "$4" != libgsl-dev ] && echo installed'}
USER_LACKS_GSL = LACKS_GSL | {"id": "echo 1000"}
WITHOUT_APT = {"uname": "echo Linux", "id": "echo 1000", "make": "exit 2"}
# Says what it was asked, and leaves a record of cmocka as the real one would.
CONDA = """echo "conda $*"; mkdir -p .conda/conda-meta
case $* in *cmocka*) : >.conda/conda-meta/cmocka-2.0-0.json ;; esac"""


def write_script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def run(tmp_path):
    """Runs a script in a copy of packaging/, with nothing on PATH but REAL_TOOLS and the stand-ins."""
    shutil.copytree(ROOT / "packaging", tmp_path / "packaging")
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in REAL_TOOLS:
        (tools / name).symlink_to(shutil.which(name))

    def run_script(script, stand_ins, *words, **variables):
        for name, body in stand_ins.items():
            write_script(tools / name, body)
        command = [tmp_path / "packaging" / script, *words]
        return subprocess.run(command, env={"PATH": str(tools)} | variables, capture_output=True, text=True)

    return run_script


@pytest.fixture
def setup(run, tmp_path):
    write_script(tmp_path / "packaging" / "libcsv", 'echo "libcsv $*"')
    return lambda *words, **variables: run("setup", *words, **variables)


@pytest.mark.parametrize(("goals", "tests"), [(["demo"], False), (["test"], True), ([], True)])
def test_only_the_tests_need_the_test_tools(setup, goals, tests):
    install = setup(ROOT_ON_BARE_DEBIAN, *goals).stdout.splitlines()[-1].split()
    assert "libhdf5-dev" in install
    assert ("libcmocka-dev" in install, "python3" in install) == (tests, tests)


def test_only_what_is_missing_is_installed(setup):
    assert setup(LACKS_GSL).stdout.endswith("--no-install-recommends libgsl-dev\n")


def test_a_complete_machine_needs_no_root(setup):
    done = setup(USER_LACKS_GSL | {"dpkg-query": "echo installed"})
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("answer", ["exit 0", "echo 'sudo: a password is required' >&2; exit 1"])
def test_a_user_installs_through_sudo(setup, answer):
    done = setup(USER_LACKS_GSL | {"sudo": f'if [ "$1" = -nv ]; then {answer}; fi; echo "sudo $*"'})
    assert done.stdout.splitlines()[-1].startswith("sudo env DEBIAN_FRONTEND=noninteractive apt-get")


@pytest.mark.parametrize(
    "machine",
    [
        USER_LACKS_GSL,
        USER_LACKS_GSL | {"sudo": "echo 'Sorry, user may not run sudo' >&2; exit 1"},
        WITHOUT_APT,
    ],
    ids=["no sudo", "sudo refuses", "no apt"],
)
@pytest.mark.parametrize("program", ["micromamba", "conda"])
def test_without_root_the_libraries_come_from_conda_forge(setup, tmp_path, machine, program):
    done = setup(machine | {program: CONDA}, "demo")
    assert done.returncode == 0
    *_, create, libcsv = done.stdout.splitlines()
    assert create.startswith("conda env create")
    assert create.endswith(f"--prefix {tmp_path}/.conda --file packaging/environment.yml")
    assert libcsv == f"libcsv {tmp_path}/.conda"


def test_an_environment_is_made_once_and_then_gains_what_is_missing(setup):
    machine = LACKS_GSL | {"micromamba": CONDA}
    assert "conda env create" in setup(machine, "demo", INSTALLER="conda").stdout
    assert setup(machine, "demo").stdout == ""
    assert {"install", "cmocka", "groff"} <= set(setup(machine, "test").stdout.splitlines()[-1].split())
    assert "cmocka" not in setup(machine, "test").stdout


def test_an_unfinished_environment_is_made_again(setup, tmp_path):
    machine = WITHOUT_APT | {"micromamba": CONDA + "; exit 1"}
    assert setup(machine, "demo").returncode == 1
    assert "conda env create" in setup(machine | {"micromamba": CONDA}, "demo").stdout


def test_a_folder_that_is_no_environment_is_left_alone(setup, tmp_path):
    (tmp_path / ".conda" / "mine").mkdir(parents=True)
    assert "not a conda environment" in setup(WITHOUT_APT | {"micromamba": CONDA}, "demo").stderr
    assert (tmp_path / ".conda" / "mine").is_dir()


def test_without_root_or_conda_both_ways_are_named(setup):
    done = setup(USER_LACKS_GSL)
    assert done.returncode == 1
    assert "micromamba" in done.stderr
    assert "apt-get install libgsl-dev" in done.stderr


def test_a_system_that_has_the_libraries_gets_no_environment(setup):
    machine = WITHOUT_APT | {"make": "exit 0", "micromamba": CONDA}
    assert setup(machine, "demo").stdout == ""
    done = setup(machine, "test")
    assert done.returncode == 0
    assert "libcmocka-dev" in done.stdout.split()


def test_macos_gets_homebrews_names_for_what_is_missing(setup):
    machine = {"uname": "echo Darwin"}
    done = setup(machine, "demo")
    assert done.returncode == 1
    assert "has not been run there" in done.stderr
    documented = re.findall(
        r"^\|.*?\| `[\w-]+-dev` \| `([\w-]+)` \|", (ROOT / "docs/install.md").read_text(), re.M
    )
    assert done.stderr.split("brew install")[1].split() == sorted([*documented, "pkgconf"])

    assert setup(machine | {"brew": '[ "$3" != cmocka ]'}, "test").stderr.endswith("brew install cmocka\n")
    assert setup(machine, "demo").returncode == 0


@pytest.mark.parametrize(
    ("curl", "cause"), [("exit 6", "Cannot get"), ('echo "a login page" >"$6"', "wrong checksum")]
)
def test_only_libcsvs_own_source_is_built(run, tmp_path, curl, cause):
    done = run("libcsv", {"curl": curl}, tmp_path)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "LIBCSV_ARCHIVE" in done.stderr


@pytest.mark.parametrize(("extra", "is_static"), [("-lz -lm", True), ("m;dl", False), ("m", False)])
def test_hdf5_is_static_only_where_its_settings_give_flags(tmp_path, extra, is_static):
    (tmp_path / "libhdf5.a").touch()
    (tmp_path / "libhdf5.settings").write_text(f"    Extra libraries: {extra}\n")
    shared = [f"-L{tmp_path}", "-lhdf5"]
    flags = subprocess.check_output([ROOT / "packaging/static-hdf5", *shared], text=True).split()
    assert flags == ([f"{tmp_path}/libhdf5.a", *extra.split()] if is_static else shared)
