"""examples/gate.c reads a gate's checks with no JSON."""

from conftest import ROOT
from making import output_of


def test_it_prints_the_checks_that_the_command_gives(earlytok, tmp_path):
    build = earlytok.binary.parent
    strict = ["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    library = [f"-I{ROOT}/include", f"-L{build}", f"-Wl,-rpath,{build}", "-learlytok"]
    output_of("cc", *strict, ROOT / "examples/gate.c", *library, "-o", tmp_path / "gate")
    dumps = [ROOT / f"data/novels/alibi_512_seed{seed}_w512.h5" for seed in (0, 1)]
    result = earlytok.json("gate", *dumps, "--max-increase", "2%")
    checks = [f"{check['check']}: {check['status']}: {check['detail']}" for check in result["checks"]]
    assert output_of(tmp_path / "gate", *dumps, "2%").splitlines() == [*checks, result["verdict"]]
