"""Changes of a version's status, each announced once however many workers see it, and the webhook's queue of them."""

import html
import secrets
import time
from dataclasses import dataclass

import orjson

from paceptron.monitoring.cached_verdicts import Key, Overview
from paceptron.monitoring.database import Database
from paceptron.monitoring.status import Status

USUAL = "no_alarm"  # the status of a version of which nothing has been announced
HOLD_SECONDS = 30  # for which one worker has an alarm to itself. If it is killed, another then takes over
LONGEST_PAUSE_SECONDS, GIVE_UP_SECONDS = 300, 86_400


def is_news(overview: Overview, key: Key) -> bool:
    return overview.status(key) != overview.announced.get(key, USUAL)


def announce(database: Database, status: Status, for_webhook: bool) -> bool:
    """Note the status as announced, and return True, unless it was so already or has changed again."""
    key = status.model, status.version
    with database.writing() as sql:
        sql.run(  # this write also locks the row, so that other workers wait
            "INSERT INTO paceptron_statuses VALUES (?, ?, ?) "
            "ON CONFLICT (model, version) DO UPDATE SET model = excluded.model",
            *key,
            USUAL,
        )
        overview = Overview.of(sql)
        if not is_news(overview, key) or overview.status(key) != status.status:
            return False
        sql.run(
            "UPDATE paceptron_statuses SET status = ? WHERE model = ? AND version = ?", status.status, *key
        )
        if for_webhook:
            # Slack takes angle brackets for links and mentions, and a class or a feature may have them in its name.
            text = html.escape(
                f"{status.model} {status.version} is now {status.status}. {status.summary}", quote=False
            )
            message = {
                "model": status.model,
                "version": status.version,
                "status": status.status,
                "text": text,
            }
            sql.run(
                "INSERT INTO paceptron_alarms (model, raised_at, message, due) VALUES (?, ?, ?, 0)",
                status.model,
                time.time(),
                orjson.dumps(message),
            )
    return True


@dataclass(frozen=True)
class Alarm:
    model: str
    raised_at: float
    message: bytes
    tries: int

    @property
    def is_too_old(self) -> bool:
        return time.time() - self.raised_at > GIVE_UP_SECONDS


def claim(database: Database) -> Alarm | None:
    """An alarm that is due, for this worker alone to send. Each model's go in the order in which they were raised."""
    with database.reading() as sql:
        queue = sql.run("SELECT model, raised_at, due FROM paceptron_alarms ORDER BY raised_at DESC")
    oldest = {model: (raised_at, due) for model, raised_at, due in queue}
    for model, (raised_at, due) in oldest.items():
        if due <= time.time():
            with database.writing() as sql:
                sql.run(
                    "UPDATE paceptron_alarms SET due = ?, holder = ?, tries = tries + 1 "
                    "WHERE model = ? AND raised_at = ? AND due = ?",
                    time.time() + HOLD_SECONDS,
                    holder := secrets.token_hex(8),
                    model,
                    raised_at,
                    due,
                )
                held = sql.run(
                    "SELECT model, raised_at, message, tries FROM paceptron_alarms WHERE holder = ?", holder
                )
            if held:
                return Alarm(*held[0])
    return None


def release(database: Database, alarm: Alarm, is_done: bool) -> None:
    """Take a claimed alarm off the queue, or leave it to be tried again after a pause that doubles each time."""
    key, pause = (alarm.model, alarm.raised_at), min(2 ** (alarm.tries - 1), LONGEST_PAUSE_SECONDS)
    with database.writing(freeing=True) as sql:
        if is_done:
            sql.run("DELETE FROM paceptron_alarms WHERE model = ? AND raised_at = ?", *key)
        else:
            sql.run(
                "UPDATE paceptron_alarms SET due = ? WHERE model = ? AND raised_at = ?",
                time.time() + pause,
                *key,
            )
