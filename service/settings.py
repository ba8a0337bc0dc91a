"""The service's settings. Each comes from the environment as PACEPTRON_ and its name in capitals."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from marshmallow import Schema, ValidationError, fields, validate

from paceptron.errors import SettingError, quoted
from paceptron.limits import Limits
from paceptron.monitoring import location

PREFIX = "PACEPTRON_"
ORIGIN = re.compile(r"\*|https?://[^/\s?#*@]+")
SECRETS = ("API_KEYS", "FEEDBACK_KEYS", "WEBHOOK")  # whose values no message may quote
DAYS = "must be a number of days from 0 to 36500"


@dataclass(frozen=True)
class Settings:
    models: Path | None = None  # the store; None is ./models, if there is one
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int | None = None  # None is one for each CPU that the process may use
    max_bytes: int = Limits.max_bytes
    max_rows: int = Limits.max_rows
    max_pixels: int = Limits.max_pixels
    api_keys: tuple[str, ...] = field(default=(), repr=False)  # none leaves the service open
    cors_origins: tuple[str, ...] = ()  # the web origins whose pages may call the service
    body_timeout: int = 30  # seconds for a request's head to arrive, and as many again for its body
    keepalive: int = 75  # seconds that an idle connection stays open; longer than a proxy's 60
    graceful_timeout: int = 8  # seconds for requests in flight after SIGTERM; shorter than Docker's 10
    # sqlite:///PATH or a postgresql:// URL. None or "off" turns monitoring off.
    database: str | None = field(default=None, repr=False)
    feedback_keys: tuple[str, ...] = field(default=(), repr=False)  # none lets `api_keys` send feedback
    max_cases: int = 1_000_000  # labelled cases kept for each model
    max_waiting: int = 128  # requests that may wait for each of a worker's threads
    max_waiting_bytes: int = 128 * 2**20  # of bodies that a worker holds
    max_unread_bytes: int = 256 * 2**20  # of replies that a worker holds
    record_days: float = 0  # for which an answered row with an id is kept; 0 keeps none
    max_records: int = 10_000_000  # such rows, of all models together
    webhook: str | None = field(default=None, repr=False)  # a URL that is told of each change of status

    @property
    def limits(self) -> Limits:
        return Limits(self.max_bytes, self.max_rows, self.max_pixels)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "Settings":
        """An empty variable counts as unset. One that is misspelt or cannot be read is an error."""
        given = {
            name: value
            for name, value in environment.items()
            if name.startswith(PREFIX) and not name.startswith(f"{PREFIX}TEST_") and value
        }
        schema = _Environment()
        known = [str(setting.data_key) for setting in schema.fields.values()]
        for name in given.keys() - known:
            raise SettingError(f"{name} is not a setting. Unset it, or use one of: {', '.join(known)}.")
        try:
            values = schema.load(given)
        except ValidationError as error:
            name, (cause, *_) = next(iter(error.messages_dict.items()))
            came = "" if name.removeprefix(PREFIX).startswith(SECRETS) else f" is {quoted(given[name])}, but"
            raise SettingError(f"{name}{came} {cause}. Correct it or unset it.") from None
        for keys in "api_keys", "feedback_keys":
            values[keys] = values.get(keys, ()) + values.pop(f"{keys}_file", ())
        values.pop("allow_python", None)  # The library reads it, wherever a model is loaded.
        return cls(**values)


def _whole(least: int, most: int = 2**40) -> fields.Integer:
    message = f"must be a whole number from {least} to {most}"
    return fields.Integer(
        validate=validate.Range(least, most, error=message), error_messages={"invalid": message}
    )


def _keys(text: str) -> tuple[str, ...]:
    keys = tuple(key.strip() for key in re.split(r"[,\n]", text) if key.strip())
    if not keys or not all(re.fullmatch(r"[!-~]+", key) for key in keys):
        raise ValidationError("must hold one or more keys, of ASCII letters, digits and punctuation")
    return keys


def _key_file(path: str) -> tuple[str, ...]:
    try:
        return _keys(Path(path).read_text("utf-8-sig", errors="replace"))
    except OSError as error:
        raise ValidationError(f"names {path}, which cannot be read: {error.strerror}") from None


def _origins(text: str) -> tuple[str, ...]:
    origins = tuple(origin.strip().lower().removesuffix("/") for origin in text.split(","))
    if not all(map(ORIGIN.fullmatch, origins)):
        raise ValidationError("must be origins such as https://app.example.com, with commas between")
    return origins


def _webhook(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_plain = re.fullmatch(r"[!-~]+", url) and parts.username is None and parts.port != 0
        if is_plain and parts.scheme in ("http", "https") and parts.hostname:
            return url
    raise ValidationError("must be an http:// or https:// URL, with no spaces and no user or password")


class _Environment(Schema):
    models = fields.Function(deserialize=lambda path: Path(path))
    host = fields.String()
    port = _whole(0, 65535)
    workers = _whole(1, 1024)
    max_bytes = _whole(1)
    max_rows = _whole(1)
    max_pixels = _whole(1)
    api_keys = fields.Function(deserialize=_keys)
    api_keys_file = fields.Function(deserialize=_key_file)
    cors_origins = fields.Function(deserialize=_origins)
    body_timeout = _whole(1, 86400)
    keepalive = _whole(1, 86400)
    graceful_timeout = _whole(1, 86400)
    database = fields.Function(deserialize=location.checked)
    feedback_keys = fields.Function(deserialize=_keys)
    feedback_keys_file = fields.Function(deserialize=_key_file)
    max_cases = _whole(1)
    max_waiting = _whole(1)
    max_waiting_bytes = _whole(1)
    max_unread_bytes = _whole(1)
    record_days = fields.Float(
        validate=validate.Range(0, 36_500, error=DAYS),
        error_messages=dict.fromkeys(["invalid", "special"], DAYS),
    )
    max_records = _whole(1)
    webhook = fields.Function(deserialize=_webhook)
    allow_python = fields.String(validate=validate.Regexp("(?i)(true|false)$", error="must be true or false"))

    def on_bind_field(self, field_name: str, field_obj: fields.Field[Any]) -> None:
        field_obj.data_key = PREFIX + field_name.upper()
