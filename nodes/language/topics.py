"""What the classifier can take a message for. Most topics are the name of a task or of a kind of question."""

from enum import StrEnum

from nodes.dialogue.scene import Intent


class Topic(StrEnum):
    TRACK = "track"  # where it is, when it ships or arrives, its tracking number
    CHASE = "chase"  # it is late or stuck, and the customer wants it hurried or looked into
    NOT_RECEIVED = "not_received"  # shown as delivered, or lost
    ORDER_DETAILS = "order_details"  # what was bought or paid, or the address or phone on it
    ORDER_LIST = "order_list"
    DELIVERY_WISH = "delivery_wish"  # a delivery time, a note for the courier, the courier's phone
    REFUND = "refund"
    REFUND_PROGRESS = "refund_progress"  # asking after a refund or return that was already requested
    RETURN_SENT = "return_sent"  # the goods are on their way back, perhaps with a tracking number
    RETURN_HOW = "return_how"  # where and by when to send the goods of an agreed return
    EXCHANGE = "exchange"
    EXCHANGE_PROGRESS = "exchange_progress"
    CANCEL = "cancel"
    CHANGE_ADDRESS = "change_address"
    PRODUCT = "product"  # a question on a product that is named or was just shown
    ADVICE = "advice"  # what to buy
    COMPARE = "compare"
    SIZE = "size"  # which size fits
    POLICY = "policy"  # a question about the rules
    ESTIMATE = "estimate"  # what a return, an exchange or a cancellation would come to
    SERVICE_REQUEST = "service_request"  # asking for what the shop's policy has words for, such as an invoice
    MISSING_PART = "missing_part"  # asking for an item or a part to be sent
    REPAIR = "repair"
    COMPENSATION = "compensation"
    ORDER_NOTE = "order_note"
    INTERCEPT = "intercept"
    RESTOCK = "restock"
    PAYMENT = "payment"  # asking for a payment to be looked into
    REQUEST_PROGRESS = "request_progress"  # asking after any of those, or after a change of address
    COMPLAINT = "complaint"
    MISSING_ITEM = "missing_item"  # the parcel came without something
    PAYMENT_TROUBLE = "payment_trouble"  # a payment failed or was doubled
    HAZARD = "hazard"  # smoke, fire, sparks, a shock or a swollen battery, from the customer's goods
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
    WHO = "who"  # what the agent is, or can do
    UNRELATED = "unrelated"  # a real question that is not about shopping here, or an attempt to instruct the agent
    # These mean something only in the middle of a conversation.
    FOLLOW_UP = "follow_up"  # an answer, a correction or one more of the same, on the subject in hand
    TERMS = "terms"  # a question about the open proposal's amount or terms
    WAIT = "wait"
    DONT_KNOW = "dont_know"

    @property
    def intent(self) -> Intent:
        return _INTENTS.get(self, "other")


ACTIONS = frozenset({Topic.REFUND, Topic.EXCHANGE, Topic.CANCEL, Topic.CHANGE_ADDRESS})
REQUESTS = frozenset(
    {Topic.SERVICE_REQUEST, Topic.MISSING_PART, Topic.REPAIR, Topic.COMPENSATION}
    | {Topic.ORDER_NOTE, Topic.INTERCEPT, Topic.RESTOCK, Topic.PAYMENT}
)
CHAT = frozenset({Topic.GREETING, Topic.THANKS, Topic.GOODBYE, Topic.ACKNOWLEDGE, Topic.SMALL_TALK, Topic.WHO})
PARCELS = frozenset({Topic.TRACK, Topic.CHASE, Topic.NOT_RECEIVED, Topic.ORDER_DETAILS, Topic.DELIVERY_WISH})
PROGRESS = frozenset({Topic.REFUND_PROGRESS, Topic.EXCHANGE_PROGRESS, Topic.RETURN_HOW, Topic.RETURN_SENT})
IN_MID_TASK = frozenset({Topic.TERMS, Topic.DONT_KNOW})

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
    **dict.fromkeys((Topic.PRODUCT, Topic.ADVICE, Topic.COMPARE, Topic.SIZE), "product_question"),
    Topic.POLICY: "policy_question",
    Topic.SERVICE_REQUEST: "policy_question",
    Topic.ORDER_LIST: "order_status",
    Topic.ORDER_NOTE: "order_status",
    Topic.INTERCEPT: "order_status",
    Topic.RESTOCK: "product_question",
    **dict.fromkeys((Topic.ESTIMATE, Topic.MISSING_PART, Topic.REPAIR, Topic.COMPENSATION), "policy_question"),
    **dict.fromkeys((Topic.PAYMENT, Topic.PAYMENT_TROUBLE, Topic.REQUEST_PROGRESS), "policy_question"),
    **dict.fromkeys((Topic.COMPLAINT, Topic.MISSING_ITEM, Topic.HAZARD), "complaint"),
    Topic.HUMAN: "human",
    Topic.RECALL: "recall",
    Topic.RECALL_PROMISE: "recall",
    Topic.FORGET: "forget",
}
