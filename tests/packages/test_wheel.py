"""The Python package, installed in a new environment outside the checkout."""

import sys

import pytest
from conftest import ROOT
from example_dumps import MAIN_JOB, MODEL_GAIN
from making import BUILD, check_main_job, make, output_of

CLEAN = {"PYTHONPATH": "", "EARLYTOK_LIBRARY": ""}


def install(requirement, folder, **variables):
    """Returns the environment, whose name would upset a careless launcher."""
    environment = folder / "new [venv]"
    output_of(sys.executable, "-m", "venv", environment)
    output_of(environment / "bin/python", "-m", "pip", "install", requirement, **CLEAN, **variables)
    check_main_job(environment / "bin/earlytok", folder)
    script = f"import earlytok; print(earlytok.compare(*{MAIN_JOB[1:]}).terms.model.nats)"
    gain = output_of(environment / "bin/python", "-c", script, cwd=folder, **CLEAN)
    assert float(gain) == pytest.approx(MODEL_GAIN, abs=1e-6)
    assert "--horizon" in output_of(environment / "bin/earlytok-score", "--help", **CLEAN)
    for command, option in (("run", "--windows"), ("score", "--sample")):
        assert option in output_of(environment / "bin/earlytok", command, "--help", **CLEAN)
    assert (environment / "bin/earlytok").read_bytes().startswith(b"\x7fELF")
    return environment


def test_from_the_checkout(tmp_path):
    install(ROOT, tmp_path, BUILD=BUILD)


def test_from_git(tmp_path):
    install(f"git+{ROOT.as_uri()}", tmp_path, BUILD="build")


def test_the_wheel_carries_its_libraries(tmp_path):
    make("wheel", f"DIST={tmp_path}/dist", f"PYTHON={sys.executable}")
    (wheel,) = tmp_path.glob("dist/earlytok-*-py3-none-manylinux*.whl")
    environment = install(wheel, tmp_path)
    binaries = list(environment.glob("lib/*/site-packages/earlytok/lib/*"))
    assert len(binaries) == 2
    # What every manylinux system has.
    system = (
        "libc.",
        "libm.",
        "libdl.",
        "libpthread.",
        "librt.",
        "libresolv.",
        "libstdc++.",
        "libgcc_s.",
        "libz.",
    )
    for binary in binaries:
        found = [line.strip() for line in output_of("ldd", binary).splitlines() if "=>" in line]
        assert any(line.startswith("libgsl") for line in found)
        assert all(line.startswith(system) or str(environment) in line for line in found), found
