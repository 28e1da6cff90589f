"""What make install leaves, and the C API as a program outside the project sees it."""

import re
import shlex

import numpy as np
import pytest
from conftest import ROOT
from making import BUILD, check_main_job, make, output_of

HEADERS = sorted((ROOT / "include" / "earlytok").glob("*.h"))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={folder}", "LDCONFIG=true")
    return folder


def flags(prefix, *which):
    return shlex.split(output_of("pkg-config", *which, "earlytok", PKG_CONFIG_PATH=prefix / "lib/pkgconfig"))


def symbols(*arguments):
    return set(re.findall(r"^[0-9a-f ]+ \w (\w+)", output_of("nm", *arguments), re.MULTILINE))


def api():
    return set(re.findall(r"^ET_API .*?(et_\w+)[(;]", "".join(h.read_text() for h in HEADERS), re.M))


def test_the_installed_command_runs_the_main_job(prefix, tmp_path):
    check_main_job(prefix / "bin" / "earlytok", tmp_path)


@pytest.mark.parametrize("linkage", ["shared", "static"])
def test_the_example_builds_against_the_installed_library(prefix, tmp_path, linkage):
    libraries = flags(prefix, "--libs")
    if linkage == "static":
        libraries = [
            flag.replace("-learlytok", "-l:libearlytok.a") for flag in flags(prefix, "--libs", "--static")
        ]
    source = prefix / "share/doc/earlytok/compare.c"
    strict = ["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    output_of("cc", *strict, source, *flags(prefix, "--cflags"), *libraries, "-o", tmp_path / "compare")
    assert ("[libearlytok.so.0]" in output_of("readelf", "-d", tmp_path / "compare")) == (linkage == "shared")

    printed = output_of(tmp_path / "compare", LD_LIBRARY_PATH=prefix / "lib")
    early, long_range = map(float, re.search(r"early (\S+), long range (\S+)\n$", printed).groups())
    curse = [np.mean(2 / np.minimum(np.arange(1, window + 1), 32)) for window in (64, 512)]
    assert (early, long_range) == pytest.approx((curse[0] - curse[1], 0), abs=2e-6)


@pytest.mark.parametrize("language", ["c", "c++"])
def test_each_header_compiles_alone(prefix, language):
    headers = [prefix / "include" / "earlytok" / header.name for header in HEADERS]
    output_of("cc", "-x", language, "-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", *headers)


def test_the_library_exports_the_api_and_nothing_else(prefix):
    assert "et_compare" in api()
    assert symbols("-D", "--defined-only", prefix / "lib/libearlytok.so") == api()


def test_the_library_never_prints_or_exits(prefix):
    used = symbols("-D", "--undefined-only", prefix / "lib/libearlytok.so")
    assert "malloc" in used
    banned = {"exit", "_exit", "abort", "__assert_fail", "stdout", "stderr", "printf", "puts", "perror"}
    assert not used & banned


def test_the_command_uses_only_the_api():
    sources = list((ROOT / "src" / "cli").iterdir())
    included = {name for source in sources for name in re.findall(r'#include "(.*)"', source.read_text())}
    assert included <= {source.name for source in sources}
    objects = [
        ROOT / BUILD / "src" / "cli" / f"{source.name}.o" for source in sources if source.suffix == ".c"
    ]
    called = {name for name in symbols("--undefined-only", *objects) if name.startswith("et_")}
    assert "et_compare" in called
    assert called <= api()


def test_destdir_stages_the_tree_and_uninstall_removes_it(tmp_path):
    stage = tmp_path / "a stage"
    where = [f"DESTDIR={stage}", "PREFIX=/opt/et"]
    make("install", *where)
    assert "prefix=/opt/et\n" in (stage / "opt/et/lib/pkgconfig/earlytok.pc").read_text()
    for name in [
        "man/man1/earlytok.1",
        "bash-completion/completions/earlytok",
        "earlytok/earlytok.schema.json",
    ]:
        assert (stage / "opt/et/share" / name).stat().st_size > 1000
    make("uninstall", *where)
    assert [path for path in stage.rglob("*") if not path.is_dir()] == []
