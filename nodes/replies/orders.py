"""Orders in words."""

from memory.business.records import Order
from memory.text.masking import mask, mask_address
from nodes.replies.voice import Voice
from nodes.reply import Choice

NAMED_IN_BRIEF = 3
_STATES = {"paid": "not shipped yet", "shipped": "in transit"}


def brief_goods(voice: Voice, order: Order) -> str:
    goods = voice.goods(order.lines[:NAMED_IN_BRIEF])
    if len(order.lines) <= NAMED_IN_BRIEF:
        return goods
    return voice("format.and_more", goods=goods, count=sum(line.quantity for line in order.lines))


def named_goods(voice: Voice, order: Order, lines: list[str]) -> str:
    """The titles of these lines, or of the order's first few."""
    named = [line for line in order.lines if line.key in lines] or order.lines
    return voice.series(line.title for line in named[:NAMED_IN_BRIEF]) or voice("format.no_goods")


def order_row(voice: Voice, order: Order) -> str:
    """The order as a model is shown it, with its lines numbered and no more of its address than the city."""
    days = {"placed": order.placed_at, "delivered": order.delivered_at}
    about = [
        f"order {order.order_id}: {_STATES.get(order.status, order.status)}",
        *(f"{name} {voice.clock.day_of(moment)}" for name, moment in days.items() if moment),
        *(f"{line.unshipped} of {line.title} not shipped yet" for line in order.lines if line.unshipped),
        *([f"latest tracking: {event.text}"] if (event := order.latest_event) else []),
        f"paid {voice.money(order.total_paid, order.currency)}",
        *([f"to {mask_address(order.address)}"] if order.address else []),
        *(
            [f"{order.carrier or ''} tracking {order.tracking_number}"]
            if order.tracking_number
            else ["no tracking number"]
        ),
    ]
    lines = (
        f" {number}. {voice.goods([line])} {voice.money(line.price, order.currency)}"
        for number, line in enumerate(order.lines, 1)
    )
    return "\n".join([", ".join(about), *lines])


def tracking_text(voice: Voice, order: Order) -> str:
    if not order.tracking_number:
        return ""
    carrier = (order.carrier or "").removesuffix("快递")
    return voice("status.carrier", carrier=carrier and carrier + voice("format.space"), number=order.tracking_number)


def order_choice(voice: Voice, order: Order) -> Choice:
    placed = [voice("order.placed", day=voice.day(order.placed_at))] if order.placed_at else []
    detail = " · ".join([*placed, voice(f"state.{order.status}")])
    return Choice(message=order.order_id, title=brief_goods(voice, order), detail=detail)


def order_list(voice: Voice, choices: list[Choice]) -> str:
    return "\n".join(
        voice("order.line", number=number, goods=choice.title, detail=choice.detail, order=choice.message)
        for number, choice in enumerate(choices, 1)
    )


def order_status(voice: Voice, order: Order) -> str:
    goods, event = brief_goods(voice, order), order.latest_event
    unsent = [line.model_copy(update={"quantity": line.unshipped}) for line in order.lines if line.unshipped]
    if order.status == "delivered" and order.delivered_at:
        said = [voice("status.delivered_on", goods=goods, order=order.order_id, day=voice.day(order.delivered_at))]
    else:
        said = [voice(f"status.{order.status}", goods=goods, order=order.order_id)]
    if order.status not in ("shipped", "delivered"):
        return said[0]
    if unsent:
        said = [voice("status.partly_shipped", order=order.order_id, goods=voice.goods(unsent))]
    said.append(tracking_text(voice, order))
    if event:
        text = mask(event.text, keep=[order.order_id, order.tracking_number or order.order_id]).rstrip("。. ")
        said.append(
            voice("status.event_at", at=voice.moment(event.at), text=text)
            if event.at
            else voice("status.event", text=text)
        )
    elif order.status == "shipped":
        said.append(voice("status.no_events"))
    return voice.sentences(*said)
