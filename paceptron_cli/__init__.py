"""The `paceptron` command. Each subcommand is a module that puts off its heavy imports until it runs."""

import argparse
import os
import sys
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

import paceptron
from paceptron.errors import InvalidInput, PaceptronError
from paceptron_cli import (
    certify,
    compare,
    evaluate,
    feedback,
    forget,
    import_,
    models,
    monitor,
    predict,
    predictions,
    serve,
    theory,
    train,
)
from paceptron_cli.arguments import add_models, as_flag

COMMANDS = (
    train,
    import_,
    serve,
    predict,
    evaluate,
    certify,
    models,
    monitor,
    feedback,
    predictions,
    forget,
    compare,
    theory,
)


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="paceptron", description="Classifiers whose answers come with a guarantee."
    )
    root.add_argument("--version", action="version", version=f"paceptron {paceptron.__version__}")
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        about = module.__doc__ or ""
        command = commands.add_parser(
            module.__name__.split(".")[-1].rstrip("_"),  # the module of `import` cannot have that name
            help=about.split("\n")[0],
            description=about,
            epilog="example:\n" + textwrap.indent(getattr(module, "EXAMPLE", ""), "  "),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        add_models(command)
        command.set_defaults(run=module.run)
    return root


def _fail(message: str, status: int = 1) -> int:
    print(f"paceptron: {message}", file=sys.stderr)
    return status


def _missing(module: str) -> str:
    """Why a module cannot be imported. Two of our packages have names that a user's own may have too."""
    package = module.partition(".")[0]
    if package in ("service", "training") and package in sys.modules:
        theirs = sys.modules[package].__spec__
        place = theirs and (theirs.origin or next(iter(theirs.submodule_search_locations or ()), None))
        return (
            f"{place} hides Paceptron's own {package} package. Run the `paceptron` command, not `python -m`, "
            "and keep that folder out of PYTHONPATH."
        )
    return f"This needs {module}, which is not installed. In a container, use the training image."


def main(
    arguments: Sequence[str] | None = None, run: Callable[[argparse.Namespace], int | None] | None = None
) -> int:
    """Run a command and return its exit status. A script can give its own `run` for that command's flags."""
    from_environment = os.environ.get("PACEPTRON_MODELS")
    args = parser().parse_args(arguments)
    args.models = getattr(args, "models", Path(from_environment) if from_environment else None)
    try:
        status: int = (run or args.run)(args) or 0
        sys.stdout.flush()
    except InvalidInput as error:
        message = error.worded(as_flag)
        return _fail("\n  ".join([message, *(str(f) for f in error.faults if str(f) not in message)]))
    except PaceptronError as error:
        return _fail(error.worded(as_flag))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return 141
    except OSError as error:
        return _fail(
            f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
        )
    except ModuleNotFoundError as error:
        return _fail(_missing(error.name or ""))
    except KeyboardInterrupt:
        return _fail("Interrupted.", 130)
    return status
