"""How likely each passage is to answer a question: measures of the two, and the weights fitted to them."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.business.knowledge.evidence import weigh
from memory.business.knowledge.index import Embeddings, Index, is_chinese
from memory.business.knowledge.topics import chances, topics_of
from memory.business.knowledge.vocabulary import asking_clause
from memory.text.embeddings import Vectors
from memory.text.scoring import Scores

# With no vectors, with any model's, and with those of the model that topics were learnt in.
Basis = Literal["words", "cosines", "meaning"]
_CARE_TOPICS = ("care", "storage", "sizing", "materials")
_GOODS_TOPICS = (*_CARE_TOPICS, "use")
# A topic in common this unlikely is as good as none.
_LEAST_CHANCE = 0.01
_SOME_CHANCE = 0.1


class Measures(NamedTuple):
    basis: Basis
    values: dict[str, Scores]

    def odds(self, judged: Literal["questions", "symptoms"]) -> Scores:
        """The log-odds, for each candidate, that it is the one to quote rather than none."""
        weights = _weights(judged)[self.basis]
        return np.asarray(sum(weight * self.values[name] for name, weight in weights.items()))


class Asked:
    """A question, measured against every passage of an index."""

    def __init__(self, index: Index, question: str) -> None:
        self._index, self._model = index, topics_of("questions")
        self.evidence = weigh(index, question)
        self._values = vars(self.evidence) | {
            "base": np.ones(len(index.passages)),
            "mostly_covered": self.evidence.covered**2,
            # What another passage's path has of the question and this one's lacks: it is on other goods.
            "other_path": self.evidence.in_path.max() - self.evidence.in_path,
            "other_language": (index.chinese != is_chinese(question)).astype(np.float64),
        }
        # The clause that asks counts twice, since what comes before it is often a story.
        self._topic_odds = self._model.of_words([question, asking_clause(question)]).mean(axis=0)
        self.by_words = Measures("words", self._values | self._on_topic(chances(self._topic_odds), index.topics))

    def by_meaning(self, stored: Embeddings, vector: Vectors) -> Measures:
        values = self.by_words.values | {"cosine": (stored.vectors @ vector).astype(np.float64)}
        if stored.topics is None:
            return Measures("cosines", values)
        asked = chances(self._model.with_meaning(self._topic_odds, vector))
        return Measures("meaning", values | self._on_topic(asked, stored.topics))

    def _on_topic(self, asked: Scores, stated: Scores) -> dict[str, Scores]:
        goods, other = self._model.among(_GOODS_TOPICS), self._model.among(["other"])
        touched = np.maximum(stated, self._index.topics_touched)
        return {
            "touches_topic": np.log1p(touched @ (asked * (1 - other)) / _LEAST_CHANCE) / np.log(1 / _LEAST_CHANCE),
            # Two texts on a rule such as delivery times are on one matter. Two on using goods seldom are.
            "same_rule": np.sqrt(stated @ (asked * (1 - goods - other))),
            "states_rule": np.sqrt(np.maximum(stated, self._index.topics_stated) @ (asked * (1 - goods - other))),
            "off_topic": (asked @ other) * (1 - stated @ other),
            "both_off_topic": (asked @ other) * (stated @ other),
            "both_on_goods": (asked @ goods) * (stated @ goods),
            "same_care": stated @ (asked * self._model.among(_CARE_TOPICS)),
        }


def may_share_topic(index: Index, question: str, rows: NDArray[np.bool_]) -> bool:
    """Whether, by words alone, one of these passages may take up the question's topic."""
    model = topics_of("questions")
    asked = chances(model.of_words([question])[0]) * (1 - model.among(["other"]))
    return bool((index.topics_touched[rows] @ asked).max() > _SOME_CHANCE)


@cache
def _weights(judged: str) -> dict[Basis, dict[str, float]]:
    table = tomllib.loads(files(__package__).joinpath("fitted", f"{judged}.toml").read_text("utf-8"))
    return {basis: table[basis] for basis in ("words", "cosines", "meaning")}
