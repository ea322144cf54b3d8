"""Tasks, one file each. A task says what it needs next; the policy and `running` do the rest."""

from memory.business.policy import Policy
from memory.errors import BadSetting
from nodes.tasks.cancel import CANCEL
from nodes.tasks.change_address import CHANGE_ADDRESS
from nodes.tasks.exchange import EXCHANGE
from nodes.tasks.forget import FORGET
from nodes.tasks.intercept import INTERCEPT
from nodes.tasks.refund import REFUND
from nodes.tasks.restock import RESTOCK
from nodes.tasks.staff_request import staff_request
from nodes.tasks.steps import TaskKind
from nodes.tasks.withdraw import WITHDRAW


def built_in_tasks(policy: Policy) -> dict[str, TaskKind]:
    """The tasks by name, with one for each kind of request that the shop's policy has on."""
    special = {task.name: task for task in (INTERCEPT, RESTOCK)}
    tasks = {task.name: task for task in (REFUND, CANCEL, EXCHANGE, CHANGE_ADDRESS, WITHDRAW, FORGET)}
    if taken := sorted(tasks.keys() & policy.requests.keys()):
        raise BadSetting(f"policy: requests.{taken[0]}: a built-in task has that name, so give the request another")
    for name, kind in policy.requests.items():
        if kind.is_on:
            # A shop that names its own details for one of these has defined a request of its own.
            tasks[name] = special[name] if name in special and not kind.details else staff_request(name, kind)
    return tasks
