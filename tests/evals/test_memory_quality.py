from contextlib import closing

from changke import open_agent
from evals.memory_quality.probes import own_cases, play
from evals.memory_quality.report import draw, table
from evals.memory_quality.scoring import score
from evals.memory_quality.strategies import Strategies
from nodes.model import ModelOptions
from nodes.model.client import ModelClient
from nodes.model.prompts import load_prompts


def test_a_buried_fact_is_scored_under_every_strategy(urls, scripted_model, tmp_path):
    scripted_model.default = lambda request: "叫汤圆。" if "汤圆" in request.text else "NO_ANSWER"
    settings = {"database_url": urls.service, "admin_database_url": urls.admin, "openai_api_key": None}
    with (
        open_agent(embeddings="off", background=False, **settings) as agent,
        closing(ModelClient(ModelOptions(base_url=scripted_model.url))) as client,
    ):
        probes = [play(agent, own_cases()[0], 1)]
        scores = [score(strategy, probes, client) for strategy in Strategies(agent, load_prompts()).grid()]
    by_name = {result.strategy.name: result for result in scores}
    assert [by_name[name].recall for name in ("full history", "last 10 messages", "hybrid")] == [1, 0, 1]
    assert all(result.accuracy == result.recall for result in scores)
    assert len(table(scores).splitlines()) == len(scores) + 2
    draw(scores, "One case", tmp_path / "chart.png")
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
