"""The Python calls give what the command gives."""

import copy
import ctypes
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading

import earlytok as et
import numpy as np
import pytest
from conftest import ROOT
from earlytok import native
from example_dumps import MAIN_JOB, MODEL_GAIN, write_examples

DUMPS = MAIN_JOB[1:]
TABLE = ROOT / "data/paper/alibi_wikitext103.csv"


@pytest.fixture
def examples(tmp_path, monkeypatch):
    write_examples(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "operands", "options"),
    [
        ("ppl", ("base.h5", "cand_sliding.h5,at=64"), {"confidence": 0.9}),
        ("ppl", ("losses.npy",), {"nll": True, "unit": "bits"}),
        ("curve", DUMPS[:2], {"bins": [8, 32], "threads": 1}),
        ("windows", DUMPS[1:], {}),
        ("compare", DUMPS, {"horizon": 64, "train_length": 128}),
        ("gate", ("base.h5", "quantised.h5"), {"max_increase": "2%"}),
        ("reach", DUMPS[1:], {}),
        ("tokens", DUMPS, {"show": 1}),
        ("check", DUMPS[:1], {}),
        ("plan", (), {"window": 4096, "horizon": 512, "tokens": 10**6}),
        ("slopes", (), {"heads": 12}),
        ("published", (TABLE,), {"baseline": "sinusoidal-512", "candidate": "alibi-512", "window": 3072}),
    ],
)
def test_same_json_as_the_command(earlytok, examples, name, operands, options):
    words = []
    for key, value in options.items():
        text = ",".join(map(str, value)) if isinstance(value, list) else value
        words.append(f"--{key.replace('_', '-')}" + ("" if value is True else f"={text}"))
    assert getattr(et, name)(*operands, **options).to_dict() == earlytok.json(name, *operands, *words)


def test_every_analysis_of_the_header_is_bound():
    names = re.findall(r"et_analysis et_(\w+);", (ROOT / "include/earlytok/analysis.h").read_text())
    assert "compare" in names
    assert set(names) <= set(et.__all__)


def test_the_bindings_match_the_headers(tmp_path):
    fields = {"et_error": native.CError, "et_array": native.CArray, "et_key_help": native.CKeyHelp}
    facts = {f"sizeof({name})": ctypes.sizeof(kind) for name, kind in fields.items()}
    for name, kind in fields.items():
        facts |= {f"offsetof({name}, {field})": getattr(kind, field).offset for field, _ in kind._fields_}
    facts |= {f"ET_{name.upper()}": index for index, name in enumerate(native.TYPES)}
    facts |= {"ET_ERROR_INPUT": 1, "ET_ERROR_SYSTEM": 2, "ET_ERROR_MEMORY": 3}
    source = "#include <earlytok/earlytok.h>\n"
    source += "".join(f'_Static_assert({fact} == {value}, "");\n' for fact, value in facts.items())
    compiler = ["cc", "-fsyntax-only", "-I", ROOT / "include", "-x", "c", "-"]
    subprocess.run(compiler, input=source, text=True, check=True)


def test_results_are_typed(examples):
    split = et.compare(*DUMPS)
    assert isinstance(split, et.CompareResult)
    assert (split.horizon, split.terms.model.status) == (64, "measured")
    assert split.terms.model.nats == split["terms"]["model"]["nats"] == pytest.approx(MODEL_GAIN, abs=1e-6)
    assert (
        pickle.loads(pickle.dumps(split)).terms.early == copy.deepcopy(split).terms.early == split.terms.early
    )
    with pytest.raises(AttributeError, match="no member 'gain'"):
        _ = split.gain
    assert et.curve("base.h5").runs[0].bins[2].from_ == 3


def assert_declared_members_exist(value):
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, et.Record):
            for name in type(item).__annotations__:
                assert_declared_members_exist(getattr(item, name))


def test_every_declared_member_exists(examples):
    for analysis in (et.ppl, et.curve, et.windows, et.compare):
        assert_declared_members_exist(analysis(*DUMPS))


def test_figures_take_the_commands_options(earlytok, examples, tmp_path):
    et.curve("cand.h5", axis="linear", range=(8, 128), y_range=(1, 6)).save("own.png")
    earlytok.run("curve", "cand.h5", "--axis=linear", "--range=8,128", "--y-range=1,6", "-o", "command.png")
    assert (tmp_path / "own.png").read_bytes() == (tmp_path / "command.png").read_bytes()
    report = et.report("cand.h5", figures="pdf", output="out")
    assert (tmp_path / "out" / "curve_loss.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(et.InputError, match="not text"):
        report.render("pdf")


def test_tables_and_formats(earlytok, examples, tmp_path):
    result = et.ppl("base.h5,name=NA", et.Dump("cand.h5", name="<b>é"))
    frame = result.to_pandas()
    assert list(frame["name"]) == ["NA", "<b>é"]
    assert list(frame["nll"]) == [run.nll for run in result.runs]
    assert frame.equals(result.to_pandas(result.tables[0]))
    assert "&amp;lt;b&amp;gt;é" in result._repr_html_()
    assert repr(et.ppl("base.h5")) == earlytok.run("ppl", "base.h5").stdout
    result.save("out.tex")
    assert (tmp_path / "out.tex").read_text() == result.render("latex")
    with pytest.raises(et.InputError, match="gives no format"):
        result.save("out.jpg")
    with pytest.raises(et.InputError):
        result.to_pandas("none")


def test_report(examples, tmp_path):
    result = et.report(*DUMPS, output=tmp_path / "report")
    assert json.loads((tmp_path / "report/report.json").read_text()) == result.to_dict()
    assert result.compare.terms.model.nats == pytest.approx(MODEL_GAIN, abs=1e-6)
    assert all(len(result.to_pandas(name).columns) for name in result.tables)


def test_a_gate_takes_one_dump_for_its_measures(examples):
    with pytest.raises(et.Error, match="give a baseline before it"):
        et.gate("quantised.h5", max_increase="2%")
    assert not et.gate("base.h5", max_kl=1)
    with pytest.raises(et.InputError, match="no scores"):
        et.gate("base.h5", None, max_kl=1)


def test_a_gate_is_true_only_if_it_passes(examples):
    assert et.gate("base.h5", "quantised.h5", max_increase="2%")
    failed = et.gate("base.h5", "quantised.h5", max_increase="0.1%")
    for same in (failed, copy.deepcopy(failed), pickle.loads(pickle.dumps(failed))):
        assert (bool(same), same.exit_status) == (False, 1)


def test_names_that_look_like_numbers_stay_text(examples):
    result = et.ppl("base.h5,name=007", "cand.h5,name=1e3")
    assert list(result.to_pandas()["name"]) == ["007", "1e3"]
    assert list(result.to_pandas()["window"]) == [64, 512]


def test_exceptions_carry_the_c_error(earlytok, examples, tmp_path):
    (tmp_path / "bad.csv").write_text("nll\n1.5\nabc\n")
    with pytest.raises(et.InputError) as caught:
        et.ppl("bad.csv")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.place) == ("bad.csv", "line 3")
    assert "abc" in error.cause
    assert str(error) in earlytok.refusal("ppl", "bad.csv")
    with pytest.raises(OSError, match=r"missing\.h5"):
        et.ppl("missing.h5")
    with pytest.raises(ValueError, match="horizn"):
        et.compare(*DUMPS, horizn=64)
    with pytest.raises(ValueError, match="NUL"):
        et.ppl("base.h5\0.csv")


@pytest.fixture(scope="module")
def large():
    return et.Dump(nll=np.ones((16_000, 1024), np.float16))


def test_ctrl_c_cancels_the_c_code(large, tmp_path):
    handled = threading.Event()

    def interrupt(*_):
        handled.set()
        raise KeyboardInterrupt

    def press_once(_fraction):
        if not handled.is_set():
            os.kill(os.getpid(), signal.SIGINT)
            handled.wait(60)

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            et.convert(large, tmp_path / "run.csv", progress=press_once)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not os.listdir(tmp_path)


def test_an_exception_in_the_progress_function_comes_out(large):
    with pytest.raises(ZeroDivisionError):
        et.ppl(large, progress=lambda fraction: fraction / 0)


def test_files_and_help_need_no_heavy_import(examples):
    script = """if True:
        import sys, earlytok, earlytok.run_command, earlytok.score_command
        earlytok.ppl("base.h5"), earlytok.score_command.parser().format_help()
        earlytok.run_command.parser().format_help()
        print({"numpy", "pandas", "torch", "transformers"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_manuals_examples_run(examples, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    exec("\n".join(blocks), {})
    assert (tmp_path / "report/report.html").is_file()
    assert [run.tokens for run in et.ppl("run.h5", "converted.h5").runs] == [400 * 64, 3]
