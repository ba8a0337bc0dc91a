"""Makes the fixture in this folder. It has to run on release 1.0.0 (commit 126fc7a), and is run once.

Later releases are held to what it recorded, so neither the store nor `answers.json` is ever written again.
"""

import csv
import json
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits

from paceptron_cli import main
from service.app import create_app
from service.settings import Settings

HERE = Path(__file__).resolve().parent
SHIPPED = {"digit": ("e9dbe5697038", load_digits), "tumor": ("1444bbb3d07b", load_breast_cancer)}
ODD_ROWS = "900,0.1,,,,\n901,50,-70,red,True,\n902,0.2,0.3,violet,False,\n"


def write_rings(path):
    """Three classes in rings, which only a lifted model separates, with categories and gaps."""
    rng = np.random.default_rng(0)
    with path.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["id", "East (m)", "north", "colour", "member", "ring"])
        for number in range(150):
            ring, angle = number % 3, rng.uniform(0, 2 * np.pi)
            east, north = (
                (1 + 2 * ring) * np.array([np.cos(angle), np.sin(angle)]) + rng.normal(0, 0.3, 2)
            ).round(3)
            colour = "" if number % 13 == 0 else rng.choice(["red", "green", "bleu clair"][ring // 2 :])
            member = "" if number % 23 == 0 else rng.random() < 0.3 + 0.2 * ring
            table.writerow(
                [
                    number + 1,
                    east,
                    "" if number % 17 == 0 else north,
                    colour,
                    member,
                    ["in", "mid", "out"][ring],
                ]
            )


def record():
    table, store = HERE / "rings.csv", HERE / "store"
    write_rings(table)
    for name, algorithm in ("plain", "classic"), ("lifted", "auto"):
        main(
            [
                "train",
                name,
                "--data",
                str(table),
                "--target",
                "ring",
                "--algorithm",
                algorithm,
                "--models",
                str(store),
            ]
        )
    (store / ".lock").unlink()
    client = create_app(Settings(models=store)).test_client()
    rows = "".join(table.read_text().splitlines(keepends=True)[:25]) + ODD_ROWS
    requests = {f"/predict/{name}?explain=true": rows for name in ("plain", "lifted")}
    for name, (version, load) in SHIPPED.items():
        lines = [",".join(f"{value:g}" for value in row) for row in load().data[:40]]
        requests[f"/predict/{name}?version={version}"] = "\n".join(lines)
    exchanges = [
        {"path": path, "csv": body, "reply": client.post(path, data=body, content_type="text/csv").json}
        for path, body in requests.items()
    ]
    paths = [path.replace("predict", "model-info").removesuffix("?explain=true") for path in requests]
    exchanges += [{"path": path, "reply": client.get(path).json} for path in paths]
    lines = ",\n".join(json.dumps(exchange) for exchange in exchanges)
    (HERE / "answers.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    record()
