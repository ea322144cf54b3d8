"""A shop's own task: its fields are asked for one by one, and then proposed together."""

import logging
from functools import partial
from typing import Any

from pydantic_core import ErrorDetails, to_jsonable_python

from memory.business.actions import Request
from memory.business.own_tasks import Runner
from nodes.books import Books
from nodes.dialogue.forms import Form, FormField
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.replies.voice import Voice
from nodes.reply import Choice
from nodes.tasks.steps import End, Need, ProposeOwn, Step, TaskKind

log = logging.getLogger("changke.tasks")


def own_task(name: str, description: str, form: Form, run: Runner) -> TaskKind:
    return TaskKind(name=name, description=description, form=form, run=run, next_step=partial(_next_step, form))


def _next_step(form: Form, task: Matter, scene: Scene, books: Books) -> Step:
    voice, title = books.voice, form.title[books.voice.language]
    if books.is_guest:
        return End(voice("own.sign_in"))
    if (fault := form.fault(task.details)) is None:
        filled = form.filled(task.details)
        details = {name: to_jsonable_python(getattr(filled, name)) for name in form.fields}
        entries = [
            voice("format.entry", name=field.label[voice.language], value=_in_words(voice, field, details[name]))
            for name, field in form.fields.items()
        ]
        terms = voice("own.terms", terms=voice("format.separator").join(entries)) if entries else ""
        return ProposeOwn(Request(kind=task.topic, details=details), voice("own.proposal", title=title, terms=terms))
    if fault["type"] == "crashed":
        log.warning("a task's validator raised", extra={"task": task.topic, "error": fault["msg"]})
        return End(voice("own.broken", title=title), offers_staff=True)
    if (field := form.field_at(fault)) is None:
        return Need("detail", "own.what_to_change", lead=_reason(voice, title, fault))
    before = scene.dialogue.in_hand
    if fault["type"] != "missing":
        lead = _reason(voice, field.label[voice.language], fault)
    elif before is None or before.topic != task.topic:
        lead = voice("own.opening", title=title)
    else:
        lead = voice(f"own.expects.{field.kind}") if task.stalls > before.stalls else ""
    names = [_in_words(voice, field, value) for value in ([True, False] if field.kind == "boolean" else field.options)]
    options = voice("own.options", options=" / ".join(names)) if names else ""
    choices = [Choice(message=name, title=name) for name in names]
    return Need("detail", "own.ask", {"question": field.question[voice.language], "options": options}, choices, lead)


def _reason(voice: Voice, label: str, fault: ErrorDetails) -> str:
    """Why a value will not do: in the author's words if a validator gave any, and else in the catalogue's."""
    context = fault.get("ctx", {})
    if "error" in context and fault["type"] in ("value_error", "assertion_error"):
        return str(context["error"])
    key = f"own.invalid.{fault['type']}"
    return voice(key if voice.knows(key) else "own.invalid.other", name=label, limit=next(iter(context.values()), ""))


def _in_words(voice: Voice, field: FormField, value: Any) -> str:
    if value is None or isinstance(value, bool):
        return voice(f"own.{str(value).lower()}")
    if value in field.options:
        return field.options[value][voice.language]
    return voice("own.quoted", text=value) if field.kind == "text" else str(value)
