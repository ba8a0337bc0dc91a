"""Run the benchmark. Each table is printed, and added to build/bench/results.md, as soon as it is whole."""

import argparse
import shutil
import sys

from benchmarks import report
from benchmarks.contestants import CONTESTANTS, OURS, WORK, install
from benchmarks.models import lay_out
from benchmarks.overload import overload
from benchmarks.race import race
from benchmarks.soak import soak
from benchmarks.stress import monitoring, stress

USUAL_PARTS = ["race", "monitoring", "overload", "stress"]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("part", nargs="?", choices=[*USUAL_PARTS, "soak"], help="default: all but the soak")
parser.add_argument("--rounds", type=int, default=5, help="of the race (default: 5)")
parser.add_argument("--seconds", type=int, default=2, help="of each load in the race (default: 2)")
parser.add_argument("--minutes", type=int, default=10, help="of the soak (default: 10)")
args = parser.parse_args()
parts = [args.part] if args.part else USUAL_PARTS


def show(rows: list[list[str]]) -> None:
    text = report.markdown(rows) + "\n"
    print(text, flush=True)
    with (WORK / "results.md").open("a") as results:
        print(text, file=results)


if not shutil.which("wrk"):
    sys.exit("The benchmark needs wrk. On Debian: apt-get install wrk.")
install({contestant.environment for contestant in (CONTESTANTS if "race" in parts else [OURS])})
lay_out(with_imported="race" in parts)
if "race" in parts:
    figures = race(CONTESTANTS, args.rounds, args.seconds)
    for model in report.TITLES:
        show(report.model_table(figures, model))
    report.chart(figures, WORK / "benchmark.png")
if "monitoring" in parts:
    show(monitoring())
if "overload" in parts:
    show(overload())
if "stress" in parts:
    show(stress())
if "soak" in parts:
    show(soak(args.minutes))
