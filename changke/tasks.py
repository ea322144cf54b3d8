"""Tasks of one's own, as their author writes them."""

import asyncio
import inspect
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Generic, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, FutureDate, PastDate
from pydantic.fields import FieldInfo

from memory.business.actions import Action
from memory.errors import BadSetting
from memory.text.normalize import HAN, Language
from nodes.dialogue.forms import FieldKind, Form, FormField, Names
from nodes.tasks.own import own_task
from nodes.tasks.steps import TaskKind

Slots = TypeVar("Slots", bound=BaseModel)

_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_LANGUAGES: tuple[Language, ...] = get_args(Language)
_KINDS: dict[object, FieldKind] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    Decimal: "number",
    str: "text",
    **dict.fromkeys((date, FutureDate, PastDate), "date"),
}
# Common names of fields, for a task that gives no Chinese labels.
_IN_CHINESE = {
    **{"plan": "套餐", "amount": "金额", "quantity": "数量", "points": "积分", "size": "尺码", "color": "颜色"},
    **{"date": "日期", "day": "日期", "days": "天数", "weeks": "周数", "months": "月数", "guests": "人数"},
    **{"name": "姓名", "phone": "电话", "email": "邮箱", "note": "备注", "message": "留言", "reason": "原因"},
}


@dataclass(frozen=True)
class Call:
    """Whom a task is run for. Every attempt at one agreed request has the same `idempotency_key`."""

    user_id: str
    session_id: str
    idempotency_key: str


@dataclass(frozen=True, kw_only=True)
class Task(Generic[Slots]):
    """Something that customers can ask for. The agent collects `slots`, proposes, and after a yes calls `run`.

    `run` returns what to tell the customer, or raises `Refused`. After any other fault it is called again.
    `labels` gives, for "zh" or "en", the customers' words for the task's name, its fields and their options.
    """

    name: str
    description: str
    slots: type[Slots]
    run: Callable[[Slots, Call], str | Awaitable[str]]
    examples: Sequence[str] = ()
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


def task_kind(task: Task[Any]) -> TaskKind:
    """Returns the task in the form of the built-in ones. Raises BadSetting if it could not be carried out."""
    if not isinstance(task, Task):
        raise BadSetting(f"tasks: each must be a changke.Task, and one is a {type(task).__name__}")
    if fault := _fault_in(task):
        raise BadSetting(f"task {task.name!r}: {fault}")
    fields = {name: _field(task, name, info) for name, info in task.slots.model_fields.items()}
    named = {task.name, *fields, *(str(option) for one in fields.values() for option in one.options)}
    if unknown := sorted({name for labels in task.labels.values() for name in labels} - named):
        raise BadSetting(f"task {task.name!r}: labels has {', '.join(unknown)}, but it can name {sorted(named)}")
    title = _names(task, task.name, task.description.strip().rstrip(".。"), *task.examples)
    examples = [*task.examples, task.description, task.name.replace("_", " "), *title.values()]
    form = Form(task.slots, fields, title, list(dict.fromkeys(examples)))

    def run(action: Action) -> str:
        outcome = task.run(form.filled(action.details), Call(action.user_id, action.session_id, action.id))
        return (asyncio.run(_awaited(outcome)) if inspect.isawaitable(outcome) else outcome) or ""

    return own_task(task.name, _for_a_model(task, form), form, run)


async def _awaited(outcome: Awaitable[str]) -> str:
    return await outcome


def _fault_in(task: Task[Any]) -> str | None:
    if not isinstance(task.name, str) or not _NAME.fullmatch(task.name):
        return "a name is up to 40 lower-case letters, digits and underscores, and starts with a letter"
    if not _is_text(task.description):
        return "it needs a description"
    if not (isinstance(task.slots, type) and issubclass(task.slots, BaseModel)):
        return "slots must be a Pydantic model class"
    if "user_id" in task.slots.model_fields:
        return "a customer must not be asked for user_id; read call.user_id instead"
    if isinstance(task.examples, str) or not all(map(_is_text, task.examples)):
        return "examples must be a list of sentences"
    if not all(language in _LANGUAGES and isinstance(labels, Mapping) for language, labels in task.labels.items()):
        return 'labels must be like {"zh": {"weeks": "周数"}}, for "zh" or "en"'
    try:
        inspect.signature(task.run).bind("slots", "call")
    except TypeError:
        return "run must be a function of (slots, call)"
    return None


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _field(task: Task[Any], name: str, info: FieldInfo) -> FormField:
    annotation, values = _plain(info.annotation), []
    if get_origin(annotation) is Literal:
        values = list(get_args(annotation))
    elif isinstance(annotation, type) and issubclass(annotation, Enum):
        values = list(annotation)
    values = [value.value if isinstance(value, Enum) else value for value in values if value is not None]
    types = set(map(type, values))
    kind = "choice" if types == {str} else _KINDS.get(types.pop() if len(types) == 1 else annotation)
    if kind is None:
        raise BadSetting(
            f"task {task.name!r}: the field {name} ({info.annotation}) cannot be asked for. "
            "Use a Literal, an enum, int, float, Decimal, bool, date or str"
        )
    label = _names(task, name, info.title or name.replace("_", " "), _IN_CHINESE.get(name, name))
    # A description in the other language is no use as a question, once there is a label in this one.
    asked = (info.description or label["en"]).rstrip(" .?。？")
    question = {one: asked if _is_in(one, asked) or not _is_in(one, label[one]) else label[one] for one in _LANGUAGES}
    options = {value: _names(task, str(value), str(value).replace("_", " ")) for value in values}
    return FormField(name, kind, label, question, options)


def _plain(annotation: Any) -> Any:
    """The type without `Annotated` and `| None`."""
    if get_origin(annotation) is Annotated:
        return _plain(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        others = [one for one in get_args(annotation) if one is not NoneType]
        return _plain(others[0]) if len(others) == 1 else annotation
    # What a `type` statement names.
    return _plain(annotation.__value__) if hasattr(annotation, "__value__") else annotation


def _names(task: Task[Any], name: str, *wordings: str) -> Names:
    """In each language: its label, or else the first wording in that language, or else the first."""
    return {
        language: task.labels.get(language, {}).get(name)
        or next((wording for wording in wordings if _is_in(language, wording)), wordings[0])
        for language in _LANGUAGES
    }


def _is_in(language: Language, text: str) -> bool:
    return bool(HAN.search(text)) == (language == "zh")


def _for_a_model(task: Task[Any], form: Form) -> str:
    def described(one: FormField) -> str:
        values = " | ".join(map(str, one.options)) or {"date": "YYYY-MM-DD"}.get(one.kind, one.kind)
        return ", ".join(filter(None, [f"{one.name}: {values}", form.model.model_fields[one.name].description]))

    details = "; ".join(map(described, form.fields.values()))
    return f"{task.description}; details {{{details}}}" if details else task.description
