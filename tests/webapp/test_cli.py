from django.core.management import get_commands

from webapp import cli


def test_the_help_lists_every_command_of_ours(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["akylai", "--help"])
    cli.main()
    listed = {line.split()[0] for line in capsys.readouterr().out.splitlines() if line.startswith("  ")}
    assert listed - {"changepassword"} == {name for name, app in get_commands().items() if app.startswith("webapp.")}
