"""Conversations as a model's chat template writes them."""

from typing import Any

from earlytok.errors import refusal

from .texts import Messages

# It stands in for a message's content, to show where the template puts that.
MARKER = "\ue000content\ue001"


def render(tokenizer: Any, messages: Messages, *, prompting: bool = False) -> str:
    if not getattr(tokenizer, "chat_template", None):
        remedy = "name a tokenizer that has one with --tokenizer, or give plain text"
        raise refusal("the tokenizer has no chat template", remedy)
    from jinja2 import TemplateError

    # Parquet and Arrow give every message the fields of all, and templates take a null for a value.
    present = [{key: value for key, value in each.items() if value is not None} for each in messages]
    try:
        text: str = tokenizer.apply_chat_template(present, tokenize=False, add_generation_prompt=prompting)
    except (TemplateError, TypeError) as error:
        raise refusal(f"the chat template refuses it: {error}", "mend or remove the conversation") from error
    return text


def assistant_spans(tokenizer: Any, messages: Messages, text: str) -> list[tuple[int, int]]:
    """The characters of the rendered text that the assistant writes: its turns, with what ends each."""
    turns = (index for index, message in enumerate(messages) if message["role"] == "assistant")
    return [_span(tokenizer, messages, index, text) for index in turns]


def _span(tokenizer: Any, messages: Messages, index: int, text: str) -> tuple[int, int]:
    """Rendering only the earlier messages would not do, since some templates treat the last one apart."""
    marked = [*messages[:index], {**messages[index], "content": MARKER}, *messages[index + 1 :]]
    before, found, after = render(tokenizer, marked).partition(MARKER)
    if found:
        ending = render(tokenizer, marked[: index + 1]).partition(MARKER)[2]
        rest = after[len(_common_start(ending, after).rstrip()) :]
        if text.endswith(rest):
            return len(_common_start(before, text)), len(text) - len(rest)
    elif index:
        # The template shows no content, as some do for a call of a tool.
        prompt = render(tokenizer, messages[:index], prompting=True)
        through = render(tokenizer, messages[: index + 1]).rstrip()
        if text.startswith(through) and through.startswith(prompt):
            return len(prompt), len(through)
    raise refusal(f"message {index + 1} cannot be found in the chat template's text", "give --turns all")


def _common_start(one: str, other: str) -> str:
    if other.startswith(one):
        return one
    return one[: next((at for at, each in enumerate(other) if each != one[at]), len(other))]
