"""Offline training, step by step. `python -m training` takes the flags of `paceptron train`, and stores the same."""

import argparse
import sys
from dataclasses import replace

from paceptron.jobs.release import open_for_release, release, versions_in_use
from paceptron.jobs.train import options_for
from paceptron.learning.missing import expecting_missing
from paceptron.learning.splitting import split
from paceptron.learning.trainer import Trained, certified, fit, with_theory
from paceptron_cli import main
from paceptron_cli.summary import print_release
from paceptron_cli.train import choices_of, shown_progress, sources_of


def run(args: argparse.Namespace) -> None:
    # Load scikit-learn's digits and breast-cancer data, or a table of your own.
    for name, (data, recipe) in sources_of(args).items():
        data = expecting_missing(data, args.expect_missing)
        options, store = options_for(data, recipe, **choices_of(args)), open_for_release(name, args.models)
        options = replace(options, earlier=versions_in_use(store, name))

        # Split once. Nothing that is fitted or chosen below sees a held-out row.
        sides = split(data, options)

        # Fit the candidate that cross-validation chooses inside the training rows.
        with shown_progress(name) as progress:
            learned = fit(data, sides, recipe, options, progress)

        # Certify it on the held-out rows, and add the convergence theorem's figures.
        model = certified(name, learned, data, sides, options)
        trained = with_theory(Trained(model, learned.estimator, sides), data, options)

        # Store it, with its scikit-learn pipeline. A running service picks it up.
        print_release(release(store, trained.model, trained.pickled(), data, sides.counted, args.stage))


if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]], run))
