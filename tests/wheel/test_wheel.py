"""The wheel, as the documented command builds it: what it holds, and how it runs on the oldest Linux."""

import json
import os
import platform
import re
import shutil
import sys
import zipfile

import h5py
import hdf5plugin
import numpy as np
import pytest
from conftest import ROOT, Command
from documented import (
    UNSET,
    check_comparison,
    check_parquet,
    check_python_package,
    clone,
    documented,
    mean_loss,
    new_environment,
    pip,
    shell,
)
from example_dumps import write_examples
from making import check_main_job, output_of

ARCH = os.environ.get("WHEEL_ARCH", platform.machine())
IS_NATIVE = platform.machine() == ARCH
SHARED = (ROOT.parent / "shared").resolve()
not_emulated = pytest.mark.skipif(not IS_NATIVE, reason="this needs the wheel's own processor")

# Each archive that may be linked in: the folder of its licence, and words that the licence must hold.
GCC_EXCEPTION = ("gcc", "GCC RUNTIME LIBRARY EXCEPTION")
LICENCES = {
    "libaec.a": ("libaec", "Redistributions in binary form"),
    "libcsv.a": ("libcsv", "GNU LESSER GENERAL PUBLIC LICENSE"),
    "libdeflate.a": ("libdeflate", "Permission is hereby granted"),
    "libgcc.a": GCC_EXCEPTION,
    "libgcc_eh.a": GCC_EXCEPTION,
    "libgsl.a": ("gsl", "GNU GENERAL PUBLIC LICENSE"),
    "libgslcblas.a": ("gsl", "GNU GENERAL PUBLIC LICENSE"),
    "libhdf5.a": ("hdf5", "Redistributions in binary form"),
    "libisal.a": ("libisal", "Redistributions in binary form"),
    "liblzf.a": ("liblzf", "Redistributions in binary form"),
    "libnettle.a": ("nettle", "GNU LESSER GENERAL PUBLIC LICENSE"),
    "libsimdjson.a": ("simdjson", "TERMS AND CONDITIONS FOR USE"),
    "libstdc++.a": GCC_EXCEPTION,
    "libsz.a": ("libaec", "Redistributions in binary form"),
    "libxxhash.a": ("xxhash", "Redistributions in binary form"),
    "libz.a": ("zlib", "Permission is granted to anyone"),
    "libzip.a": ("libzip", "Redistributions in binary form"),
    "libzstd.a": ("libzstd", "Redistributions in binary form"),
}
HEADERS_ONLY = [("fast-float", "Permission is hereby granted")]
# glibc puts these stubs in every program, and asks nothing for them.
NEED_NO_LICENCE = {"libearlytok.a", "libc_nonshared.a", "libpthread_nonshared.a"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    source = clone(tmp_path_factory.mktemp("wheel") / "clone")
    command = documented("make setup wheel") if IS_NATIVE else documented(f"WHEEL_ARCH={ARCH}", "wheel.md")
    shell(command, source)
    return source


@pytest.fixture(scope="module")
def wheel(source):
    (wheel,) = source.glob(f"dist/earlytok-*-py3-none-manylinux_2_17_{ARCH}.whl")
    return wheel


@pytest.fixture(scope="module")
def unpacked(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def binaries(unpacked):
    found = [path for path in unpacked.rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
    assert sorted(path.name for path in found) == ["earlytok", "libearlytok.so"]
    return found


@pytest.fixture(scope="module")
def root(wheel, tmp_path_factory):
    temporary = tmp_path_factory.getbasetemp()
    visible = [folder for folder in (temporary, ROOT, SHARED) if folder.is_dir()]
    output_of(ROOT / "packaging/wheel/old-root", wheel, temporary / "root", *visible, PYTHON=sys.executable)
    return temporary / "root"


def test_auditwheel_agrees_with_the_tag(wheel):
    verdict = " ".join(output_of(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert f'is consistent with the following platform tag: "manylinux_2_17_{ARCH}"' in verdict


def test_it_needs_only_glibc(binaries):
    for binary in binaries:
        dynamic = output_of("readelf", "--dynamic", binary)
        needed = set(re.findall(r"Shared library: \[([a-z-]+).*\]", dynamic))
        assert (
            {"libc"}
            <= needed
            <= {"libc", "libm", "libdl", "libpthread", "librt", "ld-linux-x", "ld-linux-aarch"}
        )
        assert "PATH" not in dynamic


def test_it_has_no_code_for_a_network(binaries):
    for binary in binaries:
        imported = set(re.findall(r" UND (\w+)", output_of("readelf", "--wide", "--dyn-syms", binary)))
        assert "malloc" in imported
        assert not imported & {"socket", "connect", "getaddrinfo", "gethostbyname"}


def test_it_names_no_folder_of_its_build(binaries, source):
    for binary in binaries:
        for folder in (source, os.environ.get("WHEEL_CACHE", source)):
            assert os.fsencode(folder) not in binary.read_bytes()


def test_numbers_are_classified_without_a_call(source):
    symbols = output_of("readelf", "--wide", "--syms", source / f"build/wheel-{ARCH}/libearlytok.a")
    assert " UND malloc" in symbols
    assert not re.findall(r" UND __(isnan|isinf|finite|signbit|fpclassify)", symbols)


def test_all_that_is_linked_in_has_its_licence(source, unpacked):
    maps = [source / f"build/wheel-{ARCH}/{name}.map" for name in ("earlytok", "python/libearlytok.so")]
    linked = {name for path in maps for name in re.findall(r"/(lib[\w+-]+\.a)\(", path.read_text())}
    assert linked - NEED_NO_LICENCE == set(LICENCES)
    (licences,) = unpacked.glob("*.dist-info/licenses")
    for name, words in [*LICENCES.values(), *HEADERS_ONLY]:
        assert any(words in path.read_text(errors="replace") for path in (licences / name).iterdir()), name
    assert (licences / "LICENSE").read_text() == (ROOT / "LICENSE").read_text()


@not_emulated
def test_pip_installs_it_on_this_machine(wheel, tmp_path):
    environment = new_environment(tmp_path)
    pip(documented("pip install", "wheel.md"), wheel.parent, environment)
    check_python_package(environment, tmp_path)


def test_the_root_is_old_and_bare(root):
    script = (
        "import os; print(os.confstr('CS_GNU_LIBC_VERSION'), os.uname().machine, os.path.exists('/usr/lib'))"
    )
    assert output_of(root / "python", "-c", script, **UNSET).split() == ["glibc", "2.17", ARCH, "False"]


def test_the_main_job(root, tmp_path):
    check_main_job(root / "earlytok", tmp_path)


def test_the_python_package(root, tmp_path):
    write_examples(tmp_path)
    check_comparison(root / "python", tmp_path)


@not_emulated
def test_the_command_hands_over_to_python(root, tmp_path):
    assert "--windows" in output_of(root / "earlytok", "run", "--help", **UNSET)
    check_parquet(root / "earlytok", tmp_path)


@pytest.mark.parametrize(
    "filters",
    [
        {"compression": "szip"},
        {"compression": "lzf"},
        {"compression": "gzip", "shuffle": True},
        # With a checksum, it is HDF5 that decompresses.
        {"compression": "gzip", "fletcher32": True},
        {"scaleoffset": 2},
        pytest.param(hdf5plugin.Zstd(), marks=not_emulated),
        pytest.param(hdf5plugin.LZ4(), marks=not_emulated),
    ],
    ids=str,
)
def test_hdf5_filters(root, tmp_path, filters):
    with h5py.File(tmp_path / "run.h5", "w") as file:
        losses = file.create_dataset("nll", data=np.tile([1.0, 2, 6], 1000), **filters)
        assert losses.id.get_storage_size() < losses.nbytes
    plugins = shutil.copytree(hdf5plugin.PLUGIN_PATH, tmp_path / "plugins")
    assert mean_loss(root / "earlytok", tmp_path / "run.h5", HDF5_PLUGIN_PATH=plugins) == 3


@pytest.mark.parametrize(
    "job",
    [
        "report sinusoidal_512_seed0_w512.h5 alibi_512_seed0_w3072.h5 alibi_512_seed0_w512_s1.h5",
        "report sinusoidal_512_seed0_w512.h5 alibi_512_seed0_w3072.h5",
    ],
    ids=["measured", "estimated"],
)
def test_the_figures_are_those_of_the_ordinary_build(root, tmp_path, job):
    """Another glibc may round exp and log differently, which a nonlinear fit magnifies."""

    def figures(binary, folder, read_number):
        output_of(binary, *job.split(), "-o", tmp_path / folder, cwd=ROOT / "data/novels")
        report = json.loads((tmp_path / folder / "report.json").read_text(), parse_float=read_number)
        del report["provenance"]
        return report

    ordinary = figures(Command.binary, "ordinary", lambda text: pytest.approx(float(text), rel=1e-5))
    assert figures(root / "earlytok", "wheel", float) == ordinary


@pytest.mark.skipif(not SHARED.is_dir(), reason="the acceptance cases are not beside the checkout")
@pytest.mark.parametrize("cases", ["cases.json", "faults/cases.json meaning faults verdicts"])
def test_the_acceptance_cases(root, cases):
    accept = [sys.executable, "accept", "--cases", *cases.split()]
    output_of(*accept, cwd=SHARED, EARLYTOK=root / "earlytok", **UNSET)
