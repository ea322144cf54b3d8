"""Answers, one file for each kind of question. They change no order, though some open a case."""

from nodes.answers import chat, documents, orders, parcels, problems, products, progress, recall, unclear
from nodes.answers.kinds import AnswerKind

ANSWERS: dict[str, AnswerKind] = {
    kind.name: kind
    for module in (parcels, orders, progress, problems, products, documents, recall, chat, unclear)
    for kind in module.KINDS
}
