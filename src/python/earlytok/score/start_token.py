"""Which token starts a model's input, and where it goes."""

from typing import Any

from earlytok.errors import refusal


def added_start(tokenizer: Any) -> int | None:
    """The token that the tokenizer puts before a text. It need not be its BOS: XGLM's is its EOS."""
    plain = tokenizer(["a"], add_special_tokens=False)["input_ids"][0]
    marked = tokenizer(["a"], add_special_tokens=True)["input_ids"][0]
    return None if marked[: len(plain)] == plain else int(marked[0])


def bos_policy(tokenizer: Any, asked: str) -> tuple[str, int | None]:
    """Where a start token goes ("window", "document" or "none"), and its id."""
    if asked not in ("auto", "document", "window", "none"):
        raise refusal(f"there is no BOS policy {asked!r}", "give auto, document, window or none")
    added = added_start(tokenizer)
    candidates = (added, tokenizer.bos_token_id, tokenizer.eos_token_id)
    bos = next((token for token in candidates if token is not None), None)
    if asked == "none" or (asked == "auto" and bos is None):
        return "none", None
    if bos is None:
        raise refusal("the tokenizer has neither a BOS nor an EOS token", "give --bos none")
    if asked == "auto":
        # A model whose tokenizer adds a start token never saw an input without one, and some fail badly.
        return ("document" if added is None else "window"), bos
    return asked, bos
