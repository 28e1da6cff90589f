"""Each documented way to install runs the main job outside the checkout. tests/wheel has the wheel."""

import os

from conftest import ROOT
from documented import check_python_package, clone, documented, new_environment, pip, shell
from making import check_main_job, output_of

# Optimisation would take most of the time, and is not what is under test.
QUICKLY = {"CFLAGS": "-O0", "CXXFLAGS": "-O0"}

# A test must not change this machine, so what sudo would install goes into a folder.
SUDO = """#!/bin/sh
set -e
case "$1 $2" in
"apt install") "$@" --simulate && dpkg-deb --extract "$3" "$STAGE" ;;
"make install") DESTDIR="$STAGE" "$@" ;;
*) echo "install the packages first: make setup test-packages" >&2 && exit 1 ;;
esac
"""


def install_for_all(command, source, folder):
    """Returns the folder that stands for /."""
    sudo = folder / "tools/sudo"
    sudo.parent.mkdir()
    sudo.write_text(SUDO)
    sudo.chmod(0o755)
    shell(command, source, PATH=f"{sudo.parent}:{os.environ['PATH']}", STAGE=folder / "root", **QUICKLY)
    return folder / "root"


def pretend_to_have(environment, *packages):
    (site,) = environment.glob("lib/*/site-packages")
    for name in packages:
        (site / f"{name}-99.dist-info").mkdir()
        (site / f"{name}-99.dist-info/METADATA").write_text(
            f"Metadata-Version: 2.1\nName: {name}\nVersion: 99\n"
        )


def test_the_demo_the_deb_and_pip_from_a_clone(tmp_path):
    """These share one test so that they share one build."""
    source = clone(tmp_path / "clone")
    shell(documented("setup demo"), source, **QUICKLY)
    assert (source / "build/demo/report.html").is_file()

    root = install_for_all(documented("make setup deb"), source, tmp_path)
    (package,) = source.glob("dist/*.deb")
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ["libgsl", "libhdf5", "libcsv"])
    assert list(root.glob("usr/lib/*/libearlytok.so.0"))

    environment = new_environment(tmp_path)
    # These take gigabytes. tests/models has the real ones.
    pretend_to_have(environment, "torch", "transformers")
    pip(documented("pip install '.[score]'"), source, environment, **QUICKLY)

    source.rename(tmp_path / "gone")
    check_main_job(root / "usr/bin/earlytok", tmp_path)
    check_python_package(environment, tmp_path)


def test_make_install_from_the_tarball(tmp_path):
    shell(documented("make dist"), clone(tmp_path / "clone"))
    (tarball,) = tmp_path.glob("clone/dist/earlytok-*.tar.gz")
    output_of("tar", "-xf", tarball, cwd=tmp_path)
    source = tmp_path / tarball.name.removesuffix(".tar.gz")
    root = install_for_all(documented("sudo make install"), source, tmp_path)
    source.rename(tmp_path / "gone")
    check_main_job(root / "usr/local/bin/earlytok", tmp_path)


def test_pip_from_git(tmp_path):
    environment = new_environment(tmp_path)
    pip(documented("pip install git+URL").replace("URL", ROOT.as_uri()), tmp_path, environment, **QUICKLY)
    check_python_package(environment, tmp_path)


def test_the_readme_and_the_tutorial_install_in_the_same_way():
    command = documented("pip install '.[score]'")
    assert command in (ROOT / "README.md").read_text()
    tutorial = (ROOT / "docs/tutorial.md").read_text().splitlines()
    assert all(step in tutorial for step in command.split(" && "))
