"""A change of status reaches people once."""

import pytest

from paceptron import SettingError
from paceptron.monitoring.cached_verdicts import Overview
from service.runtime import webhook
from service.settings import Settings
from tests.hook import receiving
from tests.monitoring.clouds import body_of, clouds, flipped
from tests.server import eventually


def changes(*servers):
    return [
        line["status"] for server in servers for line in server.log() if line["event"] == "status_changed"
    ]


def test_each_change_is_one_line_and_one_call_across_replicas_and_restarts(
    start_server, store, url, database, command, model
):
    with receiving(500, 307) as (hook, calls):

        def replica():
            return start_server("--models", store, PACEPTRON_DATABASE=url, PACEPTRON_WEBHOOK=hook)

        first, second, rows = replica(), replica(), flipped(clouds(3, 50))
        first.post("/feedback/clouds", json=body_of(rows)).raise_for_status()
        eventually(lambda: calls)
        first.stop(), second.stop()
        third = replica()
        eventually(lambda: len(calls) == 3)
        command("monitor", "clouds", "--reset")
        eventually(lambda: len(calls) == 4 and not Overview.read(database).has_alarms)

    assert changes(first, second, third) == ["broken", "no_alarm"]
    assert {path for path, _ in calls} == {"/hook/secret?token=hush"}
    assert [message["status"] for _, message in calls] == ["broken"] * 3 + ["no_alarm"]
    assert calls[0][1].keys() == {"model", "version", "status", "text"}
    assert calls[0][1]["text"].startswith(f"clouds {model.version} is now broken. Labels refute")
    output = "".join(
        server.stdout.read_text() + server.stderr.read_text() for server in (first, second, third)
    )
    assert "status 307" in output
    assert "secret" not in output


def test_a_reply_that_never_ends_meets_the_deadline():
    with receiving(None) as (hook, calls):
        assert webhook.post(hook, b"{}", seconds=0.3)
        assert webhook.post(hook, b"{}") is None
    assert len(calls) == 2


@pytest.mark.parametrize(
    "url", ["ftp://h/secret", "secret", "http://u:secret@h/", "http://h:secret/", "http://h/a secret"]
)
def test_a_bad_url_is_refused_and_not_quoted(url):
    with pytest.raises(SettingError, match="PACEPTRON_WEBHOOK must be an http") as refusal:
        Settings.from_environment({"PACEPTRON_WEBHOOK": url})
    assert "secret" not in str(refusal.value)
