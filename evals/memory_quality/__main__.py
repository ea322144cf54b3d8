"""What each way of building a prompt remembers, and at what cost in tokens.

With a chat model set, as for the service, each prompt is also sent and its answer marked.
"""

import argparse
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from changke.assembly import model_options
from changke.settings import load_settings
from evals.memory_quality.probes import locomo_probes, own_cases, play
from evals.memory_quality.report import draw, table
from evals.memory_quality.scoring import score
from evals.memory_quality.strategies import Strategies
from evals.scratch_agent import scratch_agent
from memory.context import ContextOptions
from memory.customer.indexing import index_messages
from memory.errors import BadSetting, ChangkeError
from nodes.model.client import ModelClient
from nodes.model.prompts import load_prompts


def evaluate(locomo: Path | None, prompts: Path | None, chart: Path) -> None:
    model = model_options(load_settings())
    if prompts and model is None:
        raise BadSetting("Comparing prompts needs a chat model: set OPENAI_API_KEY.")
    other_words = load_prompts(prompts) if prompts else None
    with ExitStack() as stack:
        client = stack.enter_context(closing(ModelClient(model))) if model else None
        # The conversations are held with no model, so that every run scores the same ones.
        agent = stack.enter_context(scratch_agent(openai_api_key=None))
        database, embedder = agent.services.database, agent.services.embedder
        agent.wait_until_ready()
        if locomo:
            probes = list(locomo_probes(agent, locomo))
        else:
            probes = [play(agent, case, number) for number, case in enumerate(own_cases())]
        while index_messages(database, embedder):
            pass
        title = f"{len(probes)} {'LoCoMo questions' if locomo else 'memory cases'}, embeddings {embedder.status}"
        print(title, flush=True)

        scores = [score(strategy, probes, client) for strategy in Strategies(agent, load_prompts()).grid()]
        if other_words:
            defaults = Strategies(agent, other_words).of(ContextOptions())
            scores.append(score(replace(defaults, name=f"{defaults.name}, {prompts}"), probes, client))
    print(table(scores))
    draw(scores, title, chart)
    print(f"The chart is in {chart}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.memory_quality", description=__doc__)
    parser.add_argument("--locomo", type=Path, metavar="FILE", help="a LoCoMo file, in place of the built-in cases")
    parser.add_argument("--prompts", type=Path, metavar="FILE", help="a prompts file to compare, at the defaults")
    parser.add_argument("--chart", type=Path, metavar="FILE", default=Path("build/recall.png"))
    try:
        evaluate(**vars(parser.parse_args()))
    except (ChangkeError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
