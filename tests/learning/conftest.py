import pytest

from paceptron.jobs.importing import import_model


@pytest.fixture
def bring_in(tmp_path):
    """Imports a model, with held-out rows and their labels, into the test's own store."""

    def run(model, rows, labels, **options):
        return import_model("theirs", model, rows.assign(y=labels), "y", models=tmp_path / "store", **options)

    return run
