"""The tumour model's recipe: a plain averaged perceptron."""

from paceptron.learning.recipe import Candidate, Recipe

RECIPE = Recipe([Candidate(step, passes=50) for step in (0.001, 0.003, 0.01)], repeats=4)
