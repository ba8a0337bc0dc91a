"""What the bounds assume of some rows, and the signs in them that it is not so."""

from paceptron.errors import quoted
from paceptron.guarantees.bounds import ASSUMPTIONS
from paceptron.inputs.dataset import Dataset
from paceptron.tables.names import listed

PICTURES = "Nothing is promised for other writers than those of the held-out rows, or for any picture."
BY_GROUP = (
    "The groups are independent draws, and one random row of each counts. The promises are for a random row of a "
    "new group, so a group with many rows weighs no more than one with few."
)
BY_TIME = (
    "The latest rows were held out, so the figures measure the recent past. They hold for later rows only while "
    "those stay like them."
)


def assumptions_of(data: Dataset) -> list[str]:
    assumptions = list(ASSUMPTIONS)
    if data.schema.takes_pictures:
        assumptions.append(PICTURES)
    if data.groups is not None:
        assumptions.append(BY_GROUP)
    if data.times is not None:
        assumptions.append(BY_TIME)
    return assumptions


def repeated_ids(data: Dataset, usual_group: str | None = None) -> list[str]:
    """`usual_group` is the column by which the model's own rows were grouped."""
    if data.groups is None and usual_group:
        return [
            f"The bounds may be false: this model's rows come in groups, and the table has no column "
            f"{quoted(usual_group)}. Name the column of its groups with `group`."
        ]
    if data.groups is not None or not data.repeated_id_columns:
        return []
    return [
        f"The bounds may be false: ids repeat in {listed(data.repeated_id_columns)}, and several rows of one "
        "subject are not independent. Name the subject's column with `group`."
    ]


def dates_mixed(data: Dataset) -> list[str]:
    """For rows that were held out at random, whatever their dates."""
    if not data.date_columns:
        return []
    return [
        f"The bounds may be false: the table has dates in {listed(data.date_columns)}, and later rows may differ "
        "from these. If one says when a row arose, name it with `time`, which holds out the latest rows."
    ]
