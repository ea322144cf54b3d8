"""Proposals and refusals in words."""

from memory.business.actions import Action, ActionItem, Request
from memory.business.assessment import Ledger, Refusal
from memory.business.records import Order, Product
from memory.text.masking import redact
from nodes.dialogue.scene import Scene
from nodes.replies.orders import brief_goods
from nodes.replies.voice import Voice

MOST_VARIANTS = 12


def proposal_text(voice: Voice, action: Action, order: Order) -> str:
    amount = voice.money(abs(action.amount), action.currency)
    match action.kind:
        case "refund":
            reason = redact(action.reason or "", keep=[order.order_id]).rstrip("。.")
            goods = voice.goods(action.items)
            what = voice("proposal.refund", order=order.order_id, goods=goods, amount=amount, reason=reason)
            discounted = voice("proposal.discounted") if _is_discounted(action, order) else ""
            what = voice.sentences(what, discounted, _return_terms(voice, action))
        case "exchange" | "change_items":
            what = voice.sentences(
                voice(f"proposal.{action.kind}", order=order.order_id, swaps=swaps_text(voice, action)),
                voice(_difference(action), amount=amount),
                _return_terms(voice, action) if action.kind == "exchange" else "",
            )
        case "cancel_order":
            key = "proposal.cancel_unpaid" if order.status == "unpaid" else "proposal.cancel_order"
            what = voice(key, order=order.order_id, goods=voice.goods(order.lines), amount=amount)
        case "change_address":
            goods = brief_goods(voice, order)
            what = voice("proposal.change_address", order=order.order_id, goods=goods, address=action.address)
            what = voice.sentences(
                what,
                voice("proposal.recipient", recipient=action.recipient) if action.recipient else "",
                voice("proposal.phone", phone=action.phone) if action.phone else "",
            )
    return voice.sentences(what, _approval(voice, action))


def estimate_text(voice: Voice, action: Action) -> str:
    """What an action would come to, for a customer who has not decided on it."""
    amount, goods = voice.money(abs(action.amount), action.currency), voice.goods(action.items)
    if action.kind in ("exchange", "change_items"):
        supposed = voice("estimate.exchange", swaps=swaps_text(voice, action))
        return voice.sentences(supposed, voice(_difference(action), amount=amount), voice("estimate.just_say"))
    if action.kind == "change_address":
        return voice("estimate.later")
    supposed = voice(f"estimate.{action.kind}", order=action.order_id, goods=goods, amount=amount)
    return voice.sentences(supposed, _approval(voice, action), voice("estimate.just_say"))


def kind_name(voice: Voice, kind: str) -> str:
    return voice(key) if voice.knows(key := f"kind.{kind}") else kind


def task_name(voice: Voice, scene: Scene, topic: str) -> str:
    if request := scene.policy.requests.get(topic):
        return request.name_in(voice.language)
    return kind_name(voice, "cancel_order" if topic == "cancel" else topic)


def refusal_text(voice: Voice, refusal: Refusal, kind: str, ledger: Ledger) -> str:
    order, item = ledger.order, refusal.item
    rules = ledger.rules(item.line) if item and item.line in ledger.lines else None
    days = rules.refund_days if rules else ledger.policy.refund.days
    # It is the variant that they asked for which is sold out.
    options = item and (item.new_options if refusal.cause == "out_of_stock" else item.options)
    said = voice(
        f"refusal.{refusal.cause}",
        order=order.order_id,
        kind=voice(f"kind.{kind}"),
        goods=voice.name(item.title, options or {}) if item else brief_goods(voice, order),
        age=ledger.days_since_delivery,
        limit=refusal.limit,
        days=days,
    )
    age, way_out = ledger.days_since_delivery or 0, ""
    if refusal.cause in ("window", "not_returnable") and rules:
        way_out = voice("refusal.unless_faulty", days=max(rules.faulty_days, days))
    elif refusal.cause == "in_transit" and not order.tracking:
        way_out = voice("refusal.unless_arrived")
    elif refusal.cause in ("shipped", "delivered") and kind == "cancel_order" and age <= days:
        way_out = voice("refusal.return_instead", days=days)
    elif refusal.cause in ("no_variant", "out_of_stock") and item:
        wanted, variants = (options or {}).items(), ledger.variants.get(item.line, [])
        alike = sorted(variants, key=lambda variant: -len(variant.options.items() & wanted))
        others = variants_in_stock(voice, alike if len(variants) > MOST_VARIANTS else variants)
        way_out = voice("refusal.in_stock", variants=others) if others else ""
    return voice.sentences(said, way_out)


def variants_in_stock(voice: Voice, variants: list[Product]) -> str:
    names = [voice.variant(variant.options) or variant.title for variant in variants if variant.stock != 0]
    return voice.series(names[:MOST_VARIANTS])


def priced_variants(voice: Voice, variants: list[Product]) -> str:
    """The variants by name, each with its price unless they all cost the same."""
    if len({variant.price for variant in variants}) == 1:
        return variants_in_stock(voice, variants)
    return voice("format.separator").join(
        voice.variant(one.options)
        if one.price is None
        else voice(
            "format.with_options", title=voice.variant(one.options), options=voice.money(one.price, one.currency)
        )
        for one in variants[:MOST_VARIANTS]
    )


def swaps_text(voice: Voice, action: Request) -> str:
    return voice("format.separator").join(_swap(voice, item) for item in action.items)


def _swap(voice: Voice, item: ActionItem) -> str:
    if item.new_sku == item.sku or item.new_options == item.options:
        return voice("proposal.replace", goods=voice.goods([item]))
    return voice(
        "proposal.swap", goods=voice.goods([item]), variant=voice.variant(item.new_options or {}) or item.new_sku
    )


def _return_terms(voice: Voice, action: Action) -> str:
    return voice("proposal.send_back" if action.needs_return else "action.no_return")


def _approval(voice: Voice, action: Action) -> str:
    if action.approval in ("unsettled", "unclear_history"):
        return voice("proposal.amount_to_be_checked")
    return voice("proposal.needs_approval") if action.approval else ""


def _is_discounted(action: Action, order: Order) -> bool:
    prices = {line.key: line.price for line in order.lines}
    return 0 < action.amount < sum(prices.get(item.line, 0) * item.quantity for item in action.items)


def _difference(action: Action) -> str:
    if action.approval == "unknown_price":
        return "proposal.difference_unknown"
    if action.amount == 0:
        return "proposal.no_difference"
    return "proposal.difference_back" if action.amount > 0 else "proposal.difference_due"
