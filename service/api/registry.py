"""The models that one worker serves, kept in step with the store."""

import threading
import time
from functools import lru_cache

from paceptron.errors import PaceptronError, StoreError, UnknownModel, quoted
from paceptron.model import Model
from paceptron.store import Store, artifact
from service.telemetry import log
from service.telemetry.metrics import Metrics

REFRESH_SECONDS = 1.0
OLD_VERSIONS_HELD = 4


class Registry:
    """A request takes one immutable `Model` from here, so its reply is wholly from one version."""

    def __init__(self, store: Store, metrics: Metrics) -> None:
        self._store, self._metrics = store, metrics
        self._models = {name: store.load(name) for name in sorted(store.homes())}
        if not self._models:
            raise StoreError(f"There are no models in {store.folder}. Make them with `paceptron train`.")
        for model in self._models.values():
            metrics.loaded(model)
        self._read = lru_cache(OLD_VERSIONS_HELD)(artifact.read)
        self._folder_seen = store.folder.is_dir()
        self._troubles: dict[str, dict[str, str]] = {}
        self._refreshing = threading.Lock()
        self._due = time.monotonic() + REFRESH_SECONDS

    def live(self) -> dict[str, Model]:
        """The live models. Looking at the store on demand needs no thread, and so survives a fork."""
        if time.monotonic() >= self._due:
            with self._refreshing:
                if time.monotonic() >= self._due:
                    self._refresh()
                    self._due = time.monotonic() + REFRESH_SECONDS
        return self._models

    def get(self, name: str, version: str | None = None) -> Model:
        models = self.live()
        if name not in models:
            raise UnknownModel(f"There is no model {quoted(name)}. The models are: {', '.join(models)}.")
        if version is None or version == models[name].version:
            return models[name]
        return self._read(self._store.locate(name, version))

    def _refresh(self) -> None:
        try:
            self._folder_seen = self._folder_seen or self._store.folder.is_dir()
            if self._folder_seen:
                self._store.folder.stat()  # A lost volume must not pass for an empty store.
            names = sorted(self._store.homes())
        except OSError as error:
            self._report("", "store_unreadable", {"reason": str(error)})
            return
        self._troubles.pop("", None)
        self._models = {name: model for name in names if (model := self._newest(name))}

    def _report(self, subject: str, event: str, fields: dict[str, str]) -> bool:
        """Log a trouble unless it is the one last logged of its subject. Return whether it is new."""
        new = self._troubles.get(subject) != fields
        if new:
            self._troubles[subject] = fields
            log.write(event, fields)
        return new

    def _newest(self, name: str) -> Model | None:
        """The version that the store calls live or, if that is damaged, the one that was serving."""
        serving = self._models.get(name)
        try:
            version = self._store.live_version(name)
            if serving is None or serving.version != version:
                serving = self._store.load(name, version)
                self._metrics.loaded(serving)
                log.write("model_loaded", {"model": name, "version": version})
            self._troubles.pop(name, None)
        except (PaceptronError, OSError) as error:
            if self._report(name, "model_refused", {"model": name, "reason": str(error)}):
                self._metrics.refused(name)
        return serving
