"""Scoring at a server, against a mock on loopback."""

import email.utils
import json
import subprocess
import sys
import threading
import time

import earlytok
import pytest
from earlytok.score import score, transport
from earlytok.score.opening import open_model
from earlytok.score.spec import Settings

from tests.models.mock_server import MockServer
from tests.models.reference import assert_close, losses_of, plain_losses, random_ids, saved

KEY = "sk-made-up-for-this-test"
ROWS = [random_ids(length, seed=length) for length in (40, 5, 62, 17)]


@pytest.fixture
def serve(tiny, tokenizer, tmp_path, monkeypatch):
    monkeypatch.setattr(transport, "FIRST_WAIT", 0.001)
    monkeypatch.delenv("EARLYTOK_API_KEY", raising=False)
    servers = []

    def start(family="gpt2", **settings):
        name = saved(tiny(family), tokenizer, tmp_path / family)
        servers.append(MockServer(tiny(family), tokenizer, name, **settings))
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def connect(server, keys=""):
    return open_model(server.name + keys, Settings(server=server.url))


def refusal_of(action):
    with pytest.raises(earlytok.Error) as refused:
        action()
    return str(refused.value)


def test_a_server_gives_no_measure_and_is_no_reference(serve):
    server = serve()
    served, local = connect(server), open_model(server.name)
    assert "needs whole predictions" in refusal_of(lambda: served.measuring(("entropy",), None))
    assert "needs whole predictions" in refusal_of(lambda: local.measuring(("kl", "agree"), served))


@pytest.mark.parametrize("dialect", ["vllm", "sglang"])
def test_a_server_agrees_with_transformers(serve, dialect):
    server = serve(dialect=dialect)
    model = connect(server)
    assert len(server.prompts) == 1
    assert_close(losses_of(model, *ROWS, skip=3), losses_of(open_model(server.name), *ROWS, skip=3))
    assert (model.metadata(8)["position_method"], model.metadata(8)["server"]) == (
        "learned",
        f"{server.url}/v1",
    )
    assert "only 62 positions" in refusal_of(lambda: losses_of(model, random_ids(63)))


def test_a_served_longrope_model_takes_the_long_windows_frequencies(serve, tiny):
    found = losses_of(connect(serve("longrope")).serving(40), ROWS[0][:9])
    assert_close(found, plain_losses(tiny("longrope"), ROWS[0])[:8])


def test_requests_are_concurrent(serve):
    server, meeting = serve(), threading.Barrier(3, timeout=30)
    model = connect(server, ",concurrency=3,retries=0")
    server.faults = [lambda _: (meeting.wait(), "go on")[1]] * 3
    assert_close(losses_of(model, *ROWS), plain_losses(server.network, *ROWS))


def test_passing_failures_are_tried_again(serve):
    server = serve()
    model = connect(server, ",timeout=1,concurrency=1")

    def trickle(handler):
        handler.reply(200, b"{", Content_Length=1000)
        for _ in range(999):
            time.sleep(0.2)
            handler.wfile.write(b" ")

    server.faults = [
        lambda handler: handler.fail(503, "busy"),
        lambda handler: handler.reply(502, b"<html>", Retry_After="soon"),
        lambda handler: None,
        lambda handler: handler.reply(200, b'{"cho', Content_Length=100),
        lambda handler: time.sleep(1.5),
        trickle,
    ]
    assert_close(losses_of(model, *ROWS), plain_losses(server.network, *ROWS))
    assert not server.faults


@pytest.mark.parametrize("spell", [lambda: "1", lambda: email.utils.formatdate(time.time() + 3, usegmt=True)])
def test_retry_after_is_honoured(serve, spell):
    server = serve()
    model = connect(server)
    server.faults = [lambda handler: handler.fail(429, "slow down", Retry_After=spell())]
    losses_of(model, ROWS[0])
    assert server.arrivals[-1][0] - server.arrivals[-2][0] >= 1
    server.faults = [lambda handler: handler.fail(429, "slow down", Retry_After=86400)]
    assert "a wait of 86400 s" in refusal_of(lambda: losses_of(model, ROWS[0]))


def test_a_run_that_the_server_broke_off_goes_on(serve, texts, tmp_path):
    server = serve()

    def run(name, faults=()):
        model = open_model(
            f"{server.name},server={server.url},concurrency=1,retries=1", Settings(batch_tokens=4)
        )
        server.faults, server.prompts = list(faults), []
        score(model, None, texts, tmp_path / name, window=16, progress=False)
        return len(server.prompts), earlytok.ppl(tmp_path / name).runs[0].nll

    needed, whole = run("whole.h5")
    faults = [lambda _: "go on"] * 12 + [lambda handler: handler.fail(500, "engine died")] * 9
    assert "500: engine died, at the last of 2 tries" in refusal_of(lambda: run("run.h5", faults))
    server.faults = []
    asked, resumed = run("run.h5")
    assert asked < needed
    assert resumed == whole


def test_the_key_is_sent_but_never_stored_or_shown(serve, texts, tmp_path, monkeypatch, capfd):
    server = serve(key=KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert "wants a key" in refusal_of(lambda: connect(server))
    model = connect(server, ",key_env=OPENAI_API_KEY")
    score(model, None, texts, tmp_path / "run.h5", window=16)
    server.faults = [lambda handler: handler.fail(400, f"{'x' * 280} {handler.headers['Authorization']}")]
    shown = [
        refusal_of(lambda: losses_of(model, ROWS[0])),
        refusal_of(lambda: connect(server, f",key_env={KEY}")),
    ]
    for url in (server.url.replace("//", f"//me:{KEY}@"), f"{server.url}?key={KEY}"):
        shown.append(refusal_of(lambda url=url: open_model(server.name, Settings(server=url))))
    for key in (f"{KEY}\nmore", f"{KEY}-wrong"):
        monkeypatch.setenv("EARLYTOK_API_KEY", key)
        shown.append(refusal_of(lambda: connect(server)))
    assert "[key]" in shown[0] and "refused the key" in shown[-1]
    assert KEY[:10] not in " ".join([*shown, *capfd.readouterr()])
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(serve, monkeypatch, status):
    monkeypatch.setenv("EARLYTOK_API_KEY", KEY)
    server, other = serve(key=KEY), serve()
    server.faults = [lambda handler: handler.reply(status, b"", Location=f"{other.url}/v1/completions")]
    assert f"redirects to '{other.url}" in refusal_of(lambda: connect(server))
    assert not other.arrivals


def scores(answer):
    return answer["choices"][0]["logprobs"]["token_logprobs"]


def add_start_token(answer):
    scores(answer).insert(1, -3.0)
    answer["usage"]["prompt_tokens"] += 1


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda answer: scores(answer).__delitem__(slice(-1)), "ignores `echo`"),
        (lambda answer: answer["choices"][0].update(logprobs=None), "ignores `echo`"),
        (lambda answer: answer["choices"][0].update(logprobs={"content": []}), "ignores `echo`"),
        (add_start_token, "neither add tokens"),
        (lambda answer: scores(answer).pop(1), "neither add tokens"),
        (lambda answer: scores(answer).__setitem__(2, None), "without a usable log-probability"),
        (lambda answer: scores(answer).__setitem__(2, -9999.0), "without a usable log-probability"),
        (lambda answer: answer["choices"][0]["logprobs"]["tokens"].reverse(), "reads token ids otherwise"),
    ],
)
def test_one_probe_refuses_a_server_that_would_give_wrong_numbers(serve, edit, message):
    server = serve()
    server.edit = edit
    assert message in refusal_of(lambda: connect(server))
    assert len(server.prompts) == 1


def test_misnamed_models_and_servers(serve):
    server = serve(dialect="sglang")
    assert f"name one of {server.name}" in refusal_of(
        lambda: open_model("other", Settings(server=server.url))
    )
    assert "not an HTTP URL" in refusal_of(
        lambda: open_model("m", Settings(server=server.url.removeprefix("http://")))
    )
    assert "no key 'rope'" in refusal_of(lambda: connect(server, ",rope=yarn:4"))
    folder, server.name = server.name, "./alias"
    assert "add tokenizer=NAME" in refusal_of(lambda: connect(server))
    assert "position_method" not in connect(server, f",tokenizer={folder}").metadata(8)
    server.shutdown()
    server.server_close()
    assert "cannot reach the server" in refusal_of(lambda: connect(server))


def test_a_run_at_a_server_needs_no_torch(serve, texts, tmp_path):
    server = serve()
    (tmp_path / "text.txt").write_text(texts[0])
    program = f"""
import sys
sys.modules["torch"] = None
from earlytok.run_command import main
sys.exit(main("{server.name} --server {server.url} --text text.txt --windows 8,32 -o out".split()))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "compare" in json.loads((tmp_path / "out/report.json").read_text())
