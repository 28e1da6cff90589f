"""The table, window and list layouts, which all formats of named arrays share."""

import numpy as np
import pytest
from array_dumps import NAN, columns, losses, save_hdf5, save_safetensors, scores, table


@pytest.fixture
def read(earlytok):
    def read(keys="", **arrays):
        np.savez(earlytok.folder / "run.npz", **arrays)
        return scores(earlytok, f"run.npz{keys}")

    return read


@pytest.fixture
def refusal(earlytok):
    def refusal(keys="", **arrays):
        np.savez(earlytok.folder / "run.npz", **arrays)
        return earlytok.refusal("ppl", f"run.npz{keys}")

    return refusal


def window(doc, start, values, context=1):
    """The scores of one window row, from the given context on."""
    return [(doc, start + context + j, context + j, value) for j, value in enumerate(values)]


def listed(doc, values):
    return [(doc, 1 + j, None, value) for j, value in enumerate(values)]


@pytest.mark.parametrize(
    "save",
    [
        lambda path, arrays: np.savez(path, **arrays),
        lambda path, arrays: np.savez_compressed(path, **arrays),
        save_hdf5,
        lambda path, arrays: save_hdf5(path, arrays, compression="gzip", shuffle=True),
        save_safetensors,
    ],
)
def test_every_container_gives_the_same_scores(earlytok, save):
    arrays = {
        "logprob": -np.array([[1, 2, 3], [4, 5, 0]], np.float16),
        "doc": np.array([7, 7]),
        "start": np.array([0, 2], np.uint16),
        "loss_mask": np.array([[1, 1, 1], [0, 1, 0]], bool),
    }
    save(earlytok.folder / "run.npz", arrays)
    assert scores(earlytok, "run.npz") == [*window("7", 0, [1, 2, 3]), ("7", 4, 2, 5)]


def test_rows_without_starts_lie_a_stride_apart(read):
    nll = [[1.0, 2, 3], [4, 5, 6]]
    assert read(nll=nll) == window("0", 0, [1, 2, 3]) + window("0", 3, [4, 5, 6])
    assert read(nll=nll, stride=2) == sorted(window("0", 0, [1, 2, 3]) + window("0", 2, [4, 5, 6]))


def test_a_row_with_no_scores_still_takes_its_stride(read):
    assert read(nll=[[1, 2], [NAN, NAN], [3, 4]]) == window("0", 0, [1, 2]) + window("0", 4, [3, 4])


def test_a_column_of_nan_is_context_zero(read):
    assert read(nll=[[NAN, 1, 2], [NAN, 3, NAN]]) == window("0", 0, [1, 2]) + window("0", 3, [3])


def test_nan_at_the_left_of_some_rows_is_context(read):
    assert read(nll=[[NAN, 1, 2], [3, 4, 5]]) == window("0", 0, [1, 2], 2) + window("0", 3, [3, 4, 5])


def test_a_late_score_in_a_column_of_nan_is_refused(refusal):
    nll = losses(5000, 8)
    nll[:-1, 0] = NAN
    assert "row 5000" in refusal(nll=nll)


def test_nan_inside_a_row_is_refused(refusal):
    assert "row 2" in refusal(nll=[[1, 2, 3], [1, NAN, 3]])


@pytest.mark.parametrize(
    ("keys", "arrays", "context"),
    [
        ("", {"attention_mask": [[0, 0, 1, 1]]}, 1),
        ("", {"attention_mask": [[0, 0, 1, 1, 1]]}, 1),
        ("", {"attention_mask": [[0, 1, 1, 1]], "mask": [[0, 0, 1, 1]]}, 2),
        ("", {"loss_mask": [[0.0, 0, 1, 1]]}, 3),
        ("", {"loss_mask": [[0, 0, 0, 1, 1]]}, 3),
        ("", {"labels": [[-100, -100, -100, 0, 5]]}, 3),
        (",left=padding", {"mask": [[0, 0, 1, 1]]}, 1),
        (",left=context", {"mask": [[0, 0, 1, 1]]}, 3),
        (",left=padding", {"length": [2]}, 1),
    ],
)
def test_masks_say_whether_the_left_is_context(read, keys, arrays, context):
    assert read(keys, nll=[[np.inf, -100, 1, 2]], **arrays) == window("0", 0, [1, 2], context)


def test_the_first_real_token_of_a_padded_row_is_context_zero(read):
    found = read(nll=[[0, NAN, 1], [NAN, 2, 3]], attention_mask=[[0, 1, 1], [1, 1, 1]], doc=["a", "b"])
    assert found == window("a", 0, [1]) + window("b", 0, [2, 3])


def test_a_bare_mask_needs_a_key_only_if_it_hides_the_left(read, refusal):
    assert read(nll=[[1.0, 2, 0]], mask=[[1, 1, 0]]) == window("0", 0, [1, 2])
    assert "left=" in refusal(nll=[[0.0, 1, 2]], mask=[[0, 1, 1]])


def test_a_mask_of_other_numbers_is_refused(refusal):
    assert "0 and 1" in refusal(nll=losses(1, 4), attention_mask=[[1, 1, 2, 2]])


@pytest.mark.parametrize("lengths", [[3, 1], [4, 2]])
def test_lengths_of_rows_count_scores_or_tokens(read, lengths):
    found = read(nll=[[1.0, 2, 3], [4, 0, 0]], lengths=lengths, doc=[1, 2])
    assert found == window("1", 0, [1, 2, 3]) + window("2", 0, [4])


def test_zeros_at_the_start_of_a_row_need_a_key(read, refusal):
    nll = np.array([[0] * 8 + [1, 2], [1] * 10], np.float32)
    assert "zeros=padding" in refusal(nll=nll)
    assert read(",zeros=padding", nll=nll)[:2] == window("0", 0, [1, 2])
    assert read(",zeros=padding,left=context", nll=nll)[:2] == window("0", 0, [1, 2], 9)
    assert len(read(",zeros=keep", nll=nll)) == 20
    nll[0, 7] = 1
    assert "zeros=padding" in refusal(nll=nll)


def test_tokens_one_wider_than_the_scores_name_the_targets(earlytok):
    np.savez(earlytok.folder / "run.npz", loss=losses(2, 2), input_ids=[[1, 2, 3], [4, 5, 6]])
    assert [row["token"] for row in table(earlytok, "run.npz")] == ["2", "3", "5", "6"]


def test_ids_tokens_and_groups_may_be_text(earlytok):
    tokens = np.array([[" é", "語😀"], ["a,b", "x"]], ">U3")
    np.savez(
        earlytok.folder / "run.npz", nll=losses(2, 2), token=tokens, doc=["ä", "b"], group=[b"web", b"c"]
    )
    found = [(row["doc"], row["token"], row["group"]) for row in table(earlytok, "run.npz")]
    assert found == [("ä", " é", "web"), ("ä", "語😀", "web"), ("b", "a,b", "c"), ("b", "x", "c")]


def test_packed_rows_restart_context_at_each_document(read):
    nll = [[1.0, 2, 3, 4], [5, 6, 7, 0]]
    expected = window("0", 0, [1, 2]) + window("1", 0, [3, 4]) + window("1", 2, [5]) + window("2", 0, [6, 7])
    assert read(nll=nll, doc=[[0, 0, 1, 1], [1, 2, 2, -1]]) == expected
    real = [[1, 1, 1, 1], [1, 1, 1, 0]]
    assert read(nll=nll, position_ids=[[0, 1, 0, 1], [2, 0, 1, 0]], attention_mask=real) == expected


@pytest.mark.parametrize(
    "arrays",
    [
        {"doc": [[0, 0, 0, 1, 1, 1]]},
        {"position_ids": [[0, 1, 2, 0, 1, 2]]},
        {"position_ids": [[1, 2, 0, 1, 2]]},
    ],
)
def test_a_prediction_across_documents_is_not_a_score(read, arrays):
    assert read(nll=[[1.0, 2, 9, 3, 4]], **arrays) == window("0", 0, [1, 2]) + window("1", 0, [3, 4])


def test_masked_cells_of_a_packed_row_keep_their_positions(read):
    found = read(nll=[[0, 1.0, 0, 0, 2]], doc=[[0, 0, 1, 1, 1]], loss_mask=[[0, 1, 0, 0, 1]])
    assert found == [("0", 2, 2, 1), ("1", 3, 3, 2)]


def test_a_matrix_may_state_each_cell_s_position_and_context(read):
    found = read(nll=[[1, 2], [3, NAN]], pos=[[5, 6], [7, -1]], context=[[4, 4], [4, -1]])
    assert found == [("0", 5, 4, 1), ("0", 6, 4, 2), ("0", 7, 4, 3)]


@pytest.mark.parametrize("lengths", [[2, 3], [3, 4], [0, 2, 5]])
def test_flat_scores_are_parted_by_lengths_or_offsets(read, lengths):
    assert read(nll=[1.0, 2, 3, 4, 5], lengths=lengths) == listed("0", [1, 2]) + listed("1", [3, 4, 5])


def test_an_empty_document_keeps_its_number(read):
    assert read(nll=[1.0, 2, 3], lengths=[1, 0, 2]) == listed("0", [1]) + listed("2", [2, 3])


def test_flat_scores_with_starts_are_windows(read):
    found = read(nll=[1.0, 2, 3], lengths=[2, 1], start=[0, 2], doc=["a", "a"])
    assert found == window("a", 0, [1, 2]) + window("a", 2, [3])


def test_lengths_that_do_not_add_up_are_refused(refusal):
    assert "adds up to 4" in refusal(nll=losses(9), lengths=[2, 2])
    assert "4 cells" in refusal(nll=losses(2, 4), lengths=[2, 6])


def test_masked_rows_of_a_table_keep_their_positions(read):
    assert read(nll=[1, NAN, 3], loss_mask=[1, 0, 1]) == [("0", 1, None, 1), ("0", 3, None, 3)]


def test_a_field_of_the_wrong_shape_is_refused_unless_it_changes_nothing(read, refusal):
    assert "[3]" in refusal(nll=losses(2, 4), doc=[1, 2, 3])
    assert len(read(nll=losses(2, 4), tokens=[4, 4, 4], note=np.array([{}]))) == 8
    assert "token=" in refusal(",token=tokens", nll=losses(2, 4), tokens=[4, 4, 4])


def test_axes_of_size_one_are_dropped_and_logits_are_refused(read, refusal):
    nll = losses(2, 3)
    assert read(nll=nll[:, None, :]) == read(nll=nll[:, :, None]) == read(nll=nll)
    assert read(nll=nll.reshape(6, 1)) == listed("0", nll.ravel())
    assert "3 dimensions" in refusal(logprobs=losses(2, 3, 4))


def test_a_sole_float_array_is_the_scores_but_has_no_sign(read, refusal):
    arrays = {"values": [1.0, 2], "doc": [4, 5], "loss": 1.5}
    assert "nll or logprob" in refusal(**arrays)
    assert read(",nll", **arrays) == listed("4", [1]) + listed("5", [2])


@pytest.mark.parametrize(
    ("keys", "scores_name", "tokens_name"),
    [("", "doc{}/nll", "doc{}/token"), ("", "run/nll/doc{}", "run/token/doc{}"), (",nll", "doc{}", None)],
)
def test_each_document_may_have_arrays_of_its_own(earlytok, keys, scores_name, tokens_name):
    arrays = {scores_name.format(i): np.full(2, (i + 1) / 4) for i in range(200)}
    if tokens_name:
        arrays |= {tokens_name.format(i): [i, i + 1, i + 2] for i in range(200)}
    save_hdf5(earlytok.folder / "run.h5", arrays)
    found = [(row["doc"], float(row["nll"]), row.get("token")) for row in table(earlytok, f"run.h5{keys}")]
    assert found == [(f"doc{i}", (i + 1) / 4, tokens_name and str(i + j)) for i in range(200) for j in (1, 2)]


@pytest.mark.parametrize("names", [("alibi", "rope"), ("step100", "step200")])
def test_groups_that_may_be_runs_are_not_averaged(read, refusal, names):
    arrays = {f"{names[0]}/nll": [1.0], f"{names[1]}/nll": [2.0], "doc": [9]}
    assert "rows=documents" in refusal(**arrays)
    assert read(f",nll=/{names[1]}/nll", **arrays) == listed("9", [2])
    assert read(",rows=documents", **arrays) == listed(names[0], [1]) + listed(names[1], [2])


def test_a_document_that_lacks_a_field_is_refused(refusal):
    assert "'1/mask'" in refusal(**{"0/nll": [1.0], "0/mask": [1], "1/nll": [1.0]})


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_rows_longer_than_a_piece(earlytok, save):
    nll, real = losses(2, 300_001), np.ones((2, 300_002), bool)
    real[0, :70_000] = False
    nll[1, 100_000:] = NAN
    tokens = np.arange(real.size, dtype=np.int32).reshape(real.shape)
    save(earlytok.folder / "run.npz", nll=nll, attention_mask=real, input_ids=tokens, doc=[0, 1])
    found = columns(earlytok, "run.npz")
    assert np.array_equal(found["nll"], np.r_[nll[0, 70_000:], nll[1, :100_000]])
    assert np.array_equal(found["context"], np.r_[1:230_002, 1:100_001])
    assert np.array_equal(found["token"], np.r_[tokens[0, 70_001:], tokens[1, 1:100_001]])


def test_documents_of_very_different_lengths(earlytok):
    lengths = np.array([3] * 20_000 + [300_000, 1, 70_000, 2])
    nll, tokens = losses(lengths.sum()), np.arange((lengths + 1).sum())
    np.savez(earlytok.folder / "run.npz", nll=nll, lengths=lengths, input_ids=tokens)
    found = columns(earlytok, "run.npz")
    assert np.array_equal(found["nll"], nll)
    assert np.array_equal(found["doc"], np.repeat(np.arange(len(lengths)), lengths))
    assert np.array_equal(found["token"], np.delete(tokens, np.cumsum(lengths + 1) - lengths - 1))


def test_offsets_part_only_flat_scores(read):
    assert read(nll=[1.0, 2, 3, 4], offsets=[0, 1, 4]) == listed("0", [1]) + listed("1", [2, 3, 4])
    assert read(nll=[1.0, 2, 3], offsets=[0, 4, 9], length=[4, 5, 1]) == listed("0", [1, 2, 3])


def test_one_id_may_stand_for_the_whole_file(read):
    assert read(nll=[[1.0, 2], [3, 4]], doc="book") == window("book", 0, [1, 2]) + window("book", 2, [3, 4])


@pytest.mark.parametrize("path", ["{}/doc{}/nll", "{}/nll/doc{}"])
def test_the_documents_of_two_runs_are_not_mixed(read, refusal, path):
    runs = {"alibi": [1.0], "rope": [2.0]}
    arrays = {path.format(run, i): nll for run, nll in runs.items() for i in range(20)}
    assert "nll=PATH" in refusal(**arrays)
    assert read(",nll=" + path.format("rope", "*"), **arrays) == sorted(
        (f"doc{i}", 1, None, 2) for i in range(20)
    )


def test_lengths_that_count_tokens_show_by_the_padding_they_take_in(read):
    found = read(nll=[[1.0, 2, 0, 0], [3, 0, 0, 0]], lengths=[3, 2], doc=[1, 2])
    assert found == window("1", 0, [1, 2]) + window("2", 0, [3])


def test_a_bare_mask_over_the_left_of_a_list_needs_a_key(read, refusal):
    arrays = {"nll": [0, 0, 1.0, 2], "lengths": [3, 1], "mask": [0, 0, 1, 1]}
    assert "left=" in refusal(**arrays)
    assert read(",left=context", **arrays) == [("0", 3, None, 1), ("1", 1, None, 2)]
    assert read(",left=padding", **arrays) == [("0", 1, None, 1), ("1", 1, None, 2)]
    assert read(nll=[NAN, 1], lengths=[2], mask=[0, 1]) == listed("0", [1])


def test_a_packed_prompt_of_nan_keeps_its_positions(read):
    found = read(nll=[[NAN, 1, NAN, NAN, 2]], position_ids=[[0, 1, 0, 1, 2]])
    assert found == [("0", 1, 1, 1), ("1", 2, 2, 2)]


def test_a_unit_that_the_file_states_is_used(read):
    assert read(surprisal=[1.0], unit="bits") == listed("0", [np.log(2)])
    assert read(",unit=nats", nll=[1.0], unit="bits") == listed("0", [1])


def test_a_document_that_lacks_its_scores_is_refused(refusal):
    assert "'doc10/nll'" in refusal(**{"doc9/nll": [1.0], "doc9/token": [1], "doc10/token": [1]})


def test_no_array_of_a_series_is_passed_over_and_no_other_is_taken(read, refusal):
    arrays = {f"doc{i}": [1.0] for i in range(150)} | {"doc3": [2], "vocabulary": [5, 6]}
    assert sum(score[3] for score in read(",nll", **arrays)) == 151
    assert "Python objects" in refusal(",nll", doc0=[1.0], doc1=np.array([None]))


def test_a_shard_may_hold_one_document_s_group(earlytok):
    (earlytok.folder / "run").mkdir()
    save_hdf5(earlytok.folder / "run/0.h5", {"doc0/nll": [1.0], "doc1/nll": [2.0]})
    save_hdf5(earlytok.folder / "run/1.h5", {"doc2/nll": [3.0]})
    assert scores(earlytok, "run") == listed("doc0", [1]) + listed("doc1", [2]) + listed("doc2", [3])


def test_unnamed_matrices_are_a_document_each(read):
    assert read(",nll", arr_0=[[1.0, 2]], arr_1=[[3.0]]) == window("0", 0, [1, 2]) + window("1", 0, [3])


def test_numbered_batches_are_parts_of_one_stream(read):
    batches = {"batch0/nll": [1.0, 2], "batch1/nll": [3.0]}
    assert read(**batches) == listed("0", [1, 2, 3])
    assert read(",rows=documents", **batches) == listed("batch0", [1, 2]) + listed("batch1", [3])
    assert read(",rows=stream", **{"doc0/nll": [1.0, 2], "doc1/nll": [3.0]}) == listed("0", [1, 2, 3])


def test_a_folder_of_documents_may_give_them_any_names(read):
    arrays = {"books/emma/nll": [1.0, 2], "books/ulysses/nll": [3.0]}
    assert read(**arrays) == listed("emma", [1, 2]) + listed("ulysses", [3])


def test_a_packed_row_padded_with_first_inputs_has_no_more_documents(read):
    found = read(nll=[[NAN, 1, NAN, NAN], [NAN, 2, 3, 4]], position_ids=[[0, 1, 0, 0], [0, 1, 2, 3]])
    assert found == window("0", 0, [1]) + window("1", 0, [2, 3, 4])


def test_a_bare_mask_is_padding_only_at_the_left(read, refusal):
    arrays = {"nll": [9.0, 1, 9, 2], "mask": [0, 1, 0, 1]}
    assert read(",left=padding", **arrays) == [("0", 1, None, 1), ("0", 3, None, 2)]
    assert read(",attention_mask=mask", **arrays) == listed("0", [1, 2])
    assert "left=" in refusal(",window=4", **arrays)


def test_labels_and_a_loss_mask_both_apply(read):
    arrays = {"nll": [1.0, 2, 3], "loss_mask": [0, 1, 1], "Labels": [5, -100, 7]}
    assert read(**arrays) == [("0", 3, None, 3)]
    assert len(read(",labels=none", **arrays)) == 2
    assert len(read(",loss_mask=none", **arrays)) == 3


@pytest.mark.parametrize(("keys", "row"), [("", 33), (",start=none,stride=200000000", 21)])
def test_the_first_row_past_the_last_position_is_the_one_refused(earlytok, keys, row):
    """Rows that are in step are placed together, and the limit falls in the middle of these."""
    start = 4_000_000_000 - 80 + 2 * np.arange(40)
    np.savez(earlytok.folder / "a.npz", nll=np.full((40, 16), 2.5), start=start)
    message = earlytok.refusal("ppl", "a.npz" + keys)
    assert f"row {row}: the document is longer than the limit" in message
