"""Answers, one file for each kind of question. They change no order, though some open a case."""

from nodes.answers import advice, chat, documents, orders, parcels, problems, products, progress, recall, sizes, unclear
from nodes.answers.kinds import AnswerKind

ANSWERS: dict[str, AnswerKind] = {
    kind.name: kind
    for module in (parcels, orders, progress, problems, products, advice, sizes, documents, recall, chat, unclear)
    for kind in module.KINDS
}
