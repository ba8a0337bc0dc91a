"""The models that one worker serves, kept in step with the store."""

import threading
import time
from contextlib import suppress
from functools import lru_cache
from weakref import WeakSet

import orjson

from paceptron.errors import InvalidInput, NotLoadable, StoreError, UnknownModel, quoted
from paceptron.model import Model
from paceptron.scorers.graph import Graph
from paceptron.store import Store, artifact
from paceptron.store.catalogue import runnable
from service.runtime import admission
from service.telemetry import log
from service.telemetry.metrics import Metrics

REFRESH_SECONDS = 1.0
OLD_VERSIONS_HELD = 4
MAX_REASON = 600  # characters, so that a log line fits in one write to a pipe


def _unopenable(model: Model) -> StoreError:
    """The error for a graph that cannot be opened. ONNX Runtime's own message may quote rows, so it is left out."""
    return StoreError(
        f"The graph of {model.name} {model.version} cannot be opened: ONNX Runtime is missing, or cannot run it. "
        f"Install the release that made it, or go back with `paceptron models use {model.name} VERSION`."
    )


class Registry:
    """The loaded models. A request takes one immutable `Model`, so its reply is wholly from one version.

    A request whose model is not `at_hand` is kept off the event loop, so the store is not read there.
    """

    def __init__(self, store: Store, metrics: Metrics) -> None:
        self._store, self._metrics = store, metrics
        self._troubles: dict[str, dict[str, str]] = {}
        self._not_loadable: dict[str, tuple[str, str]] = {}  # by name: the version, and why
        self._models: dict[str, Model] = {}
        for name in sorted(store.homes()):
            try:
                self._models[name] = store.load(name)
            except NotLoadable as error:  # the other models are served as usual
                self._refuse(name, store.live_version(name), error)
        self.in_python = self._python_models()
        if not store.homes():
            raise StoreError(f"There are no models in {store.folder}. Make them with `paceptron train`.")
        for model in self._models.values():
            if isinstance(model.scorer, Graph) and not model.scorer.can_open():
                raise _unopenable(model)
            metrics.loaded(model)
        self._read = lru_cache(OLD_VERSIONS_HELD)(lambda folder: runnable(artifact.read(folder)))
        self._asked_for: dict[tuple[str, str], Model] = {}  # other versions, since the last look at the store
        self._warm: WeakSet[Model] = WeakSet()
        self._folder_seen = store.folder.is_dir()
        self._refreshing = threading.Lock()
        self._watched = False
        self._due = time.monotonic() + REFRESH_SECONDS

    @property
    def store(self) -> Store:
        return self._store

    def names(self) -> list[str]:
        """The models that were live at the last look."""
        return list(self._models)

    @property
    def is_stale(self) -> bool:
        """Whether the next request has to look at the store."""
        return not self._watched and time.monotonic() >= self._due

    def at_hand(self, name: str, version: str | None = None) -> Model | None:
        """What `get` would give, if it need not read the store or warm a scorer up for that."""
        model = self._models.get(name)
        if model is not None and version is not None and version != model.version:
            model = self._asked_for.get((name, version))
        return model if model is not None and model in self._warm and not self.is_stale else None

    def live(self) -> dict[str, Model]:
        """The live models.

        In a worker of `paceptron serve`, the first request that finds them stale starts a thread that keeps
        them fresh. Elsewhere requests do that themselves, so an app leaves no thread behind.
        """
        if self.is_stale:
            with self._refreshing:
                if self.is_stale:
                    self._refresh()
                    self._due = time.monotonic() + REFRESH_SECONDS
                    if admission.is_served():
                        self._watched = True
                        threading.Thread(target=self._watch, daemon=True).start()
        return self._models

    def get(self, name: str, version: str | None = None) -> Model:
        models = self.live()
        if name not in models:
            if refused := self._not_loadable.get(name):
                raise NotLoadable(refused[1])
            raise UnknownModel(f"There is no model {quoted(name)}. The models are: {', '.join(models)}.")
        model = models[name]
        if version is not None and version != model.version:
            model = self._asked_for.get((name, version)) or self._other_version(name, version)
        if model not in self._warm:
            self._warm_up(model)
        return model

    def _other_version(self, name: str, version: str) -> Model:
        model = self._read(self._store.locate(name, version))
        if len(self._asked_for) >= OLD_VERSIONS_HELD:
            self._asked_for.clear()
        self._asked_for[name, version] = model
        return model

    def _warm_up(self, model: Model) -> None:
        """Run a model once, since the first time is slow for a graph, which loads ONNX Runtime and starts a session."""
        if isinstance(model.scorer, Graph):
            try:
                model.scorer.open()
            except Exception:
                raise _unopenable(model) from None
        with suppress(InvalidInput):
            model.predict(model.report.example["features"])
        self._warm.add(model)

    def _watch(self) -> None:
        while True:
            time.sleep(REFRESH_SECONDS)
            self._refresh()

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
        self._asked_for.clear()
        self._models = {name: model for name in names if (model := self._newest(name))}
        self._not_loadable = {name: why for name, why in self._not_loadable.items() if name in names}
        self.in_python = self._python_models()

    def _python_models(self) -> set[str]:
        return {name for name, model in self._models.items() if model.runtime == "python"}

    def _report(self, subject: str, event: str, fields: dict[str, str]) -> bool:
        """Log a trouble unless it is the one last logged of its subject. Return whether it is new."""
        new = self._troubles.get(subject) != fields
        if new:
            self._troubles[subject] = fields
            log.write(event, fields)
        return new

    def _newest(self, name: str) -> Model | None:
        """The version that the store calls live or, if that is damaged, the one that was serving."""
        serving, version = self._models.get(name), ""
        try:
            version = self._store.live_version(name)
            if self._not_loadable.get(name, [None])[0] == version:
                return serving  # Finding that out may take a process and some seconds, so it is done once.
            self._not_loadable.pop(name, None)
            if serving is None or serving.version != version:
                newest = self._store.load(name, version)
                orjson.dumps(newest.info)  # or it would spoil the description of all the models
                self._warm_up(newest)
                serving = newest
                self._metrics.loaded(serving)
                log.write("model_loaded", {"model": name, "version": version})
            self._troubles.pop(name, None)
        except Exception as error:  # whatever is wrong with one model, the others go on
            self._refuse(name, version, error)
        return serving

    def _refuse(self, name: str, version: str, error: Exception) -> None:
        if isinstance(error, NotLoadable):
            self._not_loadable[name] = version, str(error)
        if self._report(name, "model_refused", {"model": name, "reason": str(error)[:MAX_REASON]}):
            self._metrics.refused(name)
