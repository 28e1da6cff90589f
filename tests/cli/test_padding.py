"""Padding that was scored, which is found and dropped alike in every format, layout and order."""

import argparse
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from array_dumps import scores
from saved_rows import ANY_ORDER, mean_of, ordinary, ppl, save

LENGTHS = [64, 30, 59, 63, 62, 64]


def padded(lengths, width=64):
    """Tokens in which the pad, 2, also comes inside each text."""
    tokens = np.random.default_rng(2).integers(3, 1000, (len(lengths), width))
    tokens[:, 4] = 2
    is_text = np.arange(width) < np.array(lengths)[:, None]
    return np.where(is_text, tokens, 2), is_text


@pytest.mark.parametrize("form", ANY_ORDER)
@pytest.mark.parametrize("lengths", [[64, 30, 59, 63, 64, 62], [64, 64, 64, 50]])
def test_padding_that_was_scored(earlytok, form, lengths):
    tokens, is_text = padded(lengths)
    nll = ordinary(len(lengths))
    name = save(earlytok, form, nll=nll, token=tokens)
    for command in ("ppl", "curve", "check"):
        assert "pad=2" in earlytok.refusal(command, f"{name},window=64")
    assert ppl(earlytok, f"{name},pad=2") == mean_of(nll[is_text])
    assert ppl(earlytok, f"{name},pad=none") == mean_of(nll)


def test_padding_longer_than_a_piece(earlytok):
    tokens, is_text = padded([60_000, 200_000], 200_000)
    nll = ordinary(2, 200_000)
    assert ppl(earlytok, save(earlytok, "table.npz", nll=nll, token=tokens) + ",pad=2") == mean_of(
        nll[is_text]
    )


def test_runs_of_a_token_that_are_text(earlytok):
    tokens, is_text = padded([58, 60, 55, 50])
    nll = ordinary(4)
    assert ppl(earlytok, save(earlytok, "rows.h5", nll=nll, token=tokens, loss_mask=is_text)) == mean_of(
        nll[is_text]
    )
    tokens[:, 5:9] = 2
    assert ppl(earlytok, save(earlytok, "rows.npz", nll=nll, token=tokens)) == mean_of(nll)


@pytest.mark.parametrize("output", ["out.h5", "out.csv"])
def test_a_ruling_on_padding_survives_conversion(earlytok, output):
    name = save(earlytok, "rows.npz", nll=ordinary(2), token=padded([30, 40])[0])
    earlytok.run("convert", f"{name},pad=none", "-o", output)
    assert ppl(earlytok, output) == mean_of(ordinary(2))


def test_a_pad_needs_tokens(earlytok):
    tokens, is_text = padded([30, 40])
    name = save(earlytok, "table.csv", nll=ordinary(2), piece=tokens)
    assert "token=" in earlytok.refusal("ppl", f"{name},pad=2")
    assert ppl(earlytok, f"{name},pad=2,token=piece") == mean_of(ordinary(2)[is_text])


def test_the_scorer_s_text_may_end_in_a_run(earlytok):
    name = save(earlytok, "rows.h5", nll=ordinary(2), token=padded([30, 40])[0])
    with h5py.File(earlytok.folder / name, "a") as file:
        file.attrs["bos"] = "document"
    assert ppl(earlytok, name) == mean_of(ordinary(2))


@pytest.mark.parametrize("form", ["lists.jsonl", "table.csv", "shuffled.csv", "rows.npz"])
def test_tokens_that_are_text(earlytok, form):
    ids, is_text = padded(LENGTHS)
    nll = ordinary(len(LENGTHS))
    name = save(earlytok, form, nll=nll, token=np.where(ids == 2, "<pad>", np.char.add("w", ids.astype(str))))
    assert "pad=TEXT" in earlytok.refusal("ppl", name)
    assert "pad=TEXT" in earlytok.refusal("ppl", f"{name},pad=</s>")
    assert ppl(earlytok, f"{name},pad=<pad>") == mean_of(nll[is_text])


def places(earlytok, dump):
    return sorted(score[:3] for score in scores(earlytok, dump))


@pytest.mark.parametrize("form", ANY_ORDER)
def test_padding_at_the_left(earlytok, form):
    tokens, is_text = (each[:, ::-1] for each in padded(LENGTHS))
    nll = ordinary(len(LENGTHS))
    name = save(earlytok, form, nll=nll, token=tokens)
    for keys in ("", ",pad=2"):
        assert "pad=2,left=padding (left=context" in earlytok.refusal("ppl", name + keys)
    assert ppl(earlytok, f"{name},pad=2,left=context") == mean_of(nll[is_text])
    seen = [(str(doc), cell + 1, cell + 1) for doc, cell in zip(*np.nonzero(is_text), strict=True)]
    assert places(earlytok, f"{name},pad=2,left=context,window=64") == seen

    follows_text = is_text & np.c_[is_text[:, 0], is_text[:, :-1]]
    assert ppl(earlytok, f"{name},pad=2,left=padding") == mean_of(nll[follows_text])
    if form != "shuffled.csv":  # which states its positions
        counts = enumerate(follows_text.sum(axis=1))
        unseen = [(str(doc), pos, pos) for doc, count in counts for pos in range(1, count + 1)]
        assert places(earlytok, f"{name},pad=2,left=padding,window=64") == unseen


@pytest.mark.parametrize("form", ["rows.npz", "lists.jsonl"])
@pytest.mark.parametrize("keeps_first_input", [False, True])
def test_a_pad_at_the_left_drops_what_the_attention_mask_would(earlytok, form, keeps_first_input):
    tokens, is_text = (each[:, ::-1] for each in padded(LENGTHS))
    nll = ordinary(len(LENGTHS), 63)
    nll = np.c_[np.full(len(nll), np.nan), nll] if keeps_first_input else nll
    if form == "rows.npz":
        np.savez(earlytok.folder / form, nll=nll, input_ids=tokens, attention_mask=is_text)
    else:
        records = zip(nll.tolist(), tokens.tolist(), is_text.tolist(), strict=True)
        lines = (
            json.dumps(dict(zip(["nll", "input_ids", "attention_mask"], each, strict=True)))
            for each in records
        )
        (earlytok.folder / form).write_text("\n".join(lines))
    by_pad = scores(earlytok, f"{form},window=64,attention_mask=none,pad=2,left=padding")
    assert by_pad == scores(earlytok, f"{form},window=64")
    assert len(by_pad) == sum(LENGTHS) - len(LENGTHS)


def windows_of_long_documents(stride):
    """Each document has many windows, and only its last ones are padded. The last document's is full."""
    tokens, is_text = padded([1000, 980, 1010, 1024], 1024)
    doc, start = (each.ravel() for each in np.meshgrid(range(4), range(0, 961, stride), indexing="ij"))
    cells = doc[:, None], start[:, None] + np.arange(64)
    nll = ordinary(4, 1024)
    return {"nll": nll[cells], "token": tokens[cells], "doc": doc, "start": start}, nll[is_text]


@pytest.mark.parametrize("stride", [8, 64])
@pytest.mark.parametrize("form", ["windows", "table", "shuffled table"])
def test_the_last_windows_of_long_documents_in_a_native_file(earlytok, stride, form):
    columns, text = windows_of_long_documents(stride)
    if form != "windows":
        context = np.tile(np.arange(1, 65), len(columns["doc"]))
        doc, start = (np.repeat(columns.pop(name), 64) for name in ("doc", "start"))
        columns = {name: rows.ravel() for name, rows in columns.items()}
        columns |= {"doc": doc, "pos": start + context, "context": context}
    if form == "shuffled table":
        order = np.random.default_rng(0).permutation(len(columns["doc"]))
        columns = {name: column[order] for name, column in columns.items()}
    with h5py.File(earlytok.folder / "a.h5", "w") as file:
        file.update(columns)
        file.attrs.update(earlytok_format=1, earlytok_zeros="keep", window=64, stride=stride)
    assert "pad=2" in earlytok.refusal("ppl", "a.h5")
    assert ppl(earlytok, "a.h5,pad=2") == mean_of(text)


@pytest.mark.parametrize("stated", [["context"], ["context", "pos"]])
def test_rows_that_were_flattened_beside_their_contexts(earlytok, stated):
    tokens, is_text = padded(LENGTHS)
    nll = ordinary(len(LENGTHS))
    cells = np.arange(nll.size)
    columns = {"context": cells % 64 + 1, "pos": cells + 1}
    np.savez(
        earlytok.folder / "a.npz", nll=nll.ravel(), token=tokens.ravel(), **{n: columns[n] for n in stated}
    )
    assert "pad=2" in earlytok.refusal("ppl", "a.npz")
    assert ppl(earlytok, "a.npz,pad=2") == mean_of(nll[is_text])


def test_rows_that_were_flattened_into_one_stream(earlytok):
    tokens, is_text = padded(LENGTHS)
    nll = ordinary(len(LENGTHS))
    np.savez(earlytok.folder / "flat.npz", nll=nll.ravel(), token=tokens.ravel())
    name = save(earlytok, "lists.jsonl", nll=nll, token=tokens)
    for dump in ("flat.npz", "flat.npz,pad=2", f"{name},rows=stream"):
        message = earlytok.refusal("ppl", dump)
        assert "stretches of 64" in message and "pad=2 once each is saved as a row or list" in message
    assert ppl(earlytok, f"{name},rows=stream,pad=2") == mean_of(nll[is_text])


@pytest.mark.parametrize("form", ANY_ORDER)
def test_source_code_in_bytes_is_text(earlytok, form):
    text = np.frombuffer(Path(argparse.__file__).read_bytes()[: 200 * 64], np.uint8).reshape(-1, 64)
    nll = ordinary(200)
    assert ppl(earlytok, save(earlytok, form, nll=nll, token=text)) == mean_of(nll)


@pytest.mark.parametrize(("window", "stride"), [(16, 2), (64, 8), (16, 16), (4, 4)])
def test_source_code_in_small_windows_is_text(earlytok, window, stride):
    text = np.frombuffer(Path(argparse.__file__).read_bytes()[20_000:40_000], np.uint8)
    start = np.arange(0, len(text) - window + 1, stride)
    cells = start[:, None] + np.arange(window)
    nll = ordinary(1, len(text))[0]
    np.savez(earlytok.folder / "a.npz", nll=nll[cells], token=text[cells], start=start)
    assert ppl(earlytok, "a.npz") == mean_of(nll)
