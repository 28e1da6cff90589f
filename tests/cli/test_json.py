"""JSON and JSONL through the command. tests/unit/json.c has each layout score by score."""

import gzip
import json
import math

import numpy as np
import pytest

RNG = np.random.default_rng(3)
DOCS = {
    f"doc{i}": np.round(RNG.exponential(3, size), 4).tolist() for i, size in enumerate([40, 7, 90, 1, 33])
}
ROWS = [
    {"doc": doc, "pos": pos, "nll": loss}
    for doc, losses in DOCS.items()
    for pos, loss in enumerate(losses, 1)
]
RECORDS = [{"doc": doc, "nll": losses} for doc, losses in DOCS.items()]


def lines(records, end="\n", **options):
    return "".join(json.dumps(record, **options) + end for record in records)


def logprobs(losses):
    return [None, *(-loss for loss in losses)]


def ids(losses):
    return [1, *(round(loss * 100) for loss in losses)]


def echo(losses):
    scores = {"token_logprobs": [*logprobs(losses), -0.01], "tokens": [f"t{i}" for i in [*ids(losses), 0]]}
    usage = {"prompt_tokens": len(losses) + 1, "completion_tokens": 1}
    return {"id": "cmpl", "choices": [{"index": 0, "logprobs": scores}], "usage": usage}


def vllm(losses):
    entries = [
        {"99999": {"logprob": -0.1, "rank": 1}, str(token): {"logprob": -loss, "rank": 2}}
        for token, loss in zip(ids(losses)[1:], losses, strict=True)
    ]
    return {"choices": [{"index": 0, "prompt_logprobs": [None, *entries], "prompt_token_ids": ids(losses)}]}


def sglang(losses):
    items = [[value, token, None] for value, token in zip(logprobs(losses), ids(losses), strict=True)]
    return {"meta_info": {"input_token_logprobs": items, "prompt_tokens": len(items)}}


def tgi(losses):
    prefill = [
        {"id": token, "logprob": value} for value, token in zip(logprobs(losses), ids(losses), strict=True)
    ]
    return {"details": {"prefill": prefill, "tokens": [{"id": 5, "logprob": -0.01}]}}


SAVED = {
    "lists": lines(RECORDS),
    "windows line ends": "\ufeff" + lines(RECORDS, "\r\n\r\n"),
    "old Mac line ends": lines(RECORDS, "\r"),
    "concatenated": lines(RECORDS, "", indent=2),
    "array": json.dumps(RECORDS, indent="\t"),
    "wrapped": json.dumps({"model": "m", "results": RECORDS}),
    "keyed": json.dumps({"loss": DOCS}),
    "leading NaN": lines({"loss": [math.nan, *losses], "mean": math.inf} for losses in DOCS.values()),
    "rows": lines(ROWS),
    "columns": json.dumps({key: dict(enumerate(row[key] for row in ROWS)) for key in ROWS[0]}),
    "split": json.dumps({"columns": list(ROWS[0]), "data": [list(row.values()) for row in ROWS]}),
    **{server.__name__: lines(map(server, DOCS.values())) for server in (echo, vllm, sglang, tgi)},
}


def write(earlytok, name, text):
    data = text.encode()
    (earlytok.folder / name).write_bytes(gzip.compress(data, 1) if name.endswith(".gz") else data)
    return name


def assert_curve(earlytok, dump, docs):
    """Each bin holds the scores that it should when every token sees its whole prefix."""
    bins = earlytok.json("curve", f"{dump},window=full")["runs"][0]["bins"]
    assert sum(each["tokens"] for each in bins) == sum(map(len, docs))
    for each in bins:
        parts = [losses[each["from"] - 1 : each["to"]] for losses in docs if len(losses) >= each["from"]]
        assert each["documents"] == len(parts)
        assert each["nll"] == pytest.approx(np.concatenate(parts).mean(), abs=1e-9)


@pytest.mark.parametrize("layout", SAVED)
def test_layouts_agree(earlytok, layout):
    assert_curve(earlytok, write(earlytok, "dump", SAVED[layout]), list(DOCS.values()))


def test_chat_context_starts_at_the_prompt_length(earlytok):
    content = [{"token": "a", "logprob": value, "bytes": [97]} for value in (-1.0, 0.0, -2.0)]
    response = {"choices": [{"logprobs": {"content": content}}], "usage": {"prompt_tokens": 15}}
    bins = earlytok.json("curve", write(earlytok, "chat.json", json.dumps(response)))["runs"][0]["bins"]
    assert [(each["from"], each["tokens"], each["nll"]) for each in bins if each["tokens"]] == [
        (9, 2, 0.5),
        (17, 1, 2),
    ]


def test_equal_prompts_are_separate_documents(earlytok):
    run = earlytok.json("ppl", write(earlytok, "twice.jsonl", lines([tgi([1, 2])] * 2)))["runs"][0]
    assert (run["tokens"], run["documents"]) == (4, 2)


def test_failed_request_is_never_dropped_silently(earlytok):
    done = {"custom_id": "a", "response": {"status_code": 200, "body": echo([1, 2])}, "error": None}
    failed = {"custom_id": "b", "response": None, "error": {"message": "expired"}}
    name = write(earlytok, "batch.jsonl", lines([done, failed]))
    message = earlytok.refusal("ppl", name)
    assert "line 2" in message
    assert "b failed: expired" in message
    skipped = earlytok.run("ppl", f"{name},invalid=skip")
    assert "1 requests had failed" in skipped.stdout + skipped.stderr


def test_metadata_gives_the_window(earlytok):
    name = write(earlytok, "run.json", json.dumps({"window": 2, "nll": [1, 3, 1, 3]}))
    assert [each["nll"] for each in earlytok.json("curve", name)["runs"][0]["bins"]] == [1, 3]


# Each is several times the size of a piece.
LONG = np.round(RNG.exponential(3, 350_000), 4).tolist()
MANY = [LONG[i : i + 50_000] for i in range(0, len(LONG), 50_000)]
LARGE = {
    "line": lambda: (
        lines(
            [{"text": 'a, "b"\\ ' * 50_000, "input_ids": ids(LONG), "logprob": logprobs(LONG), "doc": "a"}]
        ),
        [LONG],
    ),
    "masked line": lambda: (
        lines(
            [
                {
                    "nll": [*LONG, 100],
                    "loss_mask": [1] * len(LONG) + [0],
                    "attention_mask": [1] * (len(LONG) + 1),
                }
            ]
        ),
        [LONG],
    ),
    "array": lambda: (json.dumps([{"nll": losses, "doc": i} for i, losses in enumerate(MANY)]), MANY),
    "keyed": lambda: (json.dumps({"nll": dict(zip("abcdefg", MANY, strict=True))}), MANY),
    "wide records": lambda: (
        json.dumps([{**dict.fromkeys("abcdefgh", LONG[:1000]), "nll": LONG[:1000]}] * 40),
        [LONG[:1000]] * 40,
    ),
    "split": lambda: (
        json.dumps({"columns": ["token", "nll"], "data": [[ids(losses), losses] for losses in MANY]}),
        MANY,
    ),
    "responses": lambda: (lines([echo(LONG[:200_000]), echo([1, 2])]), [LONG[:200_000], [1, 2]]),
}


@pytest.mark.parametrize("layout", LARGE)
def test_large_values(earlytok, layout):
    text, docs = LARGE[layout]()
    assert_curve(earlytok, write(earlytok, "large.json", "\ufeff" + text), docs)
    assert_curve(earlytok, write(earlytok, "large.json.gz", text), docs)


@pytest.mark.parametrize(
    ("ending", "cause"),
    [('], "x": [1, 2,, 3]}', "expected a value"), ("], ", "truncated"), (",\n9999]}", "sentinel")],
)
def test_fault_in_a_large_value_has_its_line(earlytok, ending, cause):
    text = '{"nll": [1]}\n' * 20_000 + '{"nll": [\n' + "1.25000000,\n" * 200_000 + "1" + ending
    message = earlytok.refusal("ppl", write(earlytok, "large.json", text))
    assert cause in message
    assert f"line {text.count(chr(10)) + 1}:" in message


@pytest.mark.parametrize(
    ("usual", "late", "key"),
    [
        ({"nll": [1, 1]}, {"doc_id": "a"}, "doc"),
        ({"nll": [1, 1], "doc": None}, {"doc": "a"}, "doc"),
        ({"nll": [1, 1]}, {"start": 8}, "start"),
        ({"nll": [1, 1]}, {"Position": [7, 8]}, "pos"),
        ({"nll": [1, 1]}, {"domain": "code"}, "group"),
        ({"out": {"nll": [1, 1]}}, {"context": [7, 8]}, "context"),
        ({"nll": 1}, {"context": 7}, "context"),
        ({"nll": 1}, {"doc": 7}, "doc"),
    ],
)
def test_a_field_that_appears_late_is_not_ignored(earlytok, usual, late, key):
    name = write(earlytok, "late.jsonl", lines([usual] * 10_000 + [usual | late]))
    message = earlytok.refusal("ppl", name)
    assert f"line 10001: this record has a {next(iter(late))} " in message
    assert f"{key}=none" in message
    assert earlytok.json("ppl", f"{name},{key}=none")["runs"][0]["nll"] == 1


@pytest.mark.parametrize(
    ("usual", "masked"),
    [
        ({"nll": [1, 1]}, {"nll": [9, 1], "loss_mask": [0, 1]}),
        ({"nll": [1, 1], "Loss_Mask": None}, {"nll": [9, 1], "Loss_Mask": [False, True]}),
        ({"nll": [1, 1]}, {"nll": [1, 9], "attention_mask": [1, 1, 0]}),
        ({"out": {"nll": [1, 1]}}, {"out": {"nll": [0, 1], "labels": [-100, 7]}}),
        ({"nll": 1}, {"nll": 9, "labels": -100}),
        ({"steps": [{"nll": 1}]}, {"steps": [{"nll": 9, "loss_mask": 0}, {"nll": 1}]}),
        ({"nll": [1, 1]}, {"nll": [9, 1], "batch": {"loss_mask": [0, 1]}}),
        ({"nll": [1, 1], "batch": None}, {"nll": [9, 1], "batch": {"labels": [-100, 7]}}),
        ({"nll": [1, 1], "batch": {"seed": 3}}, {"nll": [9, 1], "batch": {"labels": [-100, 7]}}),
        ({"nll": [1, 1], "batch": {"labels": None}}, {"nll": [9, 1], "batch": {"labels": [-100, 7]}}),
        (
            {"nll": [1], "inputs": {"input_ids": [4]}},
            {"nll": [9], "inputs": {"input_ids": [4], "loss_mask": [0]}},
        ),
        ({"nll": [1, 1], "steps": [3, 4]}, {"nll": [9, 1], "steps": [{"loss_mask": 0}, {"loss_mask": 1}]}),
        ({"nll": [1, 1], "steps": [{"ms": 3}] * 2}, {"nll": [9, 1], "steps": [{"loss_mask": 0}, {"ms": 3}]}),
        ({"nll": 1}, {"nll": 9, "batch": {"labels": -100}}),
        ({"nll": [None, 1]}, {"nll": [None, 9, 1], "steps": [None, {"loss_mask": 0}, {"loss_mask": 1}]}),
        ({"nll": [1, 1], "steps": [None, {"ms": 3}]}, {"nll": [1, 9], "steps": [None, {"loss_mask": 0}]}),
        ({"nll": [[1, 1]]}, {"nll": [[9, 1]], "steps": [[{"loss_mask": 0}, {"loss_mask": 1}]]}),
        (
            {"nll": [[1, 1]], "steps": [[{"ms": 3}] * 2]},
            {"nll": [[1, 9]], "steps": [[None, {"loss_mask": 0}]]},
        ),
    ],
)
def test_a_mask_holds_wherever_its_record_is(earlytok, usual, masked):
    runs = [
        earlytok.json("ppl", write(earlytok, "run.jsonl", lines(records)))["runs"][0]
        for records in ([masked] + [usual] * 10_000, [usual] * 10_000 + [masked])
    ]
    assert [run["nll"] for run in runs] == [1, 1]
    assert runs[0]["tokens"] == runs[1]["tokens"]


@pytest.mark.parametrize(
    ("beside", "nll"),
    [
        ({"inputs": {"loss_mask": [1, 0, 1]}}, 1),
        ({"inputs": {"labels": [5, -100, 7]}}, 1),
        ({"tokens": [{"loss_mask": mask} for mask in (1, 0, 1)]}, 1),
        ({"prompt": {"attention_mask": [0, 1], "input_ids": [4, 5]}}, 4),
        ({"entities": [{"start": start} for start in (9, 2, 5)]}, 4),
    ],
)
def test_a_mask_in_a_neighbouring_object_holds_if_it_fits(earlytok, beside, nll):
    name = write(earlytok, "run.jsonl", lines([{"nll": [1, 10, 1], **beside}] * 2))
    assert earlytok.json("ppl", name)["runs"][0]["nll"] == nll


@pytest.mark.parametrize("field", ["loss_mask", "labels"])
def test_a_mask_with_an_axis_too_many_is_refused(earlytok, field):
    name = write(earlytok, "run.jsonl", lines([{"nll": [1, 10, 1], field: [[1, 0, 1]]}]))
    assert f"{field}=none" in earlytok.refusal("ppl", name)
    assert earlytok.json("ppl", f"{name},{field}=none")["runs"][0]["nll"] == 4


@pytest.mark.parametrize(("unit", "nll"), [("bits", 2 * math.log(2)), ("word", 2)])
def test_a_stated_unit_holds_in_records_and_in_tables(earlytok, unit, nll):
    records = write(earlytok, "run.jsonl", lines([{"nll": loss, "unit": unit} for loss in (1, 3)]))
    table = write(earlytok, "run.csv", f"nll,Unit\n1,{unit}\n3,{unit}\n")
    assert [run["nll"] for run in earlytok.json("ppl", records, table)["runs"]] == pytest.approx([nll] * 2)


def test_a_field_that_appears_late_in_a_neighbouring_object_is_not_ignored(earlytok):
    name = write(
        earlytok, "late.jsonl", lines([{"nll": [1]}] * 10_000 + [{"nll": [1], "meta": {"domain": "code"}}])
    )
    assert "line 10001: this record has a domain " in earlytok.refusal("ppl", name)


@pytest.mark.parametrize(
    "beside",
    [
        '"batch": {"seed": 1}, "batch": {"seed": 2}',
        '"far": {"away": {"loss_mask": [0, 0]}}',
        '"spans": [{"start": 9}, 5]',
        '"top": ' + json.dumps([{f"word{i}": -1 for i in range(200)} | {"mask": -3.5}] * 2),
    ],
)
def test_a_late_neighbour_without_a_mask_changes_nothing(earlytok, beside):
    text = lines([{"nll": [1, 1]}] * 10_000) + '{"nll": [1, 1], ' + beside + "}\n"
    assert earlytok.json("ppl", write(earlytok, "late.jsonl", text))["runs"][0]["tokens"] == 20_002


def test_a_mask_that_changes_its_name_is_refused(earlytok):
    records = [{"nll": [1], "loss_mask": [1]}] * 10_000 + [{"nll": [9], "label_mask": [0]}]
    assert "line 10001: both 'loss_mask' and 'label_mask'" in earlytok.refusal(
        "ppl", write(earlytok, "run.jsonl", lines(records))
    )


def test_a_late_namesake_of_a_field_is_passed_over(earlytok):
    late = {"nll": [1, 1], "context": "Once upon", "start": "2024-05-01", "pos": ["DET", "NOUN"]}
    name = write(earlytok, "late.jsonl", lines([{"nll": [1, 1]}] * 10_000 + [late]))
    assert earlytok.json("ppl", name)["runs"][0]["tokens"] == 20_002


def test_a_number_beside_a_list_of_scores_is_their_mean_unless_it_has_a_token(earlytok):
    def saved(record):
        return write(earlytok, "run.jsonl", lines([record] * 2))

    assert earlytok.json("ppl", saved({"loss": 2, "out": {"nll": [1, 3]}}))["runs"][0]["tokens"] == 4
    assert earlytok.json("ppl", saved({"loss": 2, "out": {"nll": [None]}}))["runs"][0]["tokens"] == 2
    refusal = earlytok.refusal("ppl", saved({"token": "a", "loss": 2, "rivals": [{"loss": 3}]}))
    assert "both 'loss' and 'rivals[].loss'" in refusal


def test_nesting_has_a_limit(earlytok):
    def nested(levels):
        return '{"nll": [1], "x": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"

    assert earlytok.json("ppl", write(earlytok, "deep.json", nested(128)))["runs"][0]["tokens"] == 1
    for levels in (129, 3_000_000):
        assert "limit of 128" in earlytok.refusal("ppl", write(earlytok, "deep.json", nested(levels)))


def test_a_value_has_a_limit(earlytok):
    with (earlytok.folder / write(earlytok, "huge.json", '{"nll": [1, ')).open("r+b") as file:
        file.truncate(2**30 + 2)
    message = earlytok.refusal("ppl", "huge.json")
    assert "limit of 1024 MiB" in message
    assert "a line of its own" in message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"logprob": [-2, -Infinity]}\n', ["line 1", "inf"]),
        ("{'nll': [1, 2]}\n", ["json.dumps"]),
        ('// run 7\n{"nll": [1, 2]}\n', ["line 1", "comment"]),
        ('```json\n{"nll": [1, 2]}\n```\n', ["line 1", "fence"]),
        ('{"input_token_logprobs": [[null, 1], [NaN, 2], [-1, 3]]}', ["position 1", "NaN"]),
        ('{"nll": [1, 2]}\n{"nll": [1, 2', ["line 2", "truncated"]),
        ('{"nll": [1, 2]}\n\0\0\0\0', ["line 2", "NUL"]),
        ('{"doc_id": 0, "resps": [["-120.5"]], "filtered_resps": ["-120.5"]}\n', ["lm-eval", "per-token"]),
    ],
)
def test_refusals(earlytok, text, words):
    message = earlytok.refusal("ppl", write(earlytok, "bad.jsonl", text))
    assert all(word in message for word in ["bad.jsonl", *words]), message


@pytest.mark.parametrize(
    "records",
    [
        [{"unit": "bits", "surprisal": [1, 3]}],
        [{"unit": "bits"}, {"nll": [1]}, {"nll": [3]}],
        [{"meta": {"units": "log2"}, "nll": [loss]} for loss in (1, 3)],
    ],
)
def test_a_stated_unit_is_used(earlytok, records):
    name = write(earlytok, "run.jsonl", lines(records))
    assert earlytok.json("ppl", name)["runs"][0]["nll"] == pytest.approx(2 * math.log(2))
    assert earlytok.json("ppl", f"{name},unit=nats")["runs"][0]["nll"] == 2


@pytest.mark.parametrize("labels", [[-100, 0, 7, -100], [5, -100, 0, 7, -100]])
def test_labels_of_minus_100_are_not_scored(earlytok, labels):
    name = write(earlytok, "run.jsonl", lines([{"nll": [0, 1, 3, 0], "labels": labels}] * 2))
    bins = earlytok.json("curve", f"{name},window=full")["runs"][0]["bins"]
    assert [(b["from"], b["tokens"], b["nll"]) for b in bins if b["tokens"]] == [(2, 2, 1), (3, 2, 3)]


def test_responses_pair_across_a_missing_bos_when_shifted(earlytok):
    for name, entries in (("a", [[None, 1], [-9, 5], [-3, 6]]), ("b", [[None, 5], [-1, 6]])):
        response = {"meta_info": {"input_token_logprobs": [[*entry, None] for entry in entries]}}
        write(earlytok, name, lines([response]))
    found = earlytok.json("compare", "a", "b,shift=1")
    assert (found["tokens"], found["terms"]["total"]["nats"]) == (1, 2)
