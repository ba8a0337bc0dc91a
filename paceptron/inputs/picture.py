"""A picture, as an input."""

from collections.abc import Iterator

from paceptron.errors import Unsupported
from paceptron.inputs.form import Block, Input
from paceptron.limits import Limits
from paceptron.model.answers import Answers
from paceptron.model.schema import Schema
from paceptron.pictures import read_picture


class PictureInput(Input):
    is_batch = False
    is_picture = True

    def __init__(self, content: bytes, schema: Schema, limits: Limits, row_id: str | None = None) -> None:
        if not schema.takes_pictures:
            raise Unsupported("This model takes no pictures. Give it features, as rows or as a table.")
        self._content, self._limits, self._id = content, limits, row_id

    def blocks(self, most_rows: int) -> Iterator[Block]:
        self._picture = read_picture(self._content, self._limits.max_pixels)
        yield Block(self._picture.grid.reshape(1, -1), [self._id])

    def finish(self, answers: Answers) -> Answers:
        if self._picture.warnings:
            answers.warnings[0] = self._picture.warnings + answers.warnings.get(0, [])
        answers.extras |= {"grid": [self._picture.grid.astype(int).tolist()], "guaranteed": [False]}
        return answers
