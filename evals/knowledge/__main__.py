"""How often the right passage is quoted with no chat model, in made-up shops.

usage: python -m evals.knowledge [fitting|held_out] [--mistakes]
"""

import argparse

from changke.postgres.folders import cache_folder
from evals.knowledge.shops import Outcome, answered, explained, load_shops, open_shop, tally
from evals.scratch_agent import scratch_agent
from memory.text.embeddings import LocalEmbedder, NoEmbedder


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.knowledge", description=__doc__)
    parser.add_argument("part", nargs="?", choices=["fitting", "held_out"], default="held_out")
    parser.add_argument("--mistakes", action="store_true", help="list them; once read, held-out ones are so no longer")
    arguments = parser.parse_args()
    local = LocalEmbedder(cache_folder())
    if not local.wait(600):
        raise SystemExit("The embedding model could not be loaded.")
    with scratch_agent(embeddings="off") as agent:
        database = agent.services.database
        for setting, embedder in (("local", local), ("off", NoEmbedder())):
            questions: list[Outcome] = []
            complaints: list[Outcome] = []
            for shop in load_shops(arguments.part):
                open_shop(database, embedder, shop)
                questions += answered(database, embedder, shop)
                complaints += explained(database, embedder, shop)
            _report(f"Questions, embeddings {setting}", questions, mistakes=arguments.mistakes)
            _report(f"Symptoms, embeddings {setting}", complaints, mistakes=arguments.mistakes)


def _report(name: str, outcomes: list[Outcome], *, mistakes: bool) -> None:
    counts = tally(outcomes)
    print(
        f"{name}: {counts['right']} right, {counts['wrong']} wrong, {counts['unanswered']} unanswered; "
        f"of {counts['false'] + counts['silent']} with no answer, {counts['false']} got a quote"
    )
    for outcome in outcomes:
        if mistakes and outcome.verdict not in ("right", "silent"):
            print(f"  {outcome.verdict}: {outcome.question.text} -> {outcome.quoted}")


if __name__ == "__main__":
    main()
