"""What the nodes work with. One set serves every turn of a process."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from memory.business.outbox import Outbox
from memory.business.policy import Policy
from memory.business.settlement import Settlement
from memory.business.shop import Shop
from memory.clock import Clock
from memory.context.options import ContextOptions
from memory.db.database import Database
from memory.text.embeddings import Embedder
from memory.text.tokens import TokenCounter
from nodes.language.reader import Reader
from nodes.model import Assistant
from nodes.replies.voice import Replies

if TYPE_CHECKING:
    from nodes.answers.kinds import AnswerKind
    from nodes.tasks.steps import TaskKind


@dataclass(frozen=True)
class Services:
    database: Database
    clock: Clock
    policy: Policy
    shop: Shop
    embedder: Embedder
    reader: Reader
    assistant: Assistant
    replies: Replies
    context: ContextOptions
    counter: TokenCounter
    task_lifetime: timedelta
    tasks: Mapping[str, "TaskKind"]
    answers: Mapping[str, "AnswerKind"]

    @property
    def settlement(self) -> Settlement:
        runners = {name: task.run for name, task in self.tasks.items() if task.run}
        return Settlement(self.database, self.shop, self.policy, self.clock, runners)

    @property
    def outbox(self) -> Outbox:
        return Outbox(self.settlement)
