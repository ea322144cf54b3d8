"""What commands do to a conversation. Repair lives here once, for every task; nothing here reads words or rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from nodes.dialogue.agreement import answers_the_proposal, is_for_another_proposal
from nodes.dialogue.commands import (
    Agree,
    Ask,
    Chat,
    Command,
    Drop,
    Fill,
    Handoff,
    LeaveQueue,
    Remember,
    Resume,
    Start,
    Unclear,
)
from nodes.dialogue.matters import amended, begun, placed, unfinished_task
from nodes.dialogue.plan import Plan
from nodes.dialogue.records import FLEETING, Dialogue, Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Slots

MOST_TASKS = 8
MOST_QUESTIONS = 5
STALLS_BEFORE_STAFF = 3


def decide(scene: Scene, commands: Sequence[Command]) -> tuple[Dialogue, Plan]:
    """The dialogue after these commands, and what the turn is to do. The scene is left as it is."""
    dialogue = scene.dialogue.model_copy(deep=True)
    dialogue.question = dialogue.parked = dialogue.loose_address = None
    decision = _Decision(scene, dialogue)
    decision.take(commands)
    return dialogue, decision.plan


@dataclass
class _Decision:
    scene: Scene
    dialogue: Dialogue
    plan: Plan = field(default_factory=Plan)
    # Tasks that this message began, in its order, and the topics that it touched.
    started: list[tuple[Start, Matter]] = field(default_factory=list)
    topics: list[str] = field(default_factory=list)
    only_chats: bool = True

    def take(self, commands: Sequence[Command]) -> None:
        plan = self.plan
        plan.facts = [fact for command in commands if isinstance(command, Remember) for fact in command.facts]
        if self.scene.is_queued and any(isinstance(command, LeaveQueue) for command in commands):
            plan.leave_queue = True
            plan.notes.append("staff.left_queue")
        elif self.scene.is_held:
            plan.silent, plan.topic = True, "human"
            return
        if self.scene.arrival.agreed_id:
            self._report(self.scene.arrival.agreed_id)
        elif handoff := next((command for command in commands if isinstance(command, Handoff)), None):
            self._hand_off(handoff)
        else:
            for command in _worth_answering(commands):
                self._take_one(command)
            self._queue_new_tasks()
            self._return_to_the_task()
        plan.questions = plan.questions[:MOST_QUESTIONS]
        plan.topic = self.topics[0] if self.topics else plan.topic

    def _take_one(self, command: Command) -> None:
        match command:
            case Agree():
                self._agree(command)
            case Start():
                self._start(command)
            case Fill():
                self._fill(command)
            case Ask() if command.about not in self.scene.questions:
                self._unclear(Unclear(slots=command.slots, words=command.words))
            case Ask():
                matter = begun(self.scene, command.about, command.slots, command.words)
                self._ask(matter.model_copy(update={"aspects": command.aspects}))
            case Drop():
                self._drop(command)
            case Resume():
                self._resume(command)
            case Remember():
                self.plan.questions.append(begun(self.scene, "statement", Slots(), command.words))
                self.topics.append("statement")
            case Chat():
                self._chat(command)
            case Unclear():
                self._unclear(command)
            case _:
                pass

    def _hand_off(self, command: Handoff) -> None:
        self.plan.handoff = command.cause
        trouble = begun(self.scene, "complaint", command.slots, command.words)
        names_it = trouble.names_an_order or len(self.scene.orders) == 1
        self.plan.trouble = placed(self.scene, trouble) if names_it else trouble
        self.topics.append("human" if command.cause == "person" else "complaint")

    # A yes

    def _agree(self, command: Agree) -> None:
        scene, task, asked = self.scene, self.dialogue.task, self.scene.asked
        before = scene.action(scene.arrival.action_id or asked.proposal_id or (None if task else asked.reported_id))
        if before and before.was_agreed and (command.firm or before.id != asked.reported_id):
            self.plan.notes += ["action.already"] if before.is_live else []
            self._report(before.id)
        elif task and (scene.proposal or (asked.awaiting == "confirmation" and not scene.arrival.action_id)):
            self.topics.append(task.topic)
            self.plan.notes += ["proposal.replaced"] if is_for_another_proposal(scene) else []
            self.plan.settle = answers_the_proposal(scene, command)
            self.plan.advance = not self.plan.settle
        elif scene.arrival.action_id or asked.proposal_id:
            self.plan.notes += ["proposal.lapsed", *(["resume.how"] if self.dialogue.unfinished else [])]
        elif task or scene.arrival.crossed or scene.arrival.forked or not self._take_offer(command):
            self._chat(Chat(kind="acknowledge", words=command.words))

    def _take_offer(self, command: Agree) -> bool:
        asked = self.scene.asked
        is_wanted = command.firm or asked.awaiting == "confirmation"
        if asked.offered and is_wanted:
            self.started.append((Start(task=asked.offered.topic), asked.offered.model_copy(deep=True)))
            self.topics.append(asked.offered.topic)
        elif asked.offer == "resume":
            self._resume(Resume(words=command.words))
        elif asked.offer == "staff" and is_wanted:
            self._hand_off(Handoff(cause="person", words=command.words))
        else:
            return False
        return True

    def _report(self, action_id: str) -> None:
        self.plan.report, self.plan.advance = action_id, bool(self.dialogue.task)
        if action := self.scene.action(action_id):
            self.topics.append({"cancel_order": "cancel", "change_items": "exchange"}.get(action.kind, action.kind))

    # Tasks

    def _start(self, command: Start) -> None:
        if command.task not in self.scene.tasks:
            self._ask(begun(self.scene, "policy", Slots(), command.words))
            return
        matter = placed(self.scene, begun(self.scene, command.task, command.slots, command.words))
        self.topics.append(matter.topic)
        self.only_chats = False
        if command.when == "if":
            self.plan.estimates.append(matter)
        else:
            self.started.append((command, matter))

    def _queue_new_tasks(self) -> None:
        """A new task takes the place of the one under way, unless it says otherwise. Those that wait stay."""
        if not self.started:
            return
        dialogue, current = self.dialogue, self.dialogue.task
        has_place = current is not None and current.not_found is None
        later = [m for c, m in self.started if c.when == "after" and has_place and not _same_goods(m, current)]
        sooner = [matter for _, matter in self.started if not any(matter is other for other in later)]
        keeps_current = not sooner or self.plan.advance or any(c.when == "first" for c, _ in self.started)
        waiting = dialogue.tasks if keeps_current and has_place else dialogue.tasks[1:]
        waiting = [task for task in waiting if not any(_same_goods(task, matter) for matter in (*sooner, *later))]
        if sooner and self.plan.advance and current in waiting:
            # The same message went on with the task, which therefore stays first.
            sooner, later = [], [*sooner, *later]
        dialogue.tasks = [*sooner, *waiting, *later][:MOST_TASKS]
        if sooner:
            self.plan.close_proposal = self.plan.close_proposal or "lapsed"
            if dialogue.unfinished and any(task.is_like(dialogue.unfinished.topic) for task in sooner):
                dialogue.unfinished = None
        else:
            self.plan.notes.append("task.queued")
        self.plan.advance = True

    def _fill(self, command: Fill) -> None:
        scene, dialogue, before = self.scene, self.dialogue, self.scene.dialogue.in_hand
        if before is None:
            self._unclear(Unclear(slots=command.slots, words=command.words))
            return
        matter = placed(scene, amended(before, command.slots, command.words, adds=command.mode == "add"))
        if matter.given() == before.given():
            # Saying the request once more at its proposal is no sign of being stuck.
            self._stall(before, counts=scene.proposal is None or dialogue.repeats > 0)
            return
        matter.stalls += bool(matter.not_found)
        self.topics.append(matter.topic)
        self.only_chats = False
        if matter.stalls >= STALLS_BEFORE_STAFF:
            self.plan.handoff = "stalled"
        elif matter.topic not in scene.tasks:
            self.plan.questions.append(matter)
        else:
            waiting = dialogue.tasks if before is scene.dialogue.parked else dialogue.tasks[1:]
            # Another order may have a request of its own in the queue, which then goes on instead.
            moved = before.order_id not in (None, matter.order_id)
            own = [
                task for task in waiting if moved and task.order_id == matter.order_id and task.is_like(matter.topic)
            ]
            dialogue.tasks = own or [matter, *waiting]
            self.plan.advance = True

    def _stall(self, matter: Matter, *, counts: bool) -> None:
        """The message was meant for this matter and moved it nowhere, so the question is put again."""
        is_task = matter is self.scene.dialogue.task
        matter = self.dialogue.tasks[0] if is_task and self.dialogue.tasks else matter.model_copy(deep=True)
        matter.stalls += counts and self.scene.asked.awaiting is not None and not self.scene.arrival.crossed
        self.topics.append(matter.topic)
        self.only_chats = False
        if matter.stalls >= STALLS_BEFORE_STAFF:
            self.plan.handoff = "stalled"
        elif matter.topic not in self.scene.tasks:
            self.plan.questions.append(matter)
        else:
            self.dialogue.tasks[:0] = [] if is_task else [matter]
            self.plan.advance = True

    def _drop(self, command: Drop) -> None:
        before, plan = self.scene.dialogue, self.plan
        if is_for_another_proposal(self.scene) and before.task:
            plan.notes.append("proposal.replaced")
            self._stall(before.task, counts=False)
            return
        self.topics.append("acknowledge")
        if before.question or not self.dialogue.tasks:
            plan.notes.append("task.dropped_question" if before.question else "task.dropped_other")
        else:
            task = self.dialogue.tasks.pop(0)
            plan.close_proposal = "declined"
            changes_an_order = task.topic not in FLEETING and task.topic not in self.scene.policy.requests
            if command.to_correct and changes_an_order:
                self.dialogue.parked = task
                plan.notes.append("task.dropped_to_correct")
                return
            plan.notes.append("task.dropped" if changes_an_order and task.order_id else "task.dropped_other")
        plan.advance, plan.reminds = bool(self.dialogue.task), bool(self.dialogue.task)

    def _resume(self, command: Resume) -> None:
        scene = self.scene
        if scene.dialogue.task and command.slots.order_id in (None, scene.dialogue.task.order_id):
            self._fill(Fill(slots=command.slots, words=command.words))
        elif left := unfinished_task(scene, command.slots.order_id, despite_other_matters=bool(command.slots.subject)):
            matter = amended(left, command.slots.model_copy(update={"subject": None}), command.words)
            self.started.append((Start(task=matter.topic), matter.model_copy(update={"stalls": 0})))
            self.topics.append(matter.topic)
        else:
            self._ask(begun(scene, "resume", command.slots, command.words))

    # Questions and chat

    def _ask(self, matter: Matter) -> None:
        self.plan.questions.append(matter)
        self.topics.append(matter.topic)
        self.only_chats = False

    def _chat(self, command: Chat) -> None:
        scene, matter = self.scene, self.scene.dialogue.question or self.scene.dialogue.task
        if matter and command.kind in ("wait", "photo"):
            self.plan.notes.append("task.no_rush" if command.kind == "wait" else "photo.noted")
            self._stall(matter, counts=False)
        elif matter and command.kind == "acknowledge" and scene.asked.awaiting:
            self._stall(matter, counts=not scene.asked.in_passing)
        else:
            self.plan.questions.append(begun(scene, command.kind, Slots(), command.words))
            self.topics.append(command.kind)

    def _unclear(self, command: Unclear) -> None:
        scene, matter = self.scene, self.scene.dialogue.question or self.scene.dialogue.task
        if (
            matter
            and scene.asked.awaiting
            and not command.is_question
            and (scene.proposal or not scene.asked.in_passing)
        ):
            # What was not understood may have been a no, so after it a bare "ok" is not enough.
            self.plan.notes += (
                ["task.change_unclear" if command.corrects else "task.not_a_yes"] if scene.proposal else []
            )
            self.plan.reminds = scene.proposal is not None
            self._stall(matter, counts=True)
            return
        if command.slots.address and (left := unfinished_task(scene)) and left.awaiting == "address" and not matter:
            self._resume(Resume(slots=command.slots, words=command.words))
            return
        topic = "unanswered" if command.is_question else "unclear"
        self._ask(begun(scene, topic, command.slots, command.words).model_copy(update={"guesses": command.guesses}))

    def _return_to_the_task(self) -> None:
        """After a real question the task comes back; after chat only once, and never as a nag."""
        plan, asked, task = self.plan, self.scene.asked, self.dialogue.task
        if task is None or plan.advance or plan.settle or plan.handoff or self.dialogue.parked:
            return
        if task.not_found and not self.only_chats:
            # It never found its order, and the customer has moved on.
            self.dialogue.tasks.pop(0)
        plan.reminds = True
        plan.advance = bool(self.dialogue.task) and (
            not self.only_chats or bool(asked.awaiting and not asked.in_passing)
        )


def _worth_answering(commands: Sequence[Command]) -> Sequence[Command]:
    """Beside a request or a question, a fact is only noted and a pleasantry needs no reply. A yes counts only alone."""
    if len(commands) == 1:
        return commands
    weighty = [command for command in commands if not isinstance(command, Agree | Remember | Chat)]
    lighter: list[Command] = [c for kind in (Remember, Chat) for c in commands if isinstance(c, kind)]
    return weighty or lighter[:1] or [Unclear()]


def _same_goods(one: Matter, other: Matter | None) -> bool:
    """Whether two tasks cannot both be meant: one remedy for the same units, or the same task on the same order."""
    if other is None or one.order_id != other.order_id:
        return False
    if one.picks and other.picks:
        return not set(one.lines).isdisjoint(other.lines)
    return one.is_like(other.topic)
