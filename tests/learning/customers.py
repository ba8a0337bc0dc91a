"""A made-up table with what real ones have, and the pipeline that people put on it."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NUMBERS, TEXTS = ["Age (years)", "spend", "member"], ["plan", "city"]
THREE = ("a", "b", "c")


def customers(rows, seed, classes=("no", "yes")):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "Age (years)": rng.integers(18, 80, rows),
            "plan": rng.choice(["basic", "plus", " pro"], rows),
            "spend": rng.lognormal(3, 1, rows).round(2),
            "city": rng.choice(["Oslo", "Łódź", "Lima", "Pune"], rows, p=[0.5, 0.3, 0.17, 0.03]),
            "member": rng.random(rows) < 0.4,
            "floor": rng.integers(1, 4, rows),
        }
    )
    risk = (
        frame["Age (years)"] / 20 - np.log(frame.spend) + 2 * (frame.plan == "plus") + (frame.city == "Lima")
    )
    risk += frame.member + rng.normal(0, 0.4, rows)
    for column in "spend", "plan":
        frame[column] = frame[column].mask(rng.random(rows) < 0.08)
    return frame, np.array(classes)[pd.qcut(risk, len(classes), labels=False)]


def usual_pipeline(classifier, encoder=None, numbers=NUMBERS, texts=TEXTS):
    scale = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    spread = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"))
    columns = make_column_transformer((scale, numbers), (encoder or spread, texts), sparse_threshold=0)
    return make_pipeline(columns, clone(classifier))
