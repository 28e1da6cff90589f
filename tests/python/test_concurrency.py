"""Threads and forked children, as data loaders and process pools make them."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import earlytok as et
import h5py
import numpy as np
import pytest


def run_alone(script, folder):
    """A test that forks or may crash gets a process of its own."""
    preamble = "import os, signal, sys, threading, earlytok, numpy\nif True:"
    done = subprocess.run(
        [sys.executable, "-c", preamble + script], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_threads_share_a_writer(tmp_path):
    def append(doc):
        dump.append(nll=np.full((40, 64), doc + 1, np.float32), doc=f"doc {doc}")

    with et.Writer(tmp_path / "run.h5") as dump, ThreadPoolExecutor(8) as pool:
        list(pool.map(append, range(400)))
    with h5py.File(tmp_path / "run.h5") as file:
        owners = np.array([int(name.split()[1]) for name in file["doc"].asstr()])
        assert np.array_equal(np.sort(owners), np.repeat(np.arange(400), 40))
        assert np.array_equal(file["nll"], np.broadcast_to(owners[:, None] + 1, (16000, 64)))


def test_every_append_that_races_a_close_is_kept_or_refused(tmp_path):
    dump, kept = et.Writer(tmp_path / "run.h5"), []

    def append(doc):
        with suppress(et.InputError):
            dump.append(nll=np.ones((40, 64), np.float32), doc=doc)
            kept.append(doc)
        if doc == 100:
            dump.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(append, range(400)))
    assert len(kept) < 400
    assert et.ppl(tmp_path / "run.h5").runs[0].tokens == len(kept) * 40 * 64


@pytest.mark.parametrize("call", ["append(nll=rows)", "set(step=1)", "close()"])
def test_a_forked_child_cannot_use_its_parents_writer(tmp_path, call):
    script = f"""
        rows = numpy.ones((3000, 512), "f4")
        wait, go = os.pipe()
        with earlytok.Writer("run.h5") as dump:
            dump.append(nll=rows)
            if not os.fork():
                os.read(wait, 1)
                try:
                    dump.{call}
                except earlytok.InputError as error:
                    print(error)
                sys.exit()
            dump.append(nll=rows)
        os.write(go, b"x")
        os.wait()"""
    assert "another process" in run_alone(script, tmp_path)
    # The child left the `with` block and ran its exit handlers after the file was complete.
    assert et.ppl(tmp_path / "run.h5").runs[0].tokens == 2 * 3000 * 512


@pytest.mark.parametrize("name", ["run.h5", "run.npz"])
def test_a_child_forked_while_another_thread_reads_can_read(tmp_path, name):
    losses = np.ones((8, 64), np.float32)
    np.savez(tmp_path / "run.npz", nll=losses)
    et.convert({"nll": losses}, tmp_path / "run.h5")
    script = f"""
        def read_for_ever():
            while True:
                earlytok.ppl("{name}")

        earlytok.ppl("{name}")
        for _ in range(3):
            threading.Thread(target=read_for_ever, daemon=True).start()
        for _ in range(100):
            if not os.fork():
                signal.alarm(20)
                os._exit(earlytok.ppl("{name}").runs[0].tokens != 8 * 64)
            if os.wait()[1]:
                os._exit(1)
        os._exit(0)"""
    run_alone(script, tmp_path)
