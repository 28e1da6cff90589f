"""Parquet and Arrow: types, nesting, nulls, damage, and the folders of Spark, Ray and datasets."""

import csv
import json
import shutil
from decimal import Decimal

import earlytok as et
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from arrow_dumps import save_arrow_file, save_arrow_stream, save_parquet
from pyarrow import parquet

SAVERS = [save_parquet, save_arrow_file, save_arrow_stream]
TABLE = {"doc": ["a", "a", "b"], "nll": [1.5, 2.0, 0.25]}
RECORDS = [{"doc": "a", "nll": [1.5, 2.0]}, {"doc": "b", "nll": [0.25]}]
SCORES = [("a", 1, 1.5), ("a", 2, 2.0), ("b", 1, 0.25)]
UUID = "3f0c1e52-7a4b-4c1d-9e8f-0a1b2c3d4e5f"


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


def rows(path, **keys):
    output = path.with_name("converted.csv")
    et.convert(path, output, window="full", **keys)
    with open(output, newline="") as file:
        return list(csv.DictReader(file))


def scores(path, **keys):
    return sorted((row["doc"], int(row["pos"]), float(row["nll"])) for row in rows(path, **keys))


def refusal(path, **keys):
    with pytest.raises(et.InputError) as caught:
        rows(path, **keys)
    return str(caught.value)


# Files


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_parquet_codecs(run, codec):
    assert scores(save_parquet(run, TABLE, compression=codec)) == SCORES


@pytest.mark.parametrize("save", [save_arrow_file, save_arrow_stream])
@pytest.mark.parametrize("codec", [None, "lz4", "zstd"])
def test_arrow_codecs(run, save, codec):
    assert scores(save(run, {"other": [[1], [], None]} | TABLE, compression=codec, rows=2)) == SCORES


@pytest.mark.parametrize("save", SAVERS)
def test_types_of_scores(run, save):
    for kind in (pa.float16(), pa.float32(), pa.decimal128(5, 2), pa.dictionary(pa.int8(), pa.float64())):
        values = pa.array(TABLE["nll"])
        values = values.dictionary_encode() if pa.types.is_dictionary(kind) else values.cast(kind)
        assert scores(save(run, TABLE | {"nll": values})) == SCORES, kind


@pytest.mark.parametrize("save", SAVERS)
def test_types_of_ids_and_masks(run, save):
    texts = [pa.large_string(), pa.binary(), pa.large_binary(), pa.binary(1)]
    for kind in [*texts, pa.dictionary(pa.uint8(), pa.string())]:
        assert scores(save(run, TABLE | {"doc": pa.array(TABLE["doc"], kind)})) == SCORES, kind
    wholes = [pa.type_for_alias(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
    for kind in [*wholes, pa.float32(), pa.decimal128(20, 0)]:
        columns = {
            "doc": pa.array([7, 7, 8], kind),
            "pos": pa.array([3, 5, 4], kind),
            "loss_mask": [True, False, True],
        }
        assert scores(save(run, TABLE | columns)) == [("7", 3, 1.5), ("8", 4, 0.25)], kind


def test_views_of_text(run):
    tokens = ["short", None, "longer than twelve bytes"]
    save_arrow_stream(run, TABLE | {"token": pa.array(tokens, pa.string_view())}, rows=2)
    assert [row["token"] for row in rows(run)] == [token or "" for token in tokens]


@pytest.mark.parametrize("save", SAVERS)
def test_large_ids_beside_a_null_are_not_rounded(run, save):
    save(run, TABLE | {"group": [None, 2**53 + 1, 5]})
    assert [row["group"] for row in rows(run)] == ["", str(2**53 + 1), "5"]


STEPS = [[{"token": 4, "logprob": -1.5}, {"token": 5, "logprob": -2.0}], [{"token": 6, "logprob": -0.25}]]
TOP = [{"token": 9, "logprob": -0.1}]
NESTED = {
    "lists": (RECORDS, {}),
    "a mean beside the list": (
        [{"doc": r["doc"], "loss": 1.0, "logprobs": [-x for x in r["nll"]]} for r in RECORDS],
        {},
    ),
    "structs in lists": ([{"id": doc, "steps": steps} for doc, steps in zip("ab", STEPS, strict=True)], {}),
    "runners-up": (
        [
            {"doc": doc, "steps": [{"top_logprobs": TOP} | step for step in steps]}
            for doc, steps in zip("ab", STEPS, strict=True)
        ],
        {},
    ),
    "lists in structs": (
        [{"meta": {"doc": r["doc"]}, "out": {"text": "", "nll": r["nll"]}} for r in RECORDS],
        {},
    ),
    "a path": (
        [{"doc": r["doc"], "a": {"x": [9.0]}, "b": {"x": r["nll"]}} for r in RECORDS],
        {"nll": "b.x[]"},
    ),
    "the only floats": ([{"doc": r["doc"], "index": 3, "x": r["nll"]} for r in RECORDS], {"nll": True}),
    "null first scores": ([r | {"nll": [None, *r["nll"]]} for r in RECORDS], {}),
    "null first structs": (
        [{"doc": doc, "steps": [None, *steps]} for doc, steps in zip("ab", STEPS, strict=True)],
        {},
    ),
    "inputs": ([r | {"input_ids": [1] * (len(r["nll"]) + 1)} for r in RECORDS], {}),
    "null masks": (
        [RECORDS[0] | {"loss_mask": None}, {"doc": "b", "nll": [0.25, 7], "loss_mask": [1, 0]}],
        {},
    ),
    "lengths": ([{"doc": r["doc"], "nll": [*r["nll"], 0], "length": len(r["nll"])} for r in RECORDS], {}),
    "masks as text": (
        [RECORDS[0] | {"loss_mask": ["1", "1"]}, {"doc": "b", "nll": [0.25, 7], "loss_mask": ["1", "0"]}],
        {},
    ),
    "words under a field's name": ([r | {"length": "short"} for r in RECORDS], {}),
    "an empty list": ([RECORDS[0], {"doc": "c", "nll": []}, RECORDS[1]], {}),
    "windows": ([{"doc": doc, "start": pos - 1, "nll": [nll]} for doc, pos, nll in SCORES], {}),
}


@pytest.mark.parametrize("save", SAVERS)
@pytest.mark.parametrize("name", NESTED)
def test_records_mean_what_they_do_in_jsonl(run, save, name):
    records, keys = NESTED[name]
    output = run.with_name("out.csv")
    window = {} if name == "windows" else {"window": "full"}
    et.convert(save(run, pa.Table.from_pylist(records)), output, **keys, **window)
    converted = output.read_text()
    assert [
        (row["doc"], int(row["pos"]), float(row["nll"])) for row in csv.DictReader(converted.splitlines())
    ] == SCORES
    if name != "the only floats":
        run.write_text("".join(json.dumps(record) + "\n" for record in records))
        et.convert(run, output, **keys, **window)
        assert output.read_text() == converted


@pytest.mark.parametrize("save", SAVERS)
@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.large_list(pa.float32()), pa.list_(pa.float32(), 2)]
)
def test_a_null_list_is_passed_over_and_counted(run, save, kind):
    columns = {
        "doc": ["a", "x", "b"],
        "nll": pa.array([[1, 2], None, [3, 4]], kind),
        "token": [[5, 6], [0], [7, 8]],
    }
    assert [(row["doc"], row["token"]) for row in rows(save(run, columns))] == list(
        zip("aabb", "5678", strict=True)
    )
    assert "null in place of a list" in " ".join(et.ppl(run).findings)


@pytest.mark.parametrize("save", SAVERS)
def test_many_batches_and_lists_longer_than_a_piece(run, save):
    random = np.random.default_rng(0)
    lengths = [3, 70_000, 0, 9_000, *random.integers(1, 900, 200)]
    nll = [random.uniform(1, 3, length).astype("float32") for length in lengths]
    masks = [np.append(1, random.random(length) < 0.9).astype("int8") for length in lengths]
    save(run, {"nll": nll, "loss_mask": masks})
    kept = np.concatenate([x[mask[1:] == 1] for x, mask in zip(nll, masks, strict=True)]).astype(float)
    results = [et.ppl(run, threads=threads).runs[0] for threads in (1, 3)]
    assert results[0] == results[1]
    assert (results[0].tokens, results[0].nll) == (len(kept), pytest.approx(kept.mean(), rel=1e-12))


@pytest.mark.parametrize("save", SAVERS)
def test_metadata(run, save):
    metadata = {"model": "tiny", "window": "1", "unit": "bits", "other": "x" * 20_000}
    save(run, pa.table(TABLE, metadata=metadata))
    curve = et.curve(run).runs[0]
    assert [row.nll for row in curve.bins] == [pytest.approx(1.25 * np.log(2))]


def test_metadata_of_the_parquet_file_itself(run):
    with parquet.ParquetWriter(run, pa.table(TABLE).schema) as writer:
        writer.write_table(pa.table(TABLE))
        writer.add_key_value_metadata({"unit": "bits"})
    assert et.ppl(run).runs[0].nll == pytest.approx(1.25 * np.log(2))


@pytest.mark.parametrize("save", SAVERS)
@pytest.mark.parametrize(
    ("stated", "scale"),
    [
        ({"unit": "bits"}, np.log(2)),
        ({"meta": {"unit": "bits"}}, np.log(2)),
        ({"earlytok_metadata": "model=tiny&unit=bits"}, np.log(2)),
        ({"unit": "chapter"}, 1),
        ({"timing": {"unit": "bits"}}, 1),
    ],
)
def test_a_column_that_states_the_unit(run, save, stated, scale):
    save(run, pa.Table.from_pylist([record | stated for record in RECORDS]))
    assert et.ppl(run).runs[0].nll == pytest.approx(1.25 * scale)


def test_a_unit_that_an_empty_part_cannot_state(run):
    table = pa.Table.from_pylist([record | {"unit": "bits"} for record in RECORDS])
    write_as_spark(run, {spark_part(0): table[:0], spark_part(1): table})
    assert et.ppl(run).runs[0].nll == pytest.approx(1.25 * np.log(2))


@pytest.mark.parametrize("save", SAVERS)
def test_an_index_that_pandas_keeps_in_the_metadata(run, save):
    positions = pd.RangeIndex(5, 140_000, 2, name="pos")
    table = pa.Table.from_pandas(pd.DataFrame({"doc": "a", "nll": 1.5}, positions))
    assert "pos" not in table.column_names
    assert [pos for _, pos, _ in scores(save(run, table))] == list(positions)
    assert [pos for _, pos, _ in scores(save(run, table[:2]))] == [1, 2]


@pytest.mark.parametrize("save", SAVERS)
def test_a_tensor_of_several_windows_is_not_read_as_one(run, save):
    def tensors(*shape):
        return {"nll": pa.FixedShapeTensorArray.from_numpy_ndarray(np.linspace(1, 2, 8).reshape(shape))}

    assert len(scores(save(run, tensors(2, 1, 4)))) == 8
    assert "lists of lists" in refusal(save(run, tensors(2, 2, 2)))
    uneven = pa.array([{"data": [1.0, 2.0, 3.0, 4.0], "shape": [2, 2]}])
    extension = {
        "ARROW:extension:name": "ray.data.arrow_variable_shaped_tensor",
        "ARROW:extension:metadata": "2",
    }
    schema = pa.schema([pa.field("nll", uneven.type, metadata=extension)])
    assert "lists of lists" in refusal(save(run, pa.table([uneven], schema=schema)))


def test_columns_of_other_types_are_passed_over(run):
    others = {
        "pairs": pa.array([[("k", 1)]] * 3, pa.map_(pa.string(), pa.int8())),
        "time": pa.array([1, 2, 3], pa.timestamp("s")),
        "deep": [[[1.0]]] * 3,
    }
    for save in SAVERS:
        assert scores(save(run, others | TABLE)) == SCORES


@pytest.mark.parametrize(
    ("columns", "keys", "message"),
    [
        (TABLE | {"nll": ["1", "2", "3"]}, {}, "'nll' does not hold numbers"),
        (TABLE | {"nll": pa.array([Decimal(1)] * 3, pa.decimal256(50, 2))}, {}, "cast it to float32"),
        (TABLE | {"doc": pa.array([Decimal(2**70)] * 3)}, {}, "more than 64 bits"),
        (TABLE | {"doc": pa.array([1, 2, 3], pa.timestamp("s"))}, {}, "neither number nor text"),
        (TABLE | {"doc": ["a", None, "b"]}, {}, "row 2: 'null' in column 'doc'"),
        (TABLE | {"nll": [1.0, None, 2.0]}, {}, "row 2: the score at position 2 is NaN or empty"),
        (TABLE | {"loss_mask": [True, None, True]}, {}, "row 2: 'nan' in column 'loss_mask'"),
        (TABLE | {"loss_mask": [[1]] * 3}, {}, "does not fit"),
        (TABLE, {"nll": "absent"}, "names nothing among 'doc', 'nll'"),
        ({"nll": [[[1.0]]]}, {}, "lists of lists"),
        (
            {"nll": [[1.0], [2.0]], "loss_mask": [[1], [1, 1, 0]]},
            {},
            "row 2: loss_mask[] has 3 items for the 1 of",
        ),
        ({"nll": [[1.0]], "loss_mask": [[1, 1, 0]]}, {}, "shape [3], which does not fit the shape [1]"),
        ({"nll": [[1.0], [2.0]], "pos": [[1], None]}, {}, "row 2: pos[] has null"),
        ({"a": [{"nll": 1.0}], "b": [{"nll": 2.0}]}, {}, "both 'a.nll' and 'b.nll'"),
        ({"a": [{"x": 1.0}], "b": [{"x": 2.0}]}, {"nll": "x"}, "names more than one column"),
        (pa.table([[1.0], [2.0]], ["nll", "nll"]), {}, "both 'nll' and 'nll'"),
    ],
)
def test_refusals(run, columns, keys, message):
    for save in (save_parquet, save_arrow_stream):
        assert message in refusal(save(run, columns), **keys)


# Damage


@pytest.mark.parametrize("save", SAVERS)
def test_a_file_cut_anywhere_is_refused(run, save):
    whole = save(run, TABLE).read_bytes()
    for size in range(8, len(whole), 8):
        run.write_bytes(whole[:size])
        assert "write it again" in refusal(run)


def test_joined_streams_are_refused(run):
    run.write_bytes(2 * save_arrow_stream(run, TABLE).read_bytes())
    assert "more follows the end of its stream" in refusal(run)


def test_damage_in_mid_stream_and_in_a_column_that_is_not_read(run):
    columns = {"nll": np.linspace(1, 2, 3000), "other": np.arange(3000)}
    whole = save_parquet(run, columns, row_group_size=1000, write_page_checksum=True).read_bytes()
    group = parquet.read_metadata(run).row_group(2)

    def damage(column):
        at = group.column(column).data_page_offset + 200
        run.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])

    damage(1)
    assert len(scores(run)) == 3000
    damage(0)
    assert "run: after row 2000: cannot read this Parquet file" in refusal(run)
    assert "Traceback" not in refusal(run)


# Folders


def spark_part(task):
    return f"part-{task:05}-{UUID}.c000.snappy.parquet"


def write_as_spark(folder, parts):
    for name, columns in parts.items():
        path = save_parquet(folder / name, columns)
        path.with_name(f".{path.name}.crc").write_bytes(b"crc\0")
    (folder / "_SUCCESS").touch()
    (folder / "._SUCCESS.crc").write_bytes(b"crc\0")


@pytest.mark.parametrize("table", [pa.table(TABLE), pa.Table.from_pylist(RECORDS)])
def test_spark(run, table):
    """The first task writes a part even if it has no rows, and the others then write none."""
    last = len(table) - 1
    write_as_spark(run, {spark_part(0): table[:0], spark_part(2): table[:last], spark_part(3): table[last:]})
    assert scores(run) == SCORES
    (run / "_temporary").mkdir()
    assert "its writer is still running" in refusal(run)
    (run / "_temporary").rmdir()
    (run / spark_part(3)).unlink()
    assert f"{spark_part(3)}: this shard is missing" in refusal(run)
    for checksum in run.glob(".*.crc"):
        checksum.unlink()
    assert "shard 1 of the numbered set is missing" in refusal(run)


def test_an_empty_first_part_says_nothing_of_how_windows_start(run):
    table = pa.table({"doc": [1, 1], "start": [0, 2], "nll": [[None, 1.0, 2.0], [None, 3.0, 4.0]]})
    write_as_spark(run, {spark_part(0): table[:0], spark_part(1): table})
    assert [(row.nll, row.tokens) for row in et.curve(run).runs[0].bins] == [(2, 2), (3, 2)]


def test_a_delta_table_is_refused(run):
    write_as_spark(run, {spark_part(0): TABLE})
    (run / "_delta_log").mkdir()
    assert "write that as plain Parquet" in refusal(run)


def test_sparks_partitions_are_columns(run):
    parts = {
        f"group=web%2Fnews/doc=7/{spark_part(1)}": {"nll": [1.0, 2.0]},
        f"group=__HIVE_DEFAULT_PARTITION__/doc=a%3Db/{spark_part(0)}": {"nll": [3.0]},
    }
    write_as_spark(run, parts)
    for checksum in run.glob("**/.*.crc"):
        checksum.unlink()
    assert sorted((row["doc"], row["group"]) for row in rows(run)) == [("7", "web/news")] * 2 + [("a=b", "")]
    save_parquet(run.with_name("flat"), {"doc": ["7", "7", "a=b"], "nll": [1.0, 2.0, 3.0]})
    assert len(et.pairs(run.with_name("flat"), run, window="full").to_pandas()) == 3
    (run / "group=web%2Fnews/doc=7" / spark_part(1)).unlink()
    assert "doc=7: the folder is empty" in refusal(run)


def test_partitions_that_number_their_own_parts(run):
    for doc, part, nll in (("a", 0, 1.5), ("b", 0, 0.25), ("a", 1, 2.0)):
        save_parquet(run / f"doc={doc}/data_{part}.parquet", {"pos": [part + 1], "nll": [nll]})
    assert scores(run) == SCORES
    (run / "doc=a/data_1.parquet").rename(run / "doc=a/data_2.parquet")
    assert "doc=a: shard 1 of the numbered set is missing" in refusal(run)
    (run / "doc=a/data_2.parquet").rename(run / "stray.parquet")
    assert "only files, or only partitions" in refusal(run)


def test_partitions_that_may_be_separate_runs(run):
    for rate in (1, 2):
        save_parquet(run / f"rate={rate}/run.parquet", {"nll": [[1.0, rate]]})
    assert "partitions of one run" in " ".join(et.ppl(run).findings)
    for path in run.glob("*/*"):
        path.write_text("nll\n1\n")
    assert "must hold only files" in refusal(run)


def test_the_digits_of_random_names_count_nothing(run):
    for digit, record in zip("37", RECORDS, strict=True):
        save_parquet(run / f"{digit}{'f' * 31}-0.parquet", pa.Table.from_pylist([record]))
    assert scores(run) == SCORES


@pytest.mark.parametrize(
    "form",
    [
        "4_{task:06}_000000.parquet",
        f"4_{UUID.replace('-', '')}_{{task:06}}-0.parquet",
        f"part={{parity}}/4_{UUID.replace('-', '')}_{{task:06}}-0.parquet",
    ],
)
def test_ray(run, form):
    paths = [run / form.format(task=task, parity=task % 2) for task in range(len(SCORES))]
    for path, (doc, pos, nll) in zip(paths, SCORES, strict=True):
        save_parquet(path, {"doc": [doc], "pos": [pos], "nll": [nll]})
    assert scores(run) == SCORES
    paths[1].rename(paths[1].with_name(paths[1].name.replace("_000001", "_000003")))
    assert "shard 1 of the numbered set is missing" in refusal(run)


@pytest.mark.parametrize("save", SAVERS)
def test_rays_arrays_of_unequal_lengths(run, save):
    def tensors(*rows):
        return [{"data": row, "shape": [len(row)]} for row in rows]

    save(
        run,
        {"doc": ["a", "b"], "nll": tensors([1.5, 2.0, 9.0], [0.25]), "loss_mask": tensors([1, 1, 0], [1])},
    )
    assert scores(run) == SCORES


def test_a_saved_data_set(run):
    names = [f"data-{shard:05}-of-00002.arrow" for shard in range(2)]
    for name, record in zip(names, RECORDS, strict=True):
        save_arrow_stream(run / name, pa.Table.from_pylist([record]))
    state = {"_data_files": [{"filename": name} for name in names], "_fingerprint": "0", "_split": None}
    (run / "state.json").write_text(json.dumps(state, indent=2))
    (run / "dataset_info.json").write_text('{"features": {}}')
    save_arrow_stream(run / "cache-0123abcd.arrow", {"nll": [[9.0]], "doc": ["c"]})
    assert scores(run) == SCORES
    shutil.move(run / "cache-0123abcd.arrow", run / "data-00000-of-00001.arrow")
    assert "data-00000-of-00001.arrow: state.json does not list this file" in refusal(run)
    (run / names[1]).unlink()
    assert f"the shard {names[1]}, which state.json lists, is missing" in refusal(run)


def test_shards_may_differ_in_types_but_not_in_fields(run):
    save_parquet(run / "0", {"nll": pa.array([1.5, 2], pa.float32()), "doc": ["a", "a"]})
    save_arrow_file(run / "1", {"doc": ["b"], "other": [1], "nll": [0.25]})
    assert scores(run) == SCORES
    save_parquet(run / "1", {"nll": [0.25]})
    assert "differs from" in refusal(run)
