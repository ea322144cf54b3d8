"""What a message can be about. A topic is finer than the public intent, and belongs to exactly one."""

from enum import StrEnum
from typing import Literal

Intent = Literal[
    "order_status",
    "refund",
    "exchange",
    "cancel_order",
    "change_address",
    "product_question",
    "policy_question",
    "complaint",
    "human",
    "recall",
    "forget",
    "other",
]


class Topic(StrEnum):
    TRACK = "track"  # where it is, when it ships or arrives, its tracking number
    CHASE = "chase"  # it is late or stuck, and the customer wants it hurried or looked into
    NOT_RECEIVED = "not_received"  # shown as delivered, or lost
    ORDER_DETAILS = "order_details"  # what was bought or paid, the address or phone on it, a list of orders
    DELIVERY_WISH = "delivery_wish"  # a delivery time, a note for the courier, the courier's phone
    REFUND = "refund"
    REFUND_PROGRESS = "refund_progress"  # asking after a refund or return that was already requested
    RETURN_SENT = "return_sent"  # the goods are on their way back, perhaps with a tracking number
    RETURN_HOW = "return_how"  # where and by when to send the goods of an agreed return
    EXCHANGE = "exchange"
    EXCHANGE_PROGRESS = "exchange_progress"
    CANCEL = "cancel"
    CHANGE_ADDRESS = "change_address"
    PRODUCT = "product"
    POLICY = "policy"  # a question about the rules
    SERVICE_REQUEST = "service_request"  # asking for an invoice, price protection, a missing part
    COMPLAINT = "complaint"
    HUMAN = "human"
    RECALL = "recall"  # what the agent remembers, or what the customer said before
    RECALL_PROMISE = "recall_promise"  # what staff promised
    FORGET = "forget"
    WITHDRAW = "withdraw"  # never mind; or taking back a request
    RESUME = "resume"  # back to the earlier matter, without naming it
    STATEMENT = "statement"  # a fact or preference about the customer
    GREETING = "greeting"
    THANKS = "thanks"
    GOODBYE = "goodbye"
    ACKNOWLEDGE = "acknowledge"  # ok, 嗯, got it, a bare yes or no
    SMALL_TALK = "small_talk"
    UNRELATED = "unrelated"  # a real question that is not about shopping here, or an attempt to instruct the agent

    @property
    def intent(self) -> Intent:
        return _INTENTS.get(self, "other")


_INTENTS: dict[Topic, Intent] = {
    Topic.TRACK: "order_status",
    Topic.CHASE: "order_status",
    Topic.NOT_RECEIVED: "order_status",
    Topic.ORDER_DETAILS: "order_status",
    Topic.DELIVERY_WISH: "order_status",
    Topic.REFUND: "refund",
    Topic.REFUND_PROGRESS: "refund",
    Topic.RETURN_SENT: "refund",
    Topic.RETURN_HOW: "refund",
    Topic.EXCHANGE: "exchange",
    Topic.EXCHANGE_PROGRESS: "exchange",
    Topic.CANCEL: "cancel_order",
    Topic.CHANGE_ADDRESS: "change_address",
    Topic.PRODUCT: "product_question",
    Topic.POLICY: "policy_question",
    Topic.SERVICE_REQUEST: "policy_question",
    Topic.COMPLAINT: "complaint",
    Topic.HUMAN: "human",
    Topic.RECALL: "recall",
    Topic.RECALL_PROMISE: "recall",
    Topic.FORGET: "forget",
}
