"""Serve every model in the store over HTTP.

Further settings come from PACEPTRON_* variables, which docs/serving.md lists.
"""

import argparse
import os
from dataclasses import replace

from paceptron_cli.arguments import whole_number

EXAMPLE = "paceptron serve --port 8000"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", metavar="H", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument(
        "--port", type=whole_number(0, 65535), metavar="P", help="default: 8000; 0 takes a free one"
    )
    parser.add_argument(
        "--workers", type=whole_number(1, 1024), metavar="N", help="default: the CPUs it may use"
    )


def run(args: argparse.Namespace) -> None:
    from paceptron.monitoring import location
    from service.server import serve
    from service.settings import Settings

    flags = {name: getattr(args, name) for name in ("host", "port", "workers", "models")}
    given = {name: value for name, value in flags.items() if value not in (None, "")}
    settings = replace(Settings.from_environment(os.environ), **given)
    if settings.database is None:
        settings = replace(settings, database=location.default_for_serving())
    serve(settings)
