"""Generated marks that are no digit: letters, signs, scribbles, digits on their side, and digits that touch."""

import numpy as np

from paceptron.arrays import Floats, Mask
from training.digit.strokes import handwriting, inked, written

# In the notation of `skeletons`. Letters that people write as they write a digit, such as O and S, are left out.
SIGNS = {
    "A": "0,100 50,0 / 100,100 | 20,65 80,65",
    "B": "0,0 0,100 | 0,0 60,2 80,24 20,48 / 80,55 96,80 60,99 0,100",
    "C": "95,14 55,0 12,20 0,55 20,92 60,100 98,84",
    "E": "90,0 0,0 / 0,100 / 95,100 | 0,50 75,50",
    "F": "95,0 0,0 / 0,100 | 0,48 75,48",
    "H": "0,0 0,100 | 100,0 100,100 | 0,50 100,50",
    "J": "85,0 85,60 70,94 30,100 0,75",
    "K": "0,0 0,100 | 90,0 2,55 / 100,100",
    "L": "0,0 0,100 / 90,100",
    "M": "-20,100 -10,0 / 50,70 / 110,0 / 120,100",
    "N": "0,100 0,0 / 100,100 / 100,0",
    "P": "0,0 0,100 | 0,2 60,0 92,24 65,50 0,54",
    "Q": "50,0 8,20 0,55 40,92 90,72 96,28 50,0 | 55,62 115,100",
    "R": "0,0 0,100 | 0,2 60,0 86,24 55,48 5,52 / 98,100",
    "T": "-10,0 110,0 | 50,0 50,100",
    "U": "0,0 2,65 25,98 70,98 98,65 100,0",
    "V": "0,0 50,100 / 100,0",
    "W": "-30,0 10,100 / 50,25 / 90,100 / 130,0",
    "X": "0,0 100,100 | 100,0 0,100",
    "Y": "0,0 50,50 / 100,0 | 50,50 50,100",
    "a": "95,15 50,0 0,40 5,90 55,88 95,15 / 100,75 130,100",
    "d": "85,55 40,42 0,70 20,100 85,80 | 88,0 88,100",
    "e": "5,52 60,48 95,28 55,0 8,28 4,75 50,100 100,85",
    "f": "90,8 60,0 38,22 36,100 | 0,42 80,42",
    "h": "0,0 0,100 / 15,58 60,42 88,60 90,100",
    "k": "0,0 0,100 | 75,35 2,70 / 85,100",
    "m": "-30,0 -30,100 / -15,20 25,2 48,30 50,100 / 62,22 100,2 126,30 130,100",
    "n": "0,0 0,100 / 15,25 60,0 98,25 104,100",
    "r": "0,0 4,100 / 12,35 50,2 95,8",
    "t": "35,0 34,70 50,100 85,92 | 0,30 85,30",
    "u": "0,0 0,70 35,100 82,70 98,0 / 100,75 120,100",
    "alpha": "125,0 85,60 35,100 -10,62 25,5 75,35 100,85 135,100",
    "beta": "0,100 8,40 30,4 70,2 76,22 35,36 / 86,48 84,72 45,80 8,66",
    "gamma": "0,5 30,20 56,65 48,100 38,70 65,25 100,0",
    "Gamma": "0,100 0,0 / 90,0",
    "Delta": "50,0 -10,100 / 110,100 / 50,0",
    "epsilon": "88,10 45,0 10,20 55,46 / 8,62 8,90 55,100 95,88",
    "eta": "0,0 10,15 10,65 / 25,15 65,0 88,20 90,100",
    "lambda": "15,0 40,15 100,100 | 52,38 0,100",
    "mu": "0,100 8,0 / 12,50 48,64 80,45 86,0 / 90,55 110,64",
    "pi": "-15,5 115,0 | 20,4 12,100 | 80,2 80,80 105,100",
    "rho": "0,100 6,35 30,3 75,4 92,30 60,56 8,46",
    "sigma": "135,0 50,2 2,35 8,88 55,100 95,62 60,4",
    "Sigma": "95,0 0,0 / 55,50 / 0,100 / 100,100",
    "tau": "-5,4 105,0 | 48,2 44,75 62,100 88,90",
    "phi": "50,22 2,36 4,64 50,76 98,62 96,34 50,22 | 50,0 50,100",
    "psi": "0,10 8,50 50,64 92,50 100,10 | 50,0 50,100",
    "omega": "0,0 -25,55 5,100 45,75 50,35 / 58,80 98,100 126,55 100,0",
    "Omega": "-10,100 28,100 / 0,55 10,12 50,0 90,12 100,55 72,100 / 110,100",
    "plus": "50,0 50,100 | -20,50 120,50",
    "hash": "35,0 20,100 | 85,0 70,100 | -5,32 115,32 | -10,68 110,68",
    "tick": "0,60 30,100 / 110,0",
    "less": "100,0 0,50 / 100,100",
}


def stranger(rng: np.random.Generator) -> Mask:
    kind = (_sign, _scribble, _on_its_side, _pair)[rng.choice(4, p=[0.45, 0.2, 0.1, 0.25])]
    paths = kind(rng)
    points = np.vstack(paths)
    return inked([(path - points.min(axis=0)) / np.ptp(points[:, 1]) for path in paths], rng)


def _sign(rng: np.random.Generator) -> list[Floats]:
    paths = written(str(rng.choice(list(SIGNS.values()))), rng)
    return [path * (1.2, 1) for path in paths]


def _scribble(rng: np.random.Generator) -> list[Floats]:
    """Two or three curves through random points, as in a script that the model does not know."""
    curves = [rng.integers(101, size=(rng.integers(2, 6), 2)) for _ in range(rng.integers(2, 4))]
    curves[0][:2, 1] = 0, 100
    paths = written(" | ".join(" ".join(f"{x},{y}" for x, y in curve) for curve in curves), rng)
    return [path * (1.5, 1) for path in paths]


def _on_its_side(rng: np.random.Generator) -> list[Floats]:
    flips = rng.choice([-1, 1], 2) * (0.7, 1.3)
    return [path[:, ::-1] * flips for path in handwriting(int(rng.integers(2, 10)), rng)]


def _pair(rng: np.random.Generator) -> list[Floats]:
    first, second = (handwriting(digit, rng) for digit in (int(rng.integers(10)), int(rng.integers(10))))
    shift = max(np.vstack(first)[:, 0].max() - rng.uniform(0, 0.12), 0.2), rng.normal(0, 0.07)
    return first + [path + shift for path in second]
