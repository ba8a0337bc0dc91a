"""List the stored versions, roll back to one, delete old ones, or remove a model."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from paceptron.errors import StoreError
from paceptron_cli.arguments import add_models, whole_number
from paceptron_cli.columns import aligned

if TYPE_CHECKING:
    from paceptron.store import Store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    actions.add_parser("list", help="show every version; * marks the live one")
    use = actions.add_parser("use", help="make a stored version live")
    use.add_argument("name", metavar="NAME")
    use.add_argument("version", metavar="VERSION")
    prune = actions.add_parser("prune", help="delete the versions that are not live")
    prune.add_argument(
        "--keep", type=whole_number(0), default=0, metavar="N", help="spare the N newest of them"
    )
    remove = actions.add_parser("remove", help="delete a model from the store, with all its versions")
    remove.add_argument("name", metavar="NAME")
    for action in actions.choices.values():
        add_models(action)


def _versions(store: "Store", name: str) -> Iterator[tuple[str, ...]]:
    from paceptron.store import artifact

    try:
        live = store.live_version(name)
    except StoreError:
        live = None
    for version, folder in store.versions(name).items():
        try:
            info = artifact.read(folder, with_estimator=True).info
            about = info["trained_at"], info["algorithm"], f"{info['test_score']:.4f}"
        except StoreError:
            about = "damaged or too new", "", ""
        place = "store" if folder.resolve().is_relative_to(store.folder.resolve()) else "shipped"
        yield name, version, "*" if version == live else "", *about, place


def run(args: argparse.Namespace) -> None:
    from paceptron.store import Store, publishing

    store = Store.open(args.models)
    if args.action == "use":
        publishing.use(store, args.name, args.version)
        print(f"{args.name} {args.version} is live.")
    elif args.action == "remove":
        publishing.remove(store, args.name)
        print(f"Removed {args.name}." + " The shipped one is live." * (args.name in store.homes()))
    elif args.action == "prune":
        deleted = [f"Deleted {path.parent.name} {path.name}." for path in publishing.prune(store, args.keep)]
        print("\n".join(deleted) or "Nothing to delete.")
    else:
        rows = sorted(
            (row for name in store.homes() for row in _versions(store, name)), key=lambda r: (r[0], r[3])
        )
        print(aligned([("name", "version", "live", "trained", "algorithm", "test score", "from"), *rows]))
