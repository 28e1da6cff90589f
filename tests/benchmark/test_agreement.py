"""The benchmark's peers give earlytok's answers, on tiny inputs."""

import pytest

from analyses.benchmark.contest import Contest, disagreements, run
from analyses.benchmark.jobs import JOBS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("inputs")


@pytest.mark.parametrize("name", JOBS)
def test_peers_agree(name, folder):
    contest = Contest(JOBS[name], folder, 0.0002)
    ours = contest.answer(run(contest.earlytok()))
    for peer in contest.job.peers:
        theirs = contest.answer(run(contest.peer(peer)))
        assert theirs
        assert not list(disagreements(ours, theirs))


@pytest.mark.parametrize("theirs", [[{"nll": 3.001}], [{"tokens": 1000001.0}], [{"se": 0.1}], [{}, {}]])
def test_a_different_answer_is_found(theirs):
    assert list(disagreements([{"nll": 3.0, "tokens": 1000000, "se": None}], theirs))
