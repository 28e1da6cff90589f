"""CSV, bare numbers and fairseq logs, large enough to span many pieces."""

import csv
import gzip
import os
import subprocess
import sys

import numpy as np
import pytest
from array_dumps import scores

TOKENS = [" the", ",", '"', "\n", ",\n", "\t", ";", " ", "NA", "é", "'s"]
LOG = "2024-01-01 00:00:00 | INFO | fairseq_cli.eval_lm | "


def losses(count):
    return np.round(np.random.default_rng(count).exponential(3, count) + 0.001, 6)


def expect(earlytok, dump, values, documents):
    run = earlytok.json("ppl", dump)["runs"][0]
    assert (run["tokens"], run["documents"]) == (len(values), documents)
    assert run["nll"] == pytest.approx(np.mean(values), rel=1e-12)


def expect_curve(earlytok, dump, values, contexts):
    bins = earlytok.json("curve", dump)["runs"][0]["bins"]
    assert sum(row["tokens"] for row in bins) == len(values)
    for row in bins:
        inside = values[(contexts >= row["from"]) & (contexts <= row["to"])]
        assert row["tokens"] == len(inside)
        assert row["nll"] == pytest.approx(inside.mean(), rel=1e-10)


@pytest.mark.parametrize(
    "options",
    [
        {"lineterminator": "\n"},
        {"delimiter": "\t"},
        {"delimiter": ";", "quoting": csv.QUOTE_ALL},
        {"quoting": csv.QUOTE_NONNUMERIC},
    ],
)
def test_awkward_tokens_from_a_csv_library(earlytok, tmp_path, options):
    values = losses(120_000)
    with open(tmp_path / "run.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, **options)
        writer.writerow(["doc", "token", "context", "logprob"])
        writer.writerows(
            [f"book, part {i // 5000}", TOKENS[i % len(TOKENS)], i % 100 + 1, -value]
            for i, value in enumerate(values.tolist())
        )
    expect(earlytok, "run.csv", values, 24)
    expect_curve(earlytok, "run.csv", values, np.arange(len(values)) % 100 + 1)


@pytest.mark.parametrize("every", [7, 1_000_000])
def test_a_tsv_writer_that_never_quotes_loses_no_rows(earlytok, tmp_path, every):
    values = losses(120_000)
    tokens = ['"' if i % every == 3 else f"word{i % 2}" for i in range(len(values))]
    rows = "".join(f"1\t{token}\t{value}\n" for token, value in zip(tokens, values.tolist(), strict=True))
    (tmp_path / "run.tsv").write_text("sentence_id\ttoken\tnll\n" + rows)
    expect(earlytok, "run.tsv", values, 1)


def test_a_late_fault_names_its_line(earlytok, tmp_path):
    (tmp_path / "run.csv").write_text("Run 7\ntoken,nll\n" + '"\n",1.5\n' * 150_000 + "a,b,2\n")
    message = earlytok.refusal("ppl", "run.csv")
    assert "run.csv" in message
    assert "line 300003" in message.replace(",", "")
    assert "3 fields" in message


@pytest.mark.parametrize("extra", [(70_000, 70_000), (1, 70_000)])
def test_too_many_fields(earlytok, tmp_path, extra):
    (tmp_path / "run.csv").write_text(f"nll{',a' * extra[0]}\n1{',2' * extra[1]}\n")
    assert "limit of 65536" in earlytok.refusal("ppl", "run.csv")


def test_joined_gzip_files_with_their_headers(earlytok, tmp_path):
    parts = [gzip.compress(f"\ufeffdoc,nll\n{doc},{doc}\n{doc},2\n".encode()) for doc in (1, 3)]
    (tmp_path / "run.gz").write_bytes(b"".join(parts))
    expect(earlytok, "run.gz", [1, 2, 3, 2], 2)
    (tmp_path / "run.gz").write_bytes(b"".join(parts)[:-3])
    assert "truncated" in earlytok.refusal("ppl", "run.gz")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["doc,nll\r\na,1.5\r\n", "2.5\n1.5\n"])
def test_utf_16_is_named(earlytok, tmp_path, encoding, text):
    (tmp_path / "run.csv").write_text(text, encoding=encoding)
    assert "UTF-16" in earlytok.refusal("ppl", "run.csv")


@pytest.mark.parametrize("text", ["", "\ufeff", "\r\n", "doc,nll", "doc,nll\n,\n"])
def test_nothing_is_no_scores(earlytok, tmp_path, text):
    (tmp_path / "run.csv").write_text(text, encoding="utf-8")
    assert "no scores" in earlytok.refusal("ppl", "run.csv")


def test_numpy_savetxt(earlytok, tmp_path):
    values = losses(60_000)
    table = np.c_[np.arange(len(values)) // 1000, values]
    np.savetxt(tmp_path / "stream.txt", -values)
    np.savetxt(tmp_path / "rows.txt", values.reshape(20, -1), delimiter=",")
    np.savetxt(tmp_path / "table.txt", table, header="doc loss")
    np.savetxt(tmp_path / "unnamed.txt", table)
    expect(earlytok, "stream.txt,logprob", values, 1)
    expect(earlytok, "rows.txt,nll", values, 20)
    expect(earlytok, "table.txt", values, 60)
    assert "no header" in earlytok.refusal("ppl", "unnamed.txt,nll")
    assert "nll or logprob" in earlytok.refusal("ppl", "stream.txt")


@pytest.mark.parametrize("separator", [" ", ", ", "\t"])
def test_a_line_of_numbers_longer_than_a_piece(earlytok, tmp_path, separator):
    values = losses(300_010)
    lines = [separator.join(map(str, part.tolist())) for part in np.split(values, [300_000])]
    (tmp_path / "run.txt").write_text("\n".join(lines))
    expect(earlytok, "run.txt,nll", values, 2)
    expect_curve(earlytok, "run.txt,nll,window=full", values, np.r_[1:300_001, 1:11])


def fairseq_log(values, stride, order=list):
    blocks = [values[start : start + stride] for start in range(0, len(values), stride)]
    lines = [f"{i} " + "\t".join(f"] [{-x:2f}]" for x in blocks[i]) for i in order(range(len(blocks)))]
    lines.append(f"Evaluated {len(values):,} tokens in 1.0s (11.00 tokens/s)")
    return "".join(f"{LOG}{line}\n" for line in lines)


@pytest.mark.parametrize(
    ("overlap", "contexts"),
    [
        (0, [1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3]),
        (2, [1, 2, 3, 4, 3, 4, 3, 4, 3, 4, 3]),
        (3, [1, 2, 3, 4, 4, 4, 4, 4, 4, 4, 4]),
    ],
)
def test_fairseq_contexts_at_window_4(earlytok, tmp_path, overlap, contexts):
    values = losses(11)
    log = fairseq_log(values, 4 - overlap)
    (tmp_path / "bare.log").write_text(log)
    (tmp_path / "whole.log").write_text(f"{LOG}{{'eval_lm': {{'context_window': {overlap}}}}}\n{log}")
    for dump in ["whole.log", f"bare.log,overlap={overlap}", "bare.log,protocol=fairseq,window=4"]:
        expect_curve(earlytok, dump, values, np.array(contexts))
    expect(earlytok, "bare.log", values, 1)
    assert "overlap=" in earlytok.refusal("curve", "bare.log")


def test_shuffled_fairseq_blocks(earlytok, tmp_path):
    values = losses(100_001)
    (tmp_path / "run.log").write_text(fairseq_log(values, 64, np.random.default_rng(0).permutation))
    expect_curve(earlytok, "run.log,overlap=0", values, np.arange(len(values)) % 64 + 1)


@pytest.mark.parametrize(
    ("start", "filler", "limit"),
    [
        (b"token,nll\n", b"x", "16 MiB"),
        (b"token,nll\na,1\n", b",", "16 MiB"),
        (b'token,nll\n"', b"x\n", "quote is not closed"),
        (b"2.5\n", b"1", "1 MiB"),
        (LOG.encode() + b"0 a [-1.000000]\n", b"x", "64 MiB"),
    ],
)
def test_endless_rows_are_refused_in_little_memory(earlytok, tmp_path, start, filler, limit):
    (tmp_path / "run.gz").write_bytes(gzip.compress(start) + gzip.compress(filler * 2**20) * 1000)
    command = [earlytok.binary, "ppl", "--threads", "2", tmp_path / "run.gz,nll"]
    # From a small parent, since a child's peak starts at its parent's.
    parent = (
        "import os, sys;"
        "_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0);"
        "print(os.waitstatus_to_exitcode(status), usage.ru_maxrss)"
    )
    done = subprocess.run([sys.executable, "-S", "-c", parent, *command], capture_output=True, text=True)
    status, peak = map(int, done.stdout.split())
    assert status == 2 and limit in done.stderr
    assert peak < 256 * 1024 or os.environ.get("EARLYTOK_SANITIZED")


@pytest.mark.parametrize(("name", "hidden"), [("labels", "-100"), ("Labels", "-100.0")])
def test_a_label_of_minus_100_is_not_scored(earlytok, name, hidden):
    (earlytok.folder / "a.csv").write_text(f"{name},nll\n0,2\n{hidden},0\n7,4\n")
    run = earlytok.json("ppl", "a.csv")["runs"][0]
    assert (run["tokens"], run["nll"]) == (2, 3)
    assert earlytok.json("ppl", "a.csv,loss_mask=none")["runs"][0]["tokens"] == 3
    for keys in ("", f",loss_mask={name}", f",labels={name}"):
        assert scores(earlytok, f"a.csv,window=4{keys}") == [("0", 1, 1, 2), ("0", 3, 3, 4)]


@pytest.mark.parametrize("shuffles", [False, True])
def test_an_id_with_leading_zeros_is_not_the_number(earlytok, shuffles):
    values = losses(4000)
    rows = [
        f"{('7', '007', '0', '70')[i // 1000]},{i % 1000 + 1},{value}\n" for i, value in enumerate(values)
    ]
    if shuffles:
        np.random.default_rng(0).shuffle(rows)
    (earlytok.folder / "a.csv").write_text("doc,pos,nll\n" + "".join(rows))
    expect(earlytok, "a.csv", values, documents=4)
