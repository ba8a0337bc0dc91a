"""A picture, as an input."""

from collections.abc import Iterator

import numpy as np

from paceptron.errors import Unsupported
from paceptron.limits import Limits
from paceptron.model.answers import Answers, Caution
from paceptron.model.rows import Block, Input
from paceptron.model.schema import Schema
from paceptron.pictures import read_picture
from paceptron.pictures.picture import one_of_each

LEAST_CONFIDENCE = 0.85
LOW_CONFIDENCE = Caution(
    code="low_confidence",
    message="The model is unsure of a digit in the picture. It may be another digit, or no digit at all.",
)


class PictureInput(Input):
    """A picture as rows: one for the picture and, if it holds a line, one more for each of its digits."""

    is_batch = False
    is_picture = True

    def __init__(self, content: bytes, schema: Schema, limits: Limits, row_id: str | None = None) -> None:
        if not schema.takes_pictures:
            raise Unsupported("This model takes no pictures. Give it features, as rows or as a table.")
        self._content, self._limits, self._id = content, limits, row_id

    def blocks(self, most_rows: int) -> Iterator[Block]:
        picture = read_picture(self._content, self._limits.max_pixels)
        self._parts = [picture, *picture.digits]
        ids = [self._id] + [None] * len(picture.digits)
        yield Block(np.array([part.grid.ravel() for part in self._parts]), ids)

    def finish(self, answers: Answers) -> Answers:
        for row, part in enumerate(self._parts):
            warnings = part.warnings + answers.warnings.get(row, [])
            if answers.confidences[row] < LEAST_CONFIDENCE:
                warnings.append(LOW_CONFIDENCE)
            if warnings:
                answers.warnings[row] = warnings
        answers.extras["grid"] = [part.grid.astype(int).tolist() for part in self._parts]
        answers.extras["guaranteed"] = [False] * len(answers)
        if answers.review:  # The limit on automatic errors does not hold for a picture either.
            answers.extras["review"] = [True] * len(answers)
        return answers if len(answers) == 1 else self._folded(answers)

    def _folded(self, answers: Answers) -> Answers:
        """A line's one answer, which holds its digits' answers and repeats their warnings."""
        warnings = one_of_each(
            warning for row in sorted(answers.warnings) for warning in answers.warnings[row]
        )
        extras = {name: values[:1] for name, values in answers.extras.items()}
        extras["text"] = ["".join(map(str, answers.predictions[1:]))]
        extras["digits"] = [answers.records()[1:]]
        return Answers(
            answers.predictions[:1],
            answers.confidences[:1],
            answers.sets[:1],
            {0: warnings},
            [self._id],
            extras,
            None if answers.probabilities is None else answers.probabilities[:1],
            answers.classes,
        )
