"""Every form of text gives the dump that the same plain text gives."""

import copy
import json

import datasets
import earlytok
import h5py
import numpy as np
import pyarrow
import pytest
import torch
import transformers
from earlytok.score import Text, read_texts, score
from earlytok.score_command import main
from pyarrow import feather, ipc, parquet
from test_scorer import metadata, rows_of

CHATML = (
    "{% for m in messages %}<s>{{ m.role }}\n{{ m.content | trim }}<s>\n{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)
# Like Qwen3's, it shows an assistant's thoughts in the last message only.
THINKING = CHATML.replace("m.content | trim", "m.content if loop.last else m.content.split('</think>')[-1]")
# Like Llama 3's, it shows a call of a tool in place of the content.
CALLING = CHATML.replace("m.content | trim", "m.tool_calls[0] if 'tool_calls' in m else m.content")
TALK = [
    {"role": "system", "content": "Say yes"},
    {"role": "user", "content": "yes, is it so?"},
    {"role": "assistant", "content": "yes"},
    {"role": "user", "content": "And was Emma handsome, clever and rich, with a comfortable home?"},
    {"role": "assistant", "content": "She was, naïvely 🙂"},
]
WIKITEXT = (
    " \n = First = \n \n Its text . \n \n = = Section = = \n \n A formula \n = x = \n ends . \n \n"
    " \n = Second ( 2 ) = \n \n More . \n \n"
)


def chatting(tokenizer, template):
    result = copy.deepcopy(tokenizer)
    result.chat_template = template
    return result


def scored_text(path, tokenizer):
    with h5py.File(path) as dump:
        assert not (dump["nll"][:] == 0).any()
        return tokenizer.decode(dump["token"][:][dump["loss_mask"][:] == 1])


def test_tables_hold_a_document_a_row(tmp_path, texts):
    table = pyarrow.table({"body": texts, "kind": [1, 1, 2, 2, 2]})
    parquet.write_table(table, tmp_path / "a.parquet", row_group_size=2)
    feather.write_feather(table, tmp_path / "b.feather", chunksize=2)
    with ipc.new_stream(tmp_path / "c.arrow", table.schema) as stream:
        stream.write_table(table)
    assert list(read_texts([tmp_path], "body", "kind")) == [
        Text(f"{name}:{row + 1}", text, "11222"[row])
        for name in ("a.parquet", "b.feather", "c.arrow")
        for row, text in enumerate(texts)
    ]


def test_data_sets_by_folder_configuration_and_split(tmp_path, texts, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    splits = {"train": texts[:3], "test": texts[3:]}
    tables = {name: datasets.Dataset.from_dict({"text": each}) for name, each in splits.items()}
    datasets.DatasetDict(tables).save_to_disk(tmp_path / "saved")
    for name, table in tables.items():
        table.to_parquet(tmp_path / f"hub/small/{name}.parquet")
    card = "---\nconfigs:\n- config_name: small\n  data_dir: small\n---\n"
    (tmp_path / "hub/README.md").write_text(card)
    for spec, name, split in (
        ("saved", "saved/test", "test"),
        ("saved,split=train", "saved/train", "train"),
        ("saved/train", "train", "train"),
        ("hub,config=small", "hub/small/test", "test"),
        ("hub,config=small,split=train", "hub/small/train", "train"),
    ):
        expected = [Text(f"{name}:{row + 1}", text) for row, text in enumerate(splits[split])]
        assert list(read_texts([f"{tmp_path}/{spec}"])) == expected
    for spec, message in (("saved,split=dev", "one of train, test"), ("hub,config=big", "small")):
        with pytest.raises(earlytok.InputError, match=message):
            list(read_texts([f"{tmp_path}/{spec}"]))


def test_a_name_that_is_no_file_goes_to_the_datasets_package(tmp_path, monkeypatch):
    calls = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        datasets,
        "load_dataset",
        lambda *given, **keys: calls.append((given, keys)) or {"dev": [{"text": "a"}]},
    )
    assert list(read_texts(["owner/set,config=raw,revision=v1"])) == [Text("owner/set/raw/dev:1", "a")]
    for missing in ("book.txt", "./books", "a/b/c"):
        with pytest.raises(FileNotFoundError):
            read_texts([missing])
    assert calls == [(("owner/set", "raw"), {"revision": "v1", "streaming": True})]


def test_wikitexts_lines_become_articles(tmp_path):
    (tmp_path / "wiki.raw").write_text(WIKITEXT)
    rows = [line if line.strip() else "" for line in WIKITEXT.splitlines(keepends=True)]
    parquet.write_table(pyarrow.table({"text": rows}), tmp_path / "wiki.parquet")
    second = WIKITEXT.index(" = Second")
    for name in ("wiki.raw", "wiki.parquet"):
        assert list(read_texts([tmp_path / name], articles=True)) == [
            Text(f"{name}:1", WIKITEXT[2:second]),
            Text(f"{name}:2", WIKITEXT[second:]),
        ]


def test_a_conversation_is_scored_as_its_template_writes_it(tiny, tokenizer, tmp_path):
    model, tokenizer = tiny("bloom"), chatting(tokenizer, CHATML)
    score(model, tokenizer, [TALK], tmp_path / "run.h5", window=512)
    ids = torch.tensor([tokenizer.apply_chat_template(TALK)["input_ids"]])
    run = earlytok.ppl(tmp_path / "run.h5").runs[0]
    assert run.tokens == ids.shape[1] - 1
    assert run.nll == pytest.approx(model(ids, labels=ids).loss.item(), abs=1e-5)


@pytest.mark.parametrize(
    ("template", "change", "expected"),
    [
        (CHATML, {"content": " yes\n"}, "yes<s>"),
        (THINKING, {"content": "<think>hm</think>yes"}, "yes<s>"),
        (CALLING, {"content": None, "tool_calls": ["look()"]}, "look()<s>"),
    ],
)
def test_only_the_assistants_turns(tiny, tokenizer, tmp_path, template, change, expected):
    talk = [*TALK[:2], TALK[2] | change, *TALK[3:]]
    parquet.write_table(pyarrow.table({"messages": [talk, TALK[:2]]}), tmp_path / "chat.parquet")
    tokenizer, path = chatting(tokenizer, template), tmp_path / "run.h5"
    score(
        tiny("bloom"), tokenizer, read_texts([tmp_path / "chat.parquet"]), path, window=16, turns="assistant"
    )
    assert scored_text(path, tokenizer) == f"{expected}She was, naïvely 🙂<s>"
    assert earlytok.ppl(path).runs[0].documents == 1


@pytest.mark.parametrize(("window", "stride"), [(8, 8), (16, 2), (512, 512)])
def test_masked_tokens_are_context_and_no_more(tiny, tokenizer, tmp_path, window, stride):
    model, tokenizer = tiny("bloom"), chatting(tokenizer, CHATML)
    protocol = {"window": window, "stride": stride}
    score(model, tokenizer, [TALK], tmp_path / "all.h5", **protocol)
    score(model, tokenizer, [TALK], tmp_path / "some.h5", turns="assistant", **protocol)
    marking = CHATML.replace(
        "{{ m.content | trim }}<s>",
        "{% if m.role == 'assistant' %}{% generation %}{{ m.content }}<s>{% endgeneration %}"
        "{% else %}{{ m.content }}<s>{% endif %}{{ '' }}",
    )
    marked = tokenizer.apply_chat_template(TALK, chat_template=marking, return_assistant_tokens_mask=True)
    keys, losses = rows_of(tmp_path / "all.h5")
    is_assistant = np.array(marked["assistant_masks"][1:], bool)
    result = earlytok.curve(tmp_path / "some.h5", bins=1)
    contexts = np.array([key[2] for key in keys])
    assert {each.from_: each.nll for each in result.runs[0].bins if each.tokens} == pytest.approx(
        {context: losses[is_assistant & (contexts == context)].mean() for context in contexts[is_assistant]},
        abs=1e-5,
    )


def test_token_ids_are_scored_as_they_are(tiny_folder, tokenizer, texts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ids = [[0, *tokenizer(text).input_ids][:41] for text in (texts[0], texts[4])]
    np.save("ids.npy", np.array(ids, np.uint16))
    (tmp_path / "ids.jsonl").write_text("".join(json.dumps({"input_ids": each}) + "\n" for each in ids))
    (tmp_path / "text.jsonl").write_text("".join(json.dumps({"text": texts[at]}) + "\n" for at in (0, 4)))
    found = []
    for words in ("text.jsonl", "ids.npy", "ids.jsonl", "ids.jsonl --bos document"):
        assert main(f"{tiny_folder} {words} --window 16 --max-tokens 40 -o run.h5".split()) == 0
        found.append(earlytok.ppl("run.h5").runs[0])
    assert {(run.tokens, run.nll) for run in found} == {(80, found[0].nll)}
    assert [run.bits_per_byte is None for run in found] == [False, True, True, True]


def test_a_trainers_padding_and_labels_are_obeyed(tiny, tokenizer, tmp_path):
    model, ids = tiny("bloom"), torch.arange(5, 25)
    labels = ids.masked_fill((ids < 9) | (ids == 15), -100)
    padded = {
        "input_ids": [7, 7, *ids.tolist(), 7],
        "attention_mask": [0, 0, *[1] * 20, 0],
        "labels": [7, 7, *labels.tolist(), 7],
    }
    expected = model(ids[None], labels=labels[None]).loss.item()
    for record in (padded, {"input_ids": ids, "completion_mask": labels >= 0}):
        score(model, tokenizer, [record], tmp_path / "run.h5", window=32)
        run = earlytok.ppl(tmp_path / "run.h5").runs[0]
        assert (run.tokens, run.nll) == (15, pytest.approx(expected, abs=1e-5))
    assert metadata(tmp_path / "run.h5")["bos"] == "none"


def test_choosing_and_cutting_documents(tiny, tokenizer, texts, tmp_path):
    def bytes_by_document(given, **selection):
        score(tiny("gpt2"), tokenizer, given, tmp_path / "run.h5", window=16, **selection)
        keys = rows_of(tmp_path / "run.h5")[0]
        return {doc: sum(key[4] for key in keys if key[0] == doc) for doc in {key[0] for key in keys}}

    third = len(tokenizer(texts[2]).input_ids)
    assert bytes_by_document(texts, min_tokens=third, max_documents=2).keys() == {"0", "2"}
    assert bytes_by_document(texts, min_tokens=third + 1, max_tokens=3).keys() == {"0", "3", "4"}
    # The cut falls inside the fourth text's first Chinese character.
    assert bytes_by_document(texts, max_bytes=15) == {"0": 15, "1": 1, "2": 15, "3": 13, "4": 15}
    endless = iter(lambda: "text", None)
    assert len(bytes_by_document(endless, max_documents=3)) == 3


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.parquet", "text", "", "a.parquet: cannot read the table"),
        ("a.arrow", "", "", "a.arrow: cannot read the table"),
        ("a.npy", "text", "", "a.npy: cannot read the array"),
        ("a.txt", "text", "--articles", "no line is an article's title"),
        ("a.txt", "text", "--turns assistant", "document a.txt: this is not a conversation"),
        ("a.txt", "text", "--min-tokens 99", "lower --min-tokens"),
        ("a.txt", "text", "b.txt,split=test", "a file has no key 'split'"),
        ("a.jsonl", json.dumps({"messages": TALK}), "", "no chat template"),
        ("a.jsonl", '{"messages": [{"from": "human"}]}', "", "no text in the field 'messages'"),
        ("a.jsonl", '{"input_ids": [1.5, 2]}', "", "line 1: there is no text in the field 'input_ids'"),
        ("a.jsonl", '{"input_ids": [[1], [2, 3]]}', "", "no text in the field 'input_ids'"),
        ("a.jsonl", '{"input_ids": [1, -100]}', "", "line 1: a token id is negative"),
        ("a.jsonl", '{"input_ids": [1, 320]}', "", "ids beyond the model's 320"),
        ("a.jsonl", '{"input_ids": [1, 2]}', "--max-bytes 9", "token ids have no bytes"),
        ("a.jsonl", '{"input_ids": [1, 2], "labels": [2, -100]}', "", "not shifted"),
        ("a.jsonl", '{"input_ids": [1, 2], "attention_mask": [1]}', "", "attention_mask is not"),
    ],
)
def test_refusals(tiny_folder, tmp_path, monkeypatch, capsys, name, content, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(content)
    assert main(f"{tiny_folder} {name} {options} --window 8 -o run.h5".split()) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_real_chat_template(tiny, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    model = tiny("bloom")
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    score(model, tokenizer, [{"messages": TALK[1:]}], tmp_path / "run.h5", window=32, turns="assistant")
    assert scored_text(tmp_path / "run.h5", tokenizer) == "yes<|im_end|>She was, naïvely 🙂<|im_end|>"
