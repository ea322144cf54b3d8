import json
import logging

from changke.logs import JsonFormatter


def test_a_log_line_has_its_fields_but_no_errors_words(caplog):
    phone = "13912345678"
    try:
        raise KeyError(phone)
    except KeyError as error:
        logging.getLogger("changke.http").error("unexpected error", exc_info=error, extra={"status": 500})
        logging.getLogger("some.library").warning("failed: %s", error)
    lines = [JsonFormatter().format(record) for record in caplog.records]
    ours, theirs = map(json.loads, lines)
    assert (ours["level"], ours["status"], ours["error"]) == ("error", 500, "KeyError")
    assert "test_logs.py" in ours["frames"][-1]
    assert theirs["logger"] == "some.library" and phone not in "".join(lines)
