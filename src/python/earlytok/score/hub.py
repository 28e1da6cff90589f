"""Files of a model on the Hugging Face Hub or in a folder. Nothing here needs torch."""

import os
from pathlib import Path
from typing import Any

import transformers

from earlytok.errors import refusal

from .backend import files_fingerprint


class Repository:
    """A name on the Hub, or a folder."""

    def __init__(self, location: str, revision: str | None, trust_remote_code: bool) -> None:
        if location.startswith((".", "/")) and not os.path.isdir(location):
            raise refusal("there is no such folder", "name a model on the Hub, or its folder", file=location)
        self.location = location
        self.revision = revision
        self._trust_remote_code = trust_remote_code

    def load(self, kind: Any, **settings: Any) -> Any:
        try:
            # Left unset, transformers would ask at the terminal whether to run remote code.
            return kind.from_pretrained(
                self.location, revision=self.revision, trust_remote_code=self._trust_remote_code, **settings
            )
        except (OSError, ValueError, ImportError, KeyError) as error:
            if "trust_remote_code" in str(error):
                remedy = "read that code, then give --trust-remote-code"
                raise refusal(
                    "the model needs code from its repository", remedy, file=self.location
                ) from error
            remedy = "name a causal model on the Hub, or its folder"
            raise refusal(f"cannot load it: {first_line(error)}", remedy, file=self.location) from error

    def tokenizer(self) -> Any:
        tokenizer = self.load(transformers.AutoTokenizer)
        # Without its files, transformers makes a tokenizer that has only special tokens.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise refusal("there are no tokenizer files", "name them with --tokenizer", file=self.location)
        return tokenizer

    def file(self, name: str) -> Path | None:
        """A small file, fetched if need be, or None if it cannot be had."""
        try:
            path = transformers.utils.cached_file(self.location, name, revision=self.revision)
        except (OSError, ValueError):
            return None
        return None if path is None else Path(path)

    def fingerprint(self, known_file: str) -> str:
        """Of the weights. The Hub's cache keeps each commit's files in a folder of that name."""
        if os.path.isdir(self.location):
            files = Path(self.location).iterdir()
            weights = (file for file in files if file.suffix in (".safetensors", ".bin", ".py"))
            return files_fingerprint(file for file in weights if file.name != "training_args.bin")
        path = self.file(known_file)
        if path is None:
            raise refusal(f"cannot fetch {known_file}", "check the network", file=self.location)
        return path.parent.name


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".:")
