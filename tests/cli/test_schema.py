"""Each command's JSON obeys the published schema, and the schema describes all of it."""

import copy
import json
import re

import h5py
import jsonschema
import numpy as np
import pytest
from conftest import ROOT, Command
from example_dumps import write_examples, write_windows

SCHEMA = json.loads((ROOT / "schema" / "earlytok.schema.json").read_text())

RUNS = [
    "ppl base.h5 labelled.csv one.csv",
    "curve base.h5 cand.h5 labelled.csv one.csv",
    "curve quantised.h5 --measure kl",
    "curve quantised.h5 --measure agree",
    "windows base.h5 cand.h5 cand_sliding.h5",
    "compare base.h5 cand.h5 cand_sliding.h5",
    "compare base.h5 cand.h5",
    "compare base.h5 double.h5",
    "compare base.h5 quantised.h5",
    "compare cand.h5 base.h5",
    "compare base.h5,model=a,seed=1 cand.h5,model=b,seed=1 quantised.h5,model=a,seed=2",
    "compare coarse.h5 fine.h5 --window full",
    "curve coarse.h5 fine.h5 --window full",
    "gate coarse.h5 fine.h5 --window full --max-increase 90% --max-decrease 90%",
    "report base.h5 cand.h5 cand_sliding.h5",
    "report labelled.csv",
    "report base.h5 quantised.h5 cand.h5",
    "report base.h5 quantised.h5 cand.h5 cand_sliding.h5 double.h5",
    "report coarse.h5,window=64 fine.h5,window=64 fine.h5,window=128,name=long",
    "windows coarse.h5,window=64 fine.h5,window=64",
    "report base.h5,step=1 quantised.h5,step=2 base.h5,step=3",
    "gate base.h5 quantised.h5 --max-increase 2% --max-bin-increase 5% --max-decrease 5%",
    "gate base.h5 quantised.h5 --max-kl 0.1 --min-agreement 80%",
    "gate base.h5 quantised.h5 base.h5 --max-bin-increase 5%",
    "gate base.h5 cand.h5 cand_sliding.h5 --max-early-share 90%",
    "reach base.h5 cand.h5 cand_sliding.h5 labelled.csv",
    "tokens base.h5 cand.h5 cand_sliding.h5 --show 2",
    "tokens cand.h5 cand_sliding.h5 cand.h5,model=evaluator cand_sliding.h5,model=evaluator",
    "check base.h5 cand.h5 labelled.csv losses.npy,nll",
    "plan --window 4096 --horizon 512 --tokens 1000000",
    "plan base.h5 cand.h5 cand_sliding.h5 --window 512 --horizon 64",
    "slopes --heads 12",
    "slopes --heads 8 --window 3072 --horizon 512",
    "published paper.csv --baseline sinusoidal-512 --candidate alibi-512 --window 3072",
    "published paper.csv --baseline alibi-512 --candidate alibi-1024 --window 3072",
]


def write_tokenized(path, bytes_a_token):
    """Eight documents of 1,200 bytes each."""
    count = 1200 // bytes_a_token
    with h5py.File(path, "w") as file:
        file["nll"] = 1 + np.random.default_rng(count).exponential(1, 8 * count)
        file["doc"] = np.repeat(np.arange(8), count)
        file["bytes"] = np.full(8 * count, bytes_a_token)
        file.attrs["tokenizer"] = path.stem


@pytest.fixture(scope="module")
def earlytok(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dumps")
    write_examples(folder)
    write_windows(folder / "double.h5", 128, 128)
    write_tokenized(folder / "coarse.h5", 4)
    write_tokenized(folder / "fine.h5", 3)
    rows = [f"{i // 40},{i % 40 + 1},{i % 40 + 1},{1 + i % 7},3,{'ab'[i // 40 % 2]}\n" for i in range(400)]
    (folder / "labelled.csv").write_text("doc,pos,context,nll,bytes,group\n" + "".join(rows + rows[-1:]))
    (folder / "one.csv").write_text("context,nll\n1,2\n")
    (folder / "paper.csv").symlink_to(ROOT / "data" / "paper" / "alibi_wikitext103.csv")
    return Command(folder)


def resolved(schema):
    return SCHEMA["$defs"][schema["$ref"].split("/")[-1]] if "$ref" in schema else schema


def undescribed(value, schema, path=""):
    """The schema allows unknown fields, for the sake of later versions, so validation does not find these."""
    schema = resolved(schema)
    if isinstance(value, list):
        for item in value:
            yield from undescribed(item, schema["items"], path + "[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            described = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
            yield from undescribed(item, described, f"{path}.{key}") if described else [f"{path}.{key}"]


@pytest.mark.parametrize("line", RUNS)
def test_real_output_is_valid_and_fully_described(earlytok, line):
    output = earlytok.json(*line.split())
    jsonschema.validate(output, SCHEMA)
    body = {key: value for key, value in output.items() if key not in SCHEMA["properties"]}
    assert set(undescribed(body, SCHEMA["$defs"][output["command"]])) == set()


def test_every_command_with_json_is_covered(earlytok):
    commands = set(re.findall(r"^ {4,}earlytok (\w+)", earlytok.run("--help").stdout, re.MULTILINE))
    assert set(SCHEMA["properties"]["command"]["enum"]) == commands - {
        "convert",
        "pairs",
        "help",
        "run",
        "score",
    }
    assert {line.split()[0] for line in RUNS} == commands - {"convert", "pairs", "help", "run", "score"}


def test_the_schema_refuses_damaged_output(earlytok):
    output = earlytok.json("compare", "base.h5", "cand.h5")
    for damage in [
        lambda broken: broken.update(schema_version=2),
        lambda broken: broken.pop("terms"),
        lambda broken: broken["terms"].pop("early"),
        lambda broken: broken["terms"]["early"].update(status="guessed"),
        lambda broken: broken["terms"]["early"].update(nats="0.1"),
    ]:
        broken = copy.deepcopy(output)
        damage(broken)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(broken, SCHEMA)
