"""Scoring inside a training job. Run as a script, this is one rank of such a job."""

import json
import subprocess
import sys
from pathlib import Path

import datasets
import earlytok
import numpy as np
import pytest
import torch
import transformers
from earlytok.score import score
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

NAMES = ["eval_early_loss", "eval_late_loss", "eval_curse", "eval_long_range"]
ROWS = np.random.default_rng(0).integers(1, 300, (4, 49)).tolist()
RECORDS = datasets.Dataset.from_dict({"input_ids": ROWS, "labels": ROWS, "text": ["not what is scored"] * 4})


def train(model_folder, output, with_callback=True, **settings):
    transformers.set_seed(0)
    arguments = transformers.TrainingArguments(
        output, max_steps=4, per_device_train_batch_size=2, logging_steps=1, learning_rate=0.01, use_cpu=True,
        disable_tqdm=True, **{"eval_strategy": "steps", "eval_steps": 2, "save_steps": 2, **settings},
    )  # fmt: skip
    trainer = transformers.Trainer(
        transformers.AutoModelForCausalLM.from_pretrained(model_folder),
        arguments,
        transformers.default_data_collator,
        train_dataset=RECORDS,
        eval_dataset=RECORDS,
        processing_class=transformers.AutoTokenizer.from_pretrained(model_folder),
        callbacks=[earlytok.Callback(RECORDS, window=48, horizon=24)] * with_callback,
    )
    trainer.train()
    return trainer


def logged(trainer, name):
    return {entry["step"]: entry[name] for entry in trainer.state.log_history if name in entry}


def in_tensorboard(output):
    (folder,) = {path.parent for path in output.rglob("events.out.*")}
    events = EventAccumulator(str(folder)).Reload()
    return {
        name: [(event.step, event.value) for event in events.Scalars(name.replace("_", "/", 1))]
        for name in NAMES
    }


def losses_by_window(model, window, stride):
    """[document, pos - 1], each from the earliest window that holds it."""
    ids, result = torch.tensor(ROWS), np.zeros((4, 48))
    for start in reversed(range(0, 48 - window + 1, stride)):
        logits = model.eval()(ids[:, start : start + window]).logits.detach().transpose(1, 2)
        targets = ids[:, start + 1 : start + window + 1]
        result[:, start : start + window] = torch.nn.functional.cross_entropy(
            logits, targets, reduction="none"
        )
    return result


def test_the_callback_logs_the_right_figures_and_leaves_training_alone(tiny_folder, tmp_path):
    trainer = train(tiny_folder, tmp_path / "with", report_to="tensorboard")
    long, apart, sliding = (losses_by_window(trainer.model, *each) for each in ((48, 48), (24, 24), (24, 3)))
    expected = [long[:, :3].mean(), long[:, 12:24].mean(), (apart - sliding).mean(), (sliding - long).mean()]
    assert [logged(trainer, name)[4] for name in NAMES] == pytest.approx(expected, abs=1e-5)
    for name, events in in_tensorboard(tmp_path / "with").items():
        assert events == [(step, pytest.approx(logged(trainer, name)[step])) for step in (2, 4)]
    assert [trainer.evaluate()[name] for name in NAMES] == pytest.approx(expected, abs=1e-5)
    # The model has dropout, so this shows that its mode and the random numbers were kept.
    assert logged(trainer, "loss") == logged(train(tiny_folder, tmp_path / "without", False), "loss")


@pytest.mark.parametrize(("saving", "steps"), [("steps", [3, 4]), ("epoch", [2, 4]), ("no", [4])])
def test_a_trainer_that_never_evaluates_logs_when_it_saves(tiny_folder, tmp_path, saving, steps):
    trainer = train(tiny_folder, tmp_path, eval_strategy="no", save_strategy=saving, save_steps=3)
    assert [entry["step"] for entry in trainer.state.log_history if "eval_curse" in entry] == steps
    assert list(logged(trainer, "loss")) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"window": 128, "horizon": 8}, "only 64 positions"), ({"window": 64, "horizon": 48}, "outlasts")],
)
def test_a_mistake_stops_training_before_its_first_step(tiny, tokenizer, tmp_path, options, message):
    arguments = transformers.TrainingArguments(tmp_path, max_steps=4, use_cpu=True)
    callback = earlytok.Callback(ROWS, tokenizer=tokenizer, **options)
    trainer = transformers.Trainer(tiny("gpt2"), arguments, train_dataset=RECORDS, callbacks=[callback])
    with pytest.raises(earlytok.InputError, match=message):
        trainer.train()
    assert trainer.state.global_step == 0


def test_two_processes(tiny_folder, tmp_path):
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    ]
    subprocess.run([*torchrun, __file__, tiny_folder, tmp_path], check=True, timeout=600)
    first, second = (json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in (0, 1))
    assert first == second
    assert in_tensorboard(tmp_path) == {
        name: [(step, pytest.approx(first[name][str(step)])) for step in (2, 4)] for name in NAMES
    }
    assert (tmp_path / "alone.h5").is_file()
    assert len(list((tmp_path / "together.h5").iterdir())) == 2
    alone, together = earlytok.ppl(tmp_path / "alone.h5", tmp_path / "together.h5").runs
    model = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "checkpoint-4")
    assert (alone.tokens, alone.nll) == (
        4 * 48,
        pytest.approx(losses_by_window(model, 48, 48).mean(), abs=1e-5),
    )
    assert (together.tokens, together.nll) == (alone.tokens, pytest.approx(alone.nll, abs=1e-6))


def be_a_rank(model_folder, output):
    best = {"metric_for_best_model": "eval_late_loss"}
    trainer = train(
        model_folder, output, report_to="tensorboard", ddp_backend="gloo", ddp_timeout=120, **best
    )
    rank = torch.distributed.get_rank()
    history = {name: logged(trainer, name) for name in NAMES}
    (output / f"rank{rank}.json").write_text(json.dumps(history))
    wrapped = torch.nn.parallel.DistributedDataParallel(trainer.model)
    given = wrapped, trainer.processing_class, ROWS
    if rank == 0:
        score(*given, output / "alone.h5", window=48, progress=False)
    # If that call had joined a barrier, it would have met this sum in its place.
    total = torch.ones(1)
    torch.distributed.all_reduce(total)
    assert total.item() == 2
    score(*given, output / "together.h5", window=48, progress=False, distributed=True)
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    be_a_rank(*map(Path, sys.argv[1:]))
