"""torch tensors and .pt files as dumps."""

import argparse

import earlytok
import numpy as np
import pytest
import torch
from earlytok.arrays import as_numpy


@pytest.fixture
def losses():
    return torch.rand(6, 16, generator=torch.Generator().manual_seed(0)) + 1


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
def test_tensors_are_read_in_place(losses, dtype, tmp_path):
    tensor = losses.to(dtype).requires_grad_()
    assert as_numpy(tensor).ctypes.data == tensor.data_ptr()
    expected = pytest.approx(tensor.double().mean().item(), abs=1e-12)
    assert earlytok.ppl(tensor, nll=True).runs[0].nll == expected
    assert earlytok.ppl({"logprob": -tensor.T, "doc": torch.arange(16)}).runs[0].nll == expected
    assert earlytok.ppl({"nll": list(tensor)}).runs[0].nll == expected
    with earlytok.Writer(tmp_path / "run.h5") as dump:
        dump.append(nll=tensor, doc=torch.tensor(0))
        dump.append(nll=tensor[:, :9], doc=torch.tensor(1))
    run = earlytok.ppl(tmp_path / "run.h5").runs[0]
    assert run.nll == pytest.approx(torch.cat([tensor, tensor[:, :9]], 1).double().mean().item(), abs=1e-12)


def test_pt_files(losses, tmp_path):
    ragged = [row[: index + 1] for index, row in enumerate(losses)]
    mean = torch.cat(ragged).double().mean().item()
    shapes = {
        "tensor": (losses, {"nll": True}, 1, losses.double().mean().item()),
        "lists": (
            {"loss": ragged, "model": "mine", "step": torch.tensor(3), "config": {"a": 1}},
            {},
            6,
            mean,
        ),
        "records": ([{"doc_id": f"d{len(row)}", "logprobs": -row} for row in ragged], {}, 6, mean),
        "numpy": ({"all_logprobs": [-row.numpy() for row in ragged]}, {}, 6, mean),
    }
    for name, (content, keys, documents, nll) in shapes.items():
        torch.save(content, tmp_path / f"{name}.pt")
        earlytok.convert(tmp_path / f"{name}.pt", tmp_path / f"{name}.h5", **keys)
        run = earlytok.ppl(tmp_path / f"{name}.h5").runs[0]
        assert (run.documents, run.nll) == (documents, pytest.approx(nll, abs=1e-12)), name


def test_a_pt_file_is_never_unpickled_in_full(tmp_path):
    torch.save({"nll": np.ones(3), "arguments": argparse.Namespace()}, tmp_path / "objects.pt")
    torch.save(torch.ones(999), tmp_path / "cut.pt")
    (tmp_path / "cut.pt").write_bytes((tmp_path / "cut.pt").read_bytes()[:2000])
    for name in ("objects.pt", "cut.pt"):
        with pytest.raises(earlytok.InputError, match="damaged, or holds objects"):
            earlytok.convert(tmp_path / name, tmp_path / "run.h5")
