"""Each way of getting earlytok runs the main job outside the checkout. The sources are those of HEAD."""

import os

from conftest import ROOT
from making import check_main_job, make, output_of


def install_and_run(source, folder):
    # Without optimisation, which would take most of the time and is not what is under test.
    settings = [f"-j{os.cpu_count()}", "CFLAGS=-O0", f"PREFIX={folder / 'prefix'}", "LDCONFIG=true"]
    output_of("make", *settings, "demo", "install", cwd=source)
    assert (source / "build" / "demo" / "report.html").is_file()
    source.rename(folder / "gone")
    check_main_job(folder / "prefix" / "bin" / "earlytok", folder)


def test_deb(tmp_path):
    make("deb", f"DIST={tmp_path}")
    (package,) = tmp_path.glob("earlytok_*.deb")
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ["libgsl", "libhdf5", "libcsv"])
    output_of("dpkg-deb", "--extract", package, tmp_path / "root")
    assert list(tmp_path.glob("root/usr/lib/*/libearlytok.so.0"))
    check_main_job(tmp_path / "root/usr/bin/earlytok", tmp_path)


def test_tarball(tmp_path):
    make("dist", f"DIST={tmp_path}")
    (tarball,) = tmp_path.glob("earlytok-*.tar.gz")
    output_of("tar", "-xf", tarball, cwd=tmp_path)
    install_and_run(tmp_path / tarball.name.removesuffix(".tar.gz"), tmp_path)


def test_clone(tmp_path):
    output_of("git", "clone", "--depth=1", ROOT.as_uri(), tmp_path / "clone")
    install_and_run(tmp_path / "clone", tmp_path)
