import pytest

from retrotune.cli import COMMANDS, run


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_gives_its_help(command, capsys):
    with pytest.raises(SystemExit) as ended:
        run([command, "--help"])

    assert ended.value.code == 0
    assert capsys.readouterr().out.startswith(f"usage: retrotune {command} ")


@pytest.mark.parametrize("command", COMMANDS)
def test_an_unknown_option_is_one_line_of_bad_usage(command, capsys):
    with pytest.raises(SystemExit) as ended:
        run([command, "--nonsense"])

    assert (ended.value.code, capsys.readouterr().err.count("\n")) == (2, 1)


def test_an_interrupted_command_ends_without_a_traceback(monkeypatch, capsys):
    def interrupted(args):
        raise KeyboardInterrupt

    monkeypatch.setattr("retrotune.commands.analyze.run", interrupted)

    assert (run(["analyze", "log.csv"]), capsys.readouterr().err) == (130, "")
