"""run and score become the programs of the Python package."""

import shutil

import pytest


def install(folder, command):
    folder.mkdir(exist_ok=True)
    program = folder / f"earlytok-{command}"
    program.write_text(f"#!/bin/sh\nprintf '%s|' {folder.name} \"$@\"\nexit 7\n")
    program.chmod(0o755)


@pytest.mark.parametrize("command", ["run", "score"])
def test_every_word_and_the_exit_status_pass_through(earlytok, tmp_path, command):
    install(tmp_path / "path", command)
    done = earlytok.run(
        command, "a b", "--windows", "1,2", "--help", status=7, env={"PATH": tmp_path / "path"}
    )
    assert done.stdout == "path|a b|--windows|1,2|--help|"


def test_the_program_beside_the_command_comes_first(earlytok, tmp_path):
    for folder in ("path", "venv"):
        install(tmp_path / folder, "run")
    (tmp_path / "link").symlink_to(shutil.copy(earlytok.binary, tmp_path / "venv"))
    earlytok.binary = tmp_path / "link"
    assert earlytok.run("run", status=7, env={"PATH": tmp_path / "path"}).stdout == "venv|"


@pytest.mark.parametrize("command", ["run", "score"])
def test_without_the_package_it_says_how_to_install_it(earlytok, tmp_path, command):
    assert "pip install 'earlytok[score]'" in earlytok.refusal(command, "gpt2", env={"PATH": tmp_path})
    page = earlytok.run("help", command).stdout
    assert f"earlytok {command} --help" in " ".join(page.split())
    assert "--format" not in page
