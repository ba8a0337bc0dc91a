"""Run the benchmark. Each table is printed, and added to build/bench/results.md, as soon as it is whole."""

import argparse
import shutil
import sys

from benchmarks import report
from benchmarks.contestants import OURS, RACED, WORK, Server, entered_for, install
from benchmarks.models import lay_out
from benchmarks.overload import overload
from benchmarks.race import race, through_gateway
from benchmarks.record import at_scale
from benchmarks.soak import soak
from benchmarks.stress import beside_a_slow_model, monitoring, stress

USUAL_PARTS = ["race", "slow", "monitoring", "overload", "stress"]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument(
    "parts",
    nargs="*",
    choices=[*USUAL_PARTS, "gateway", "record", "soak", "usual"],
    default="usual",
    help="default: all but gateway, record and soak",
)
parser.add_argument("--models", nargs="+", choices=RACED, default=RACED, help="of the race (default: all)")
parser.add_argument("--rounds", type=int, default=3, help="of race, gateway, slow and overload (default: 3)")
parser.add_argument("--seconds", type=int, default=2, help="of each load in the first three (default: 2)")
parser.add_argument("--minutes", type=int, default=10, help="of the soak (default: 10)")
parser.add_argument("--port", type=int, default=8000, help="of the running gateway (default: 8000)")
args = parser.parse_args()
parts = USUAL_PARTS if "usual" in args.parts else args.parts
models = [model for model in RACED if model in args.models and "race" in parts]
contestants = entered_for(models)


def show(rows: list[list[str]]) -> None:
    text = report.markdown(rows) + "\n"
    print(text, flush=True)
    with (WORK / "results.md").open("a") as results:
        print(text, file=results)


if not shutil.which("wrk"):
    sys.exit("The benchmark needs wrk. On Debian: apt-get install wrk.")
install({contestant.environment for contestant in [OURS, *contestants]})
lay_out([*models, "slow"] if "slow" in parts else models)
if "race" in parts:
    figures = race(contestants, args.rounds, args.seconds)
    for model in models:
        show(report.model_table(figures, model))
    if {"tumor", "boosted"} <= set(models):
        report.chart(figures, WORK / "benchmark.png")
if "gateway" in parts:
    gateway = Server(f"http://127.0.0.1:{args.port}")
    show(report.gateway_table(through_gateway(gateway, args.rounds, args.seconds)))
if "slow" in parts:
    show(beside_a_slow_model(args.rounds, args.seconds))
if "monitoring" in parts:
    show(monitoring())
if "overload" in parts:
    show(overload(args.rounds))
if "stress" in parts:
    show(stress())
if "record" in parts:
    show(at_scale())
if "soak" in parts:
    show(soak(args.minutes))
