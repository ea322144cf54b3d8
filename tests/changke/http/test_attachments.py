import asyncio
import io
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from memory.business.attachments import MOST_PER_CUSTOMER, attach, get_attachment, loose_photos
from memory.errors import Forbidden, InvalidInput, TooLarge
from memory.session.expiry import sweep
from memory.session.transcript import session_messages
from tests.support.photos import claiming_to_be, photo


def upload(client, content, user_id="c1"):
    return client.post(f"/users/{user_id}/attachments", content=content)


def test_a_photo_is_kept_small_upright_and_without_metadata(api):
    customer = api.as_customer("c1")
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Somephone", 0x8825: {1: "N", 2: (31.0, 14.0, 0.0)}})
    for kind in ("JPEG", "PNG", "WEBP", "HEIF"):
        size, upright = ((2400, 1200), (800, 1600)) if kind == "JPEG" else ((128, 64), (64, 128))
        sent = photo(kind, size, exif=exif.tobytes(), xmp=b"<x>Somephone</x>", comment="Somephone")
        assert b"Somephone" in sent
        got = customer.get(f"/attachments/{upload(customer, sent).json()['id']}")
        kept = Image.open(io.BytesIO(got.content))
        assert (got.headers["content-type"], kept.size) == ("image/jpeg", upright), kind
        assert b"Somephone" not in got.content and not kept.getexif()
        red, _, blue = kept.getpixel((kept.width - 5, 5))
        assert red > 200 > 50 > blue, f"the left half of the {kind} should now be on top"


@pytest.mark.parametrize(
    ("mode", "colour", "shown"),
    [("RGBA", (0, 0, 0, 0), 255), ("I;16", 32768, 128), ("P", (90, 90, 90), 90), ("1", 0, 0)],
)
def test_any_kind_of_png_keeps_its_look(shop, mode, colour, shown):
    file = io.BytesIO()
    Image.new(mode, (1700, 20), colour).save(file, "PNG")
    kept = shop.read(get_attachment, shop.agent.add_photo("c1", file))
    assert Image.open(io.BytesIO(kept.jpeg)).getpixel((9, 9)) == pytest.approx((shown,) * 3, abs=2)


def test_what_is_no_photo_or_too_large_is_refused(api):
    customer = api.as_customer("c1")
    for content, status, why in (
        (b"", 422, "not a JPEG"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", 422, "not a JPEG"),
        (photo("GIF"), 422, "not a JPEG"),
        (photo("JPEG", (900, 900))[:2000], 422, "cut short"),
        (photo("HEIF")[:-20], 422, "photo"),
        (claiming_to_be("PNG", 9000, 9000), 413, "65 megapixels"),
        (claiming_to_be("JPEG", 9000, 9000, progressive=True), 413, "65 megapixels"),
        (claiming_to_be("JPEG", 60000, 60000), 413, "250 megapixels"),
        (photo() + bytes(20 * 2**20), 413, "20 MB"),
    ):
        refusal = upload(customer, content)
        assert refusal.status_code == status and why in refusal.json()["error"]["message"], refusal.text
    with pytest.raises(TooLarge, match="20 MB"):
        api.shop.agent.add_photo("c1", photo() + bytes(20 * 2**20))
    assert api.read("/users/c1/export")["attachments"] == []
    # What a 200-megapixel phone takes.
    assert upload(customer, claiming_to_be("JPEG", 16320, 12240)).status_code == 200


def test_the_quota_holds_when_uploads_come_together(api):
    small = photo()
    for _ in range(MOST_PER_CUSTOMER - 2):
        api.shop.agent.add_photo("c1", small)
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: upload(api, small), range(6)))
    assert sorted(answer.status_code for answer in answers) == [200, 200, 413, 413, 413, 413]
    assert upload(api, small).json()["error"]["code"] == "quota_exceeded"
    assert upload(api, small, "c2").status_code == 200


def test_a_message_lists_its_photos_which_only_their_owner_can_send(api):
    owner, stranger = api.as_customer("c1"), api.as_customer("c2")
    mine = upload(owner, photo()).json()["id"]
    session_id = owner.chat("", attachments=[mine, mine])["session_id"]
    said = owner.read(f"/sessions/{session_id}/messages")
    assert [(line["role"], line["attachments"]) for line in said] == [("user", [mine]), ("assistant", [])]

    for photo_id in (mine, "unknown"):
        assert stranger.post("/chat", json={"message": "看", "attachments": [photo_id]}).status_code == 403
    assert stranger.read("/users/c2/sessions") == []
    assert owner.post("/chat", json={"message": "", "attachments": []}).status_code == 422
    assert owner.post("/chat", json={"attachments": list("abcdefghijk")}).status_code == 413
    with pytest.raises(InvalidInput, match="list of ids"):
        api.shop.agent.chat("c1", "", attachments=mine)


def test_image_blocks_become_attachments_and_stay_out_of_checkpoints(shop):
    data = b64encode(photo()).decode()
    blocks = [
        {"type": "image", "base64": data, "mime_type": "image/jpeg"},
        {"type": "image", "source_type": "base64", "data": data, "mime_type": "image/jpeg"},
        {"type": "image", "data": data, "mimeType": "image/jpeg"},
        {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{data}"}},
        {"type": "image_url", "image_url": f"data:image/jpeg;base64,{data}"},
        {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}},
    ]
    graph, config = shop.agent.graph, {"configurable": {"thread_id": "t"}}

    def message(*content, user_id="c1"):
        return {"user_id": user_id, "messages": [{"role": "user", "content": list(content)}]}

    graph.invoke(message({"type": "text", "text": "你好"}, *blocks), config)
    asyncio.run(graph.ainvoke(message(blocks[0]), config))
    graph.invoke(message({"type": "image", "url": "https://photos.invalid/1.jpg"}, "在吗"), config)
    sent = [(line.text, len(line.attachments)) for line in shop.read(session_messages, "t") if line.role == "user"]
    assert sent == [("你好", len(blocks)), ("", 1), ("在吗", 0)]
    assert data[:60] not in repr(list(graph.checkpointer.list(config)))

    with pytest.raises(Forbidden):
        graph.invoke(message(blocks[0], user_id="c2"), config)
    for bad in ({"type": "image", "base64": "abc", "mime_type": "image/png"}, blocks[0] | {"base64": "abcd"}):
        with pytest.raises(InvalidInput):
            graph.invoke(message(bad), config)


def test_photos_follow_their_matter_until_erasure(api):
    shop, customer = api.shop, api.shop.customer("c1")
    first, second = (shop.agent.add_photo("c1", photo()) for _ in range(2))
    foreign = shop.agent.add_photo("c2", photo())
    order_id = customer.has("PAN-1")
    customer.say("你好", attachments=[first])
    assert shop.read(loose_photos, customer.session_id) == [first]

    action_id = customer.say(f"{order_id} 不想要了，退货").pending_action["id"]
    with shop.database.transaction() as conn:
        attach(conn, [first, foreign], action_id=action_id)
    assert shop.read(loose_photos, customer.session_id) == []
    customer.say("确认")
    assert api.read("/cases")[0]["attachments"] == [first]
    with shop.database.transaction() as conn:
        attach(conn, [second, first], case_id=customer.cases[0].id)

    def listed():
        return [api.read(f"/users/c1/{matters}")[0]["attachments"] for matters in ("actions", "cases")]

    assert listed() == [[first, second]] * 2
    exported = {entry["id"]: b64decode(entry["base64"]) for entry in api.read("/users/c1/export")["attachments"]}
    assert exported == {photo_id: api.get(f"/attachments/{photo_id}").content for photo_id in (first, second)}

    api.call("DELETE", "/users/c1/memory")
    assert listed() == [[], []]
    assert [api.get(f"/attachments/{photo_id}").status_code for photo_id in (first, second, foreign)] == [404, 404, 200]


def test_a_photo_expires_with_its_transcript_unless_an_open_case_needs_it(api):
    shop, customer = api.shop, api.shop.customer("c1")
    photos = _, sent, evidence = [shop.agent.add_photo("c1", photo()) for _ in range(3)]
    customer.say("你好", attachments=[sent])
    customer.comes_back().say(f"{customer.has('PAN-1')} 不想要了，退货", "确认")
    with shop.database.transaction() as conn:
        attach(conn, [evidence], case_id=customer.cases[0].id)
    lifetimes = shop.agent.settings.lifetimes

    def kept_after(**span):
        shop.clock.advance(**span)
        sweep(shop.database, lifetimes, shop.clock())
        return [photo_id for photo_id in photos if shop.read(get_attachment, photo_id)]

    assert kept_after(hours=23) == photos
    assert kept_after(days=lifetimes.transcripts.days - 1) == [sent, evidence]
    assert kept_after(hours=3) == [evidence]
    api.call("POST", f"/cases/{customer.cases[0].id}/stage", {"stage": "withdrawn"})
    assert kept_after(days=1) == []
    assert customer.cases[0].attachments == []
