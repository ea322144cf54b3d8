from contextlib import ExitStack, closing

import pytest

from memory.context import ContextOptions
from memory.text.embeddings import NoEmbedder
from memory.text.tokens import TokenCounter
from nodes.model import Assistant, ModelOptions
from tests.support.conversation import CLOCK, Conversation


@pytest.fixture
def make_assistant(database, scripted_model):
    """Keywords are ModelOptions; `model=None` gives an assistant with no model."""

    def make(context=None, prompts_file=None, clock=CLOCK, model="chat", **options):
        options = ModelOptions(model=model, **{"base_url": scripted_model.url, **options}) if model else None
        context = context or ContextOptions()
        assistant = Assistant(
            database, NoEmbedder(), clock, context, TokenCounter(), options, shop_name="小店", prompts_file=prompts_file
        )
        return stack.enter_context(closing(assistant))

    with ExitStack() as stack:
        yield make


@pytest.fixture
def conversation(database):
    return Conversation(database)


@pytest.fixture
def new_turn(make_assistant, conversation):
    def start(assistant=None, **options):
        return (assistant or make_assistant(**options)).for_turn(conversation.session, conversation.facts, "zh")

    return start
