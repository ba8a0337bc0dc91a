import pytest

from paceptron_cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in an empty folder. Gives what it printed, if it exits with `status`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PACEPTRON_MODELS", raising=False)

    def run(*arguments, status=0):
        try:
            exited = main(list(map(str, arguments)))
        except SystemExit as leaving:
            exited = leaving.code
        printed = capsys.readouterr()
        assert exited == status, printed.out + printed.err
        return printed.out + printed.err

    return run
