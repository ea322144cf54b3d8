"""Tasks, one file each. A task says what it needs next; the policy and `running` do the rest."""

from memory.business.policy import Policy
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
    requests = [special.get(name) or staff_request(name, kind) for name, kind in policy.requests.items() if kind.is_on]
    return {task.name: task for task in (REFUND, CANCEL, EXCHANGE, CHANGE_ADDRESS, *requests, WITHDRAW, FORGET)}
