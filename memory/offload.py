"""Blocking work for async callers."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# A turn that waits on a model holds a thread, and asyncio's own executor has only a handful.
# Threads are started only when none is idle.
_executor = ThreadPoolExecutor(max_workers=1024, thread_name_prefix="changke")


async def offload(func: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run `func` on our own threads, with the caller's context variables. Cancelling does not stop it once begun."""
    context = contextvars.copy_context()
    return await asyncio.get_running_loop().run_in_executor(_executor, lambda: context.run(func, *args, **kwargs))
