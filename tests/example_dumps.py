"""The dumps that the examples in --help name, from two simulated models."""

import h5py
import numpy as np

DOCUMENTS, LENGTH = 12, 1024
MAIN_JOB = ("compare", "base.h5", "cand.h5", "cand_sliding.h5")
MODEL_GAIN = 0.25


def write_windows(path, window, stride, handicap=0.0):
    """All positions of each window, from a model whose loss falls until it sees 32 tokens."""
    random = np.random.default_rng(1)
    difficulty = 1 + random.exponential(2, (DOCUMENTS, LENGTH))
    token = random.integers(500, size=(DOCUMENTS, LENGTH))
    starts = np.arange(0, LENGTH - window + 1, stride)
    cells = starts[:, None] + np.arange(window)
    curse = 2 / np.minimum(np.arange(1, window + 1), 32)
    with h5py.File(path, "w") as file:
        file["nll"] = (difficulty[:, cells] + curse + handicap).reshape(-1, window).astype("f4")
        file["token"] = token[:, cells].reshape(-1, window)
        file["doc"] = np.repeat(np.arange(DOCUMENTS), len(starts))
        file["start"] = np.tile(starts, DOCUMENTS)
        file.attrs.update(window=window, stride=stride, train_length=64, position_method="alibi", heads=8)


def add_measures(path):
    random = np.random.default_rng(3)
    with h5py.File(path, "a") as file:
        file["kl"] = random.exponential(0.01, file["nll"].shape).astype("f4")
        file["agree"] = random.random(file["nll"].shape) < 0.97


def write_examples(folder):
    write_windows(folder / "base.h5", 64, 64, MODEL_GAIN)
    write_windows(folder / "quantised.h5", 64, 64, MODEL_GAIN + 0.005)
    add_measures(folder / "quantised.h5")
    write_windows(folder / "cand.h5", 512, 512)
    write_windows(folder / "cand_sliding.h5", 64, 8)
    np.save(folder / "losses.npy", 1 + np.random.default_rng(2).exponential(2, 4096))
