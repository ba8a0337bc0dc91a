"""How often the gate promotes, for candidates whose true error is known.

python -m tests.simulations.gate
"""

import numpy as np

from paceptron.guarantees.gate import MARGIN, PairedComparison

# The shares of rows that only the candidate, and only the live version, gets right.
CANDIDATES = {
    "Worse by just the margin": (0.03, 0.05),
    "Worse by 0.05": (0.02, 0.07),
    "As good": (0.03, 0.03),
    "Better by 0.02": (0.03, 0.01),
}
LOOKS = range(100, 5001, 100)


def rows_to_promotion(win, loss, runs, delta=0.05, seed=0):
    """For each stream of labels, the rows at the first look that promotes, or infinity."""
    counts = np.random.default_rng(seed).multinomial(
        LOOKS.step, [win, loss, 1 - win - loss], (runs, len(LOOKS))
    )
    found = []
    for stream in counts.cumsum(axis=1).tolist():
        looks = (PairedComparison(sum(seen), seen[0], seen[1]) for seen in stream)
        found.append(next((look.rows for look in looks if look.verdict(MARGIN, delta) == "no_worse"), np.inf))
    return np.array(found)


if __name__ == "__main__":
    print("| Candidate | Promoted | Median rows |\n| --- | --- | --- |")
    for name, (win, loss) in CANDIDATES.items():
        rows = rows_to_promotion(win, loss, runs=2000)
        median = f"{np.median(rows):,.0f}" if np.isfinite(np.median(rows)) else ""
        print(f"| {name} | {np.isfinite(rows).mean():.1%} | {median} |")
