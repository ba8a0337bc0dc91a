"""Score a file of tumour rows as most people would, and write a label for each."""

import sys

import joblib
import pandas as pd

rows = pd.read_csv(sys.argv[1], header=None)
labels = joblib.load("tumor/model.joblib").predict(rows.to_numpy())
pd.DataFrame({"prediction": labels}).to_csv(sys.argv[2], index=False)
