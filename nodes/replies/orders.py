"""Orders in words."""

from memory.business.records import Order
from memory.text.masking import mask
from nodes.replies.voice import Voice
from nodes.reply import Choice

NAMED_IN_BRIEF = 3


def brief_goods(voice: Voice, order: Order) -> str:
    goods = voice.goods(order.lines[:NAMED_IN_BRIEF])
    if len(order.lines) <= NAMED_IN_BRIEF:
        return goods
    return voice("format.and_more", goods=goods, count=sum(line.quantity for line in order.lines))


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
    if order.status == "delivered" and order.delivered_at:
        said = [voice("status.delivered_on", goods=goods, order=order.order_id, day=voice.day(order.delivered_at))]
    else:
        said = [voice(f"status.{order.status}", goods=goods, order=order.order_id)]
    if order.status not in ("shipped", "delivered"):
        return said[0]
    if order.tracking_number:
        carrier = (order.carrier or "").removesuffix("快递")
        said.append(
            voice("status.carrier", carrier=carrier and carrier + voice("format.space"), number=order.tracking_number)
        )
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
