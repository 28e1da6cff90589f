"""Logs the early-token curse and long-range use while a transformers Trainer trains."""

import inspect
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from transformers import Trainer, TrainerCallback

from earlytok.analysis import report
from earlytok.errors import refusal

from . import job, shards
from .corpus import Selection
from .opening import wrap_model
from .study import Study, Subject, make_subjects
from .texts import Text, as_texts

LOGGED = ("early_loss", "late_loss", "curse", "long_range")


class Callback(TrainerCallback):
    """Adds eval_early_loss, eval_late_loss, eval_curse and eval_long_range to each evaluation.

    eval_dataset holds what score() takes. tokenizer defaults to the Trainer's, and further keywords are those
    of a Selection. Every rank scores all of the text, so none waits for another and all have the metrics.
    """

    def __init__(
        self,
        eval_dataset: Iterable[Any],
        *,
        window: int,
        horizon: int,
        tokenizer: Any = None,
        exact: bool = False,
        bos: str = "auto",
        batch_tokens: int | None = None,
        **selection: Any,
    ) -> None:
        if not 1 <= horizon < window:
            cause = f"the horizon {horizon} is not below the window {window}"
            raise refusal(cause, "give the context beyond which you count long range")
        self._dataset, self._tokenizer, self._bos = eval_dataset, tokenizer, bos
        self._window, self._horizon, self._is_exact = window, horizon, exact
        self._batch_tokens, self._selection = batch_tokens, Selection(**selection)
        self._texts: Iterable[Text] | None = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        # A window or a text that will not do must not wait for the first evaluation.
        self._subject(_calling_trainer())

    def on_evaluate(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        given["metrics"].update(self._log(_calling_trainer()))

    def on_step_end(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        """A Trainer that never evaluates gets the metrics when it saves, and at its last step."""
        if args.eval_strategy == "no" and (control.should_save or control.should_training_stop):
            self._log(_calling_trainer())

    def on_epoch_end(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if args.eval_strategy == "no" and control.should_save and not control.should_training_stop:
            self._log(_calling_trainer())

    def _log(self, trainer: Any) -> dict[str, float]:
        # Checking a model may draw random numbers, which would change the training that follows.
        device = trainer.model.device
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            found = self._measure(self._subject(trainer))
        metrics = {f"eval_{name}": found[name] for name in LOGGED if name in found}
        # Logging clears this flag, and the step's own log may still be due.
        is_due = trainer.control.should_log
        trainer.log(dict(metrics))
        trainer.control.should_log = is_due
        return metrics

    def _subject(self, trainer: Any) -> Subject:
        processor = self._tokenizer or trainer.processing_class
        if processor is None:
            raise refusal(
                "there is no tokenizer", "give the Callback tokenizer=, or the Trainer processing_class="
            )
        model = wrap_model(trainer.model, getattr(processor, "tokenizer", processor), self._batch_tokens)
        model.limits.check_window(self._window)
        texts = self._texts or as_texts(map(_ids_first, self._dataset))
        (subject,) = make_subjects([model], iter(texts), self._bos, self._selection, {})
        # A data set that streams or shuffles must still give the same text at every step.
        self._texts = subject.corpus.texts
        if max(subject.corpus.score_counts) <= self._horizon:
            raise refusal("no document outlasts the horizon", "give longer documents, or a smaller horizon")
        return subject

    def _measure(self, subject: Subject) -> dict[str, float]:
        horizon = self._horizon
        with tempfile.TemporaryDirectory(prefix="earlytok-") as name:
            folder, windows = Path(name), [horizon, self._window]
            runs = Study(
                [subject], windows, horizon, self._is_exact, folder, slides_at_every_window=False
            ).runs()
            job.perform(job.plan(runs, folder), folder, shards.ALONE, {}, progress=False)
            edges = sorted({max(1, horizon // 8), max(1, horizon // 2), horizon, self._window})
            return report(*(run.path for run in runs), horizon=horizon, bins=edges).metrics()


def _ids_first(record: Any) -> Any:
    """A record that was tokenised for the Trainer often keeps its text, but the Trainer sees its ids."""
    if isinstance(record, Mapping) and "input_ids" in record:
        return {key: value for key, value in record.items() if key not in ("text", "messages")}
    return record


def _calling_trainer() -> Any:
    """Only the Trainer can log to all of its outputs, and it does not hand itself to its callbacks."""
    frame = inspect.currentframe()
    while frame is not None:
        if isinstance(frame.f_locals.get("self"), Trainer):
            return frame.f_locals["self"]
        frame = frame.f_back
    raise refusal("no Trainer called the Callback", "in a loop of your own, use score() and result.metrics()")
