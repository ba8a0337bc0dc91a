"""Flask, routing by the path and the method alone."""

from functools import lru_cache
from typing import Any

from flask import Flask, Request
from werkzeug.routing import MapAdapter

ROUTES_REMEMBERED = 512


class _Adapter(MapAdapter):
    """One path and method. Matching them costs as much as scoring a row does, so the match is kept."""

    _match: Any = None

    def match(self, *arguments: Any, **options: Any) -> Any:
        if arguments or options != {"return_rule": True}:  # not Flask's call for a request
            return super().match(*arguments, **options)
        self._match = self._match or super().match(return_rule=True)
        rule, values = self._match
        return rule, dict(values)


class PathRouted(Flask):
    """werkzeug would also parse the Host header, slowly, and refuse an odd one such as `two..dots`."""

    def __init__(self, import_name: str) -> None:
        super().__init__(import_name, static_folder=None)
        self.url_map.merge_slashes = False  # which would answer a POST with a redirect
        self._adapter = lru_cache(ROUTES_REMEMBERED)(self._new_adapter)

    def _new_adapter(self, root: str, scheme: str, path: str, method: str) -> MapAdapter:
        return _Adapter(self.url_map, "", root, "", scheme, path, method)

    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        if request is None:
            return super().create_url_adapter(request)
        return self._adapter(request.root_path, request.scheme, request.path, request.method)
