"""Servers' responses: what each scores, how its usage is reconciled, and the printed remedies."""

import json
import math

import pytest

PROMPT = [3.0, 1.0, 2.0, 4.0, 5.0]  # the losses at positions 1 to 5
ANSWER = [0.5, 0.25, 0.125]
GATE = ("--max-increase", "2%")


def save(earlytok, records, name="run.jsonl"):
    (earlytok.folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def by_context(earlytok, dump):
    """Each context's count of scores and mean loss."""
    bins = earlytok.json("curve", dump, "--bins", "1")["runs"][0]["bins"]
    return {each["from"]: (each["tokens"], each["nll"]) for each in bins if each["tokens"]}


def placed(losses, first=1, times=1):
    return {first + i: (times, loss) for i, loss in enumerate(losses)}


def negated(losses):
    return [None if loss is None else -loss for loss in losses]


def usage(prompt, generated, **more):
    return {"prompt_tokens": prompt, "completion_tokens": generated, **more}


def lists(losses, word="w"):
    return {"tokens": [f"{word}{i}" for i in range(len(losses))], "token_logprobs": negated(losses)}


def steps(losses, word="w"):
    return [
        {"token": f"{word}{i}", "logprob": -loss, "bytes": [97, 98], "top_logprobs": [{"logprob": -9}]}
        for i, loss in enumerate(losses)
    ]


def completion(choices, counts, **more):
    return {
        "choices": [
            {"index": i, "finish_reason": "length", "logprobs": logprobs, **more}
            for i, logprobs in enumerate(choices)
        ],
        "usage": counts,
    }


def chat(losses=ANSWER, word="w", counts=None):
    return completion([{"content": steps(losses, word)}], counts or usage(6, len(losses)))


def vllm_choice(losses, first_id=10):
    entries = [{str(first_id + i): {"logprob": -loss, "rank": 1}} for i, loss in enumerate(losses, 1)]
    return {"prompt_logprobs": [None, *entries]}


def vllm(losses, counts=None):
    return {"choices": [vllm_choice(losses)], "usage": counts or usage(6, 1)}


def gemini(**counts):
    chosen = [{"token": f"w{i}", "logProbability": -loss} for i, loss in enumerate(ANSWER)]
    result = {"chosenCandidates": chosen, "topCandidates": [{"candidates": [{"logProbability": -9}]}]}
    return {
        "candidates": [{"logprobsResult": result, "finishReason": "STOP", "avgLogprobs": -0.3}],
        "usageMetadata": {"promptTokenCount": 6, "candidatesTokenCount": 3, **counts},
        "responseId": "r",
    }


def responses_api(reasoning):
    parts = [{"type": "output_text", "logprobs": part} for part in (steps(ANSWER)[:1], steps(ANSWER)[1:])]
    details = {"reasoning_tokens": reasoning}
    return {
        "error": None,
        "output": [{"type": "reasoning", "summary": []}, {"type": "message", "content": parts}],
        "usage": {"input_tokens": 6, "output_tokens": 4 + reasoning, "output_tokens_details": details},
    }


def ollama(done=True):
    return {"done": done, "logprobs": steps(ANSWER), "prompt_eval_count": 6, "eval_count": 4}


def llama_server(stop=True):
    return {
        "stop": stop,
        "completion_probabilities": steps(ANSWER),
        "tokens_evaluated": 6,
        "tokens_predicted": 3,
    }


def cohere():
    pieces = [
        {"text": "a", "token_ids": [7], "logprobs": negated(ANSWER[:1])},
        {"text": "bc", "token_ids": [8, 9], "logprobs": negated(ANSWER[1:])},
    ]
    counts = {"billed_units": {"input_tokens": 2.0}, "tokens": {"input_tokens": 6.0, "output_tokens": 5.0}}
    return {"id": "r", "finish_reason": "COMPLETE", "usage": counts, "logprobs": pieces}


def sglang(losses, first_id=10, **more):
    items = [[value, first_id + i, None] for i, value in enumerate(negated(losses))]
    return {"meta_info": {"input_token_logprobs": items, "prompt_tokens": 6, **more}}


ECHOED = [None, *PROMPT]
WITH_IDS = vllm_choice(PROMPT[2:], first_id=12) | {"prompt_token_ids": list(range(10, 16))}
PROMPTS = {
    "echo": (completion([lists(ECHOED + ANSWER)], usage(6, 3)), placed(PROMPT)),
    "vLLM at max_tokens 0": (completion([lists(ECHOED)], usage(6, 1), stop_reason=None), placed(PROMPT)),
    "a BOS that is not echoed": (
        completion([lists([None, *PROMPT[1:], 0.5])], usage(6, 1)),
        placed(PROMPT[1:], 2),
    ),
    "a real first score": (completion([lists([*PROMPT, 0.5])], usage(5, 1)), placed(PROMPT)),
    "Together": (
        completion([lists([0.5])], usage(6, 1)) | {"prompt": [{"logprobs": lists(ECHOED)}]},
        placed(PROMPT),
    ),
    "Fireworks": (completion([{"content": steps([0.0, *PROMPT, 0.5])}], usage(6, 1)), placed(PROMPT)),
    "answers of unequal length": (
        completion([lists(ECHOED + ANSWER), lists([*ECHOED, 0.5])], usage(6, 4), finish_reason="stop"),
        placed(PROMPT),
    ),
    "two prompts, n=2": (
        {"choices": [vllm_choice(PROMPT, first) for first in (10, 10, 20, 20)], "usage": usage(12, 4)},
        placed(PROMPT, times=2),
    ),
    "two echoes, n=2": (
        completion([lists([*ECHOED, 0.5], word) for word in "aabb"], usage(12, 4)),
        placed(PROMPT, times=2),
    ),
    "one prompt twice": (
        {"choices": [vllm_choice(PROMPT)] * 2, "usage": usage(12, 2)},
        placed(PROMPT, times=2),
    ),
    "n=2 with no usage": ({"choices": [vllm_choice(PROMPT)] * 2}, placed(PROMPT)),
    "shortened by a cache": (vllm(PROMPT[2:]), placed(PROMPT[2:], 3)),
    "shortened, with all ids": ({"choices": [WITH_IDS], "usage": usage(6, 1)}, placed(PROMPT[2:], 3)),
    "a shortened echo": (
        completion(
            [lists([None, *PROMPT[2:], 0.5])], usage(6, 1, prompt_tokens_details={"cached_tokens": 2})
        ),
        placed(PROMPT[2:], 3),
    ),
    "cached nulls": (sglang([None, None, None, *PROMPT[2:]]), placed(PROMPT[2:], 3)),
    "cached zeros": (sglang([None, 0, 0, *PROMPT[2:]], cached_tokens=3), placed(PROMPT[2:], 3)),
    "real zeros": (sglang([None, 3, 0, 0, 0, 5]), placed([3, 0, 0, 0, 5])),
}


@pytest.mark.parametrize("kind", PROMPTS)
def test_a_prompt_is_counted_once_and_in_place(earlytok, kind):
    response, expected = PROMPTS[kind]
    name = save(earlytok, [response])
    assert by_context(earlytok, name) == expected
    result = earlytok.json("ppl", name)
    assert (result["scored"], result["runs"][0]["scored"], result["findings"]) == ("text", "text", [])


def sglang_choices(prompts, n, losses=ECHOED):
    """What /generate returns for a batch: each prompt's choices in turn."""
    return [
        sglang(losses, 100 * prompt, id=f"{place}-{choice}", prompt_tokens=len(losses))
        for place, prompt in enumerate(prompts)
        for choice in range(n)
    ]


@pytest.mark.parametrize("n", [1, 2, 3])
@pytest.mark.parametrize("saved", ["a line each", "a line a request", "one list"])
def test_sglang_s_choices_count_their_prompt_once(earlytok, n, saved):
    prompts = [1, 1, 2, 1, *range(3, 20), 19]
    records = {
        "a line each": sglang_choices(prompts, n),
        "a line a request": [sglang_choices([prompt], n) for prompt in prompts],
        "one list": [sglang_choices(prompts, n)],
    }
    name = save(earlytok, records[saved])
    assert by_context(earlytok, name) == placed(PROMPT, times=len(prompts))
    assert by_context(earlytok, f"{name},shift=1") == placed(PROMPT, times=len(prompts))


def test_sglang_s_choices_of_long_prompts_pair_with_single_ones(earlytok):
    losses = [None, *(1 + i % 7 for i in range(30_000))]
    for n in (1, 3):
        save(earlytok, sglang_choices([1, 2, 3], n, losses), f"n{n}.jsonl")
    result = earlytok.json("compare", "n1.jsonl", "n3.jsonl")
    assert (result["tokens"], result["terms"]["total"]["nats"]) == (90_000, 0)
    assert earlytok.json("ppl", "n3.jsonl")["runs"][0]["repeated"] == 180_000


def test_equal_prompts_with_ids_of_their_own_stay_apart(earlytok):
    records = [response | {"doc": i} for i, response in enumerate(sglang_choices([1, 2], 2))]
    assert by_context(earlytok, save(earlytok, records)) == placed(PROMPT, times=4)


SAVED_BY_PYTHON = {
    "candidates": [
        {"logprobs_result": {"chosen_candidates": [{"log_probability": -loss} for loss in ANSWER]}}
    ],
    "usage_metadata": {"prompt_token_count": 6, "thoughts_token_count": None},
}
ANSWERS = {
    "chat": (chat(), 6),
    "chat after reasoning": (
        chat(counts=usage(6, 43, completion_tokens_details={"reasoning_tokens": 40})),
        46,
    ),
    "LangChain": (
        {"response_metadata": {"token_usage": usage(6, 3), "logprobs": {"content": steps(ANSWER)}}},
        6,
    ),
    "completion without echo": (completion([lists(ANSWER)], usage(6, 3)), 6),
    "Gemini": (gemini(), 6),
    "Gemini after thoughts": (gemini(thoughtsTokenCount=40), 46),
    "Gemini from Python": (SAVED_BY_PYTHON, 6),
    "Responses API": (responses_api(40), 46),
    "Ollama": (ollama(), 6),
    "Cohere": (cohere(), 6),
    "llama-server": (llama_server(), 6),
}


@pytest.mark.parametrize("kind", ANSWERS)
def test_an_answer_follows_its_prompt_and_is_marked(earlytok, kind):
    response, first = ANSWERS[kind]
    name = save(earlytok, [response] * 2)
    assert by_context(earlytok, name) == placed(ANSWER, first, times=2)
    run = earlytok.json("ppl", name)["runs"][0]
    assert (run["scored"], run["documents"]) == ("generated", 2)


NO_ECHO = completion([{"content": steps([0.5])}], usage(6, 1))
TGI = {
    "details": {"prefill": [], "generated_tokens": 3, "tokens": [{"id": 1, "logprob": -x} for x in ANSWER]}
}
OUTPUT = {"meta_info": {"prompt_tokens": 6, "output_token_logprobs": [[-loss, 1, None] for loss in ANSWER]}}
REMEDIES = {
    "echo was ignored": ([NO_ECHO] * 3, "ignores echo", "scored=generated", [0.5] * 3),
    "no usage": ([{"choices": [{"logprobs": lists(ECHOED)}]}], "no usage", "scored=text", PROMPT),
    "one choice": (
        [{"finish_reason": "length", "logprobs": lists(ECHOED)}],
        "no usage",
        "scored=text",
        PROMPT,
    ),
    "zeros": ([vllm([0, 0, *PROMPT[2:]])], "2 exact zeros", "zeros=padding", PROMPT[2:]),
    "all null": ([sglang(ECHOED), sglang([None] * 6)], "line 2: all 6", "invalid=skip", PROMPT),
    "all null but the answer": (
        [
            completion([lists([None] * 6 + [0.5])], usage(6, 1)),
            completion([lists([*ECHOED, 0.5])], usage(6, 1)),
        ],
        "line 1: all 6 of the prompt's scores are null",
        "invalid=skip",
        PROMPT,
    ),
    "more than usage": (
        [sglang(ECHOED), sglang(ECHOED * 2)],
        "line 2: the response's usage",
        "invalid=skip",
        PROMPT,
    ),
    "no scores": ([sglang(ECHOED), sglang([])], "line 2: this response holds no", "invalid=skip", PROMPT),
    "failed": ([sglang(ECHOED), {"error": {"message": "busy"}}], "failed: busy", "invalid=skip", PROMPT),
    "part of an answer": ([chat(counts=usage(6, 50))], "counts 50 generated", "scored=generated", ANSWER),
    "TGI's answer": ([TGI], "TGI", "logprob=details.tokens[].logprob", ANSWER),
    "SGLang by default": (
        [{"meta_info": OUTPUT["meta_info"] | sglang([None])["meta_info"]}],
        "only the last of its prompt's tokens",
        "logprob=output_token_logprobs[][0]",
        ANSWER,
    ),
    "SGLang's answer": ([OUTPUT], "SGLang", "logprob=output_token_logprobs[][0]", ANSWER),
}


@pytest.mark.parametrize("fault", REMEDIES)
def test_each_remedy_leads_to_the_right_number(earlytok, fault):
    records, cause, key, losses = REMEDIES[fault]
    name = save(earlytok, records)
    message = earlytok.refusal("ppl", name)
    assert cause in message
    assert key in message
    run = earlytok.json("ppl", f"{name},{key}")["runs"][0]
    assert (run["tokens"], run["loss_sum"]) == (len(losses), sum(losses))
    assert run["scored"] == ("generated" if losses[0] == 0.5 else "text")


def test_zeros_may_be_kept(earlytok):
    name = save(earlytok, [vllm([0, 0, *PROMPT[2:]])])
    assert by_context(earlytok, f"{name},zeros=keep") == placed([0, 0, *PROMPT[2:]])


def test_one_token_answers_count_among_longer_ones(earlytok):
    for records in ([chat([0.5])] * 500 + [chat()], [chat()] + [chat([0.5])] * 500):
        assert earlytok.json("ppl", save(earlytok, records))["runs"][0]["tokens"] == 503


@pytest.mark.parametrize(
    "other",
    [
        completion([{"content": None, "refusal": steps([9.0])}], usage(6, 1), finish_reason="stop"),
        completion([None], usage(6, 20), finish_reason="tool_calls"),
        completion([None], usage(6, 0), finish_reason="content_filter"),
    ],
)
def test_a_declined_chat_is_left_out_and_counted(earlytok, other):
    for records in ([chat(), other], [other, chat()]):
        result = earlytok.json("ppl", save(earlytok, records))
        assert (result["runs"][0]["tokens"], result["runs"][0]["documents"]) == (3, 1)
        assert "1 requests had failed or been declined" in " ".join(result["findings"])


@pytest.mark.parametrize(
    "chunk",
    [
        ollama(done=False),
        llama_server(stop=False),
        sglang(ECHOED, finish_reason=None),
        gemini() | {"candidates": [{"logprobsResult": gemini()["candidates"][0]["logprobsResult"]}]},
        {"choices": [{"finish_reason": None, "logprobs": lists(ANSWER)}]},
        {"type": "content-delta", "delta": {"message": {}}, "logprobs": cohere()["logprobs"][0]},
        {"choices": [{"delta": {}, "logprobs": {"content": steps(ANSWER)}}]},
        {"index": 1, "token": {"id": 7, "logprob": -1, "special": False}, "generated_text": None},
        {"type": "response.output_text.delta", "sequence_number": 4, "delta": "w", "logprobs": steps(ANSWER)},
    ],
)
def test_streamed_chunks_are_refused_by_name(earlytok, chunk):
    assert "stream=false" in earlytok.refusal("ppl", save(earlytok, [chunk] * 2))
    for field in ("data: ", "data:"):
        (earlytok.folder / "events").write_text(f"{field}{json.dumps(chunk)}\n\n")
        assert "stream=false" in earlytok.refusal("ppl", "events")


@pytest.mark.parametrize(
    "part",
    [
        chat()["choices"][0],
        {"content": steps(ANSWER), "refusal": None},
        {"generation_info": {"finish_reason": "stop", "logprobs": lists(ANSWER)}},
        {"generations": [{"token_likelihoods": [{"token": "w", "likelihood": -loss} for loss in ANSWER]}]},
    ],
)
def test_a_response_without_counts_is_still_an_answer(earlytok, part):
    run = earlytok.json("ppl", save(earlytok, [part] * 2))["runs"][0]
    assert (run["tokens"], run["documents"], run["scored"]) == (6, 2, "generated")


@pytest.mark.parametrize(
    ("response", "setting"),
    [
        ({"done": True, "context": [1, 2, 3], "prompt_eval_count": 6}, "logprobs=true"),
        (gemini() | {"candidates": [{"avgLogprobs": -0.3}]}, "responseLogprobs=true"),
        (
            {"candidates": [{"avg_logprobs": -0.3}], "usage_metadata": {"candidates_token_count": 3}},
            "response_logprobs=True",
        ),
        (cohere() | {"logprobs": None}, "Cohere the requests with logprobs=true"),
        (
            {
                "prompt_token_ids": [1, 2],
                "prompt_logprobs": None,
                "outputs": [{"cumulative_logprob": -1, "logprobs": [{"3": {"logprob": -1}}]}],
            },
            "prompt_logprobs=0",
        ),
    ],
)
def test_other_numbers_are_not_taken_for_scores_that_were_not_asked_for(earlytok, response, setting):
    assert setting in earlytok.refusal("ppl", save(earlytok, [response] * 2))


def test_prompts_and_answers_do_not_mix(earlytok):
    echo, answer = PROMPTS["echo"][0], ANSWERS["completion without echo"][0]
    assert "line 2: this response scores generated" in earlytok.refusal("ppl", save(earlytok, [echo, answer]))
    assert "line 2: this response scores its prompt" in earlytok.refusal(
        "ppl", save(earlytok, [answer, echo])
    )
    (earlytok.folder / "run").mkdir()
    save(earlytok, [echo], "run/0.jsonl")
    save(earlytok, [answer], "run/1.jsonl")
    assert "generated in only one" in earlytok.refusal("ppl", "run")
    assert "leave out scored=" in earlytok.refusal("ppl", "run/1.jsonl,scored=text")


def test_an_answer_without_usage_gives_only_a_perplexity(earlytok):
    name = save(earlytok, [{"choices": [{"logprobs": lists(ANSWER)}]}])
    run = earlytok.json("ppl", name)["runs"][0]
    assert (run["tokens"], run["scored"]) == (3, "generated")
    assert "save whole responses" in earlytok.refusal("curve", name)
    whole = ANSWERS["completion without echo"][0]
    assert "only some" in earlytok.refusal("ppl", save(earlytok, [whole, {"choices": whole["choices"]}]))


def test_a_nan_is_not_taken_for_a_cached_token(earlytok):
    assert "position 2" in earlytok.refusal("ppl", save(earlytok, [sglang([None, None, math.nan, 1, 1, 1])]))


def answers(words="abcd", scale=1):
    return [chat([loss * scale + i for loss in ANSWER], word) for i, word in enumerate(words)]


@pytest.mark.parametrize("target", ["run.h5", "run.csv"])
def test_the_mark_survives_convert(earlytok, target):
    name = save(earlytok, answers())
    earlytok.run("convert", name, "-o", target)
    assert earlytok.json("ppl", target)["scored"] == "generated"
    assert by_context(earlytok, target) == by_context(earlytok, name)


@pytest.mark.parametrize(
    ("command", "formats"),
    [
        ("ppl", "text markdown csv latex html"),
        ("curve", "text markdown csv latex html svg"),
        ("check", "text"),
        ("windows", "text"),
        ("reach", "text"),
        ("report", "text markdown html"),
    ],
)
def test_every_format_has_the_mark(earlytok, command, formats):
    name = save(earlytok, answers())
    result = earlytok.json(command, name)
    assert result["scored"] == "generated"
    assert "generated tokens" in result["verdict"]
    for form in formats.split():
        output = earlytok.run(command, name, "--format", form).stdout
        assert (",generated\n" if form == "csv" else "scored: generated") in output, form


def test_the_same_generated_tokens_compare(earlytok):
    pair = save(earlytok, answers(), "a.jsonl"), save(earlytok, answers(scale=0.5), "b.jsonl")
    result = earlytok.json("compare", *pair)
    assert result["scored"] == "generated"
    assert result["terms"]["total"]["nats"] == pytest.approx(sum(ANSWER) / 6)
    assert (
        '<property name="scored" value="generated"/>'
        in earlytok.run("gate", *pair, *GATE, "--format=junit").stdout
    )


@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize("words", ["wxyz", "abcz", "abc"])
def test_other_generated_tokens_do_not(earlytok, words, has_ids):
    for name, records in (("a", answers()), ("b", answers(words))):
        save(earlytok, [record | ({"doc": i} if has_ids else {}) for i, record in enumerate(records)], name)
    for command in (("compare", "a", "b"), ("gate", "a", "b", *GATE), ("gate", "b", "a,align=trust", *GATE)):
        assert "generated tokens" in earlytok.refusal(*command)
    assert len(earlytok.json("ppl", "a", "b")["runs"]) == 2


def test_another_meaning_of_scored_is_ignored(earlytok):
    assert earlytok.json("ppl", save(earlytok, [{"scored": 2, "nll": [1, 2]}]))["scored"] == "text"
