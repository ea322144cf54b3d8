from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from nodes.language.faults import FaultJudge

# On one worker, so that the model is trained once.
pytestmark = pytest.mark.xdist_group("faults")

FAULT = "the heater clicks and stays stone cold"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def judge(embedder, cache):
    judge = FaultJudge(embedder, cache)
    judge.warm()
    return judge


@pytest.mark.parametrize("reason", [FAULT, "煲唔滾水", "加湿器底下总是一滩水"])
def test_faults(judge, reason):
    assert judge.sounds_faulty(reason)


@pytest.mark.parametrize("reason", ["不喜欢", "太重了", "买错了", "七天无理由", "too small", "I no like them", "asdf"])
def test_other_reasons(judge, reason):
    assert not judge.sounds_faulty(reason)


def test_nothing_is_embedded_before_warming_or_trained_twice(judge, embedder, cache):
    watched = SimpleNamespace(name=embedder.name, status="ready", embed=Mock(wraps=embedder.embed))
    second = FaultJudge(watched, cache)
    assert not second.sounds_faulty(FAULT)
    second.warm()
    watched.embed.assert_not_called()
    assert second.sounds_faulty(FAULT)


@pytest.mark.parametrize(
    ("name", "status", "calls"), [("remote", "ready", 0), (None, "loading", 0), (None, "off", 0), (None, "ready", 1)]
)
def test_without_a_working_local_model_the_answer_is_no(embedder, tmp_path, name, status, calls):
    failing = SimpleNamespace(name=name or embedder.name, status=status, embed=Mock(return_value=None))
    judge = FaultJudge(failing, tmp_path)
    judge.warm()
    assert not judge.sounds_faulty(FAULT)
    assert failing.embed.call_count == calls
