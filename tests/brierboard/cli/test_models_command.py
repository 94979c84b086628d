import csv

from django.utils import timezone

from accounts.services.tokens import find_token


def tokens_in(outcome):
    assert outcome.status == 0, outcome.err
    return {row["name"]: row["token"] for row in csv.DictReader(outcome.out.splitlines())}


def test_a_list_that_grows_enters_only_the_new_models(cup, command, tmp_path, monkeypatch):
    # The test's database is already open.
    monkeypatch.setattr("brierboard.cli.models.start_django", lambda: None)
    first = command("models", "cup", "gpt-4o (zero shot)")
    [token] = tokens_in(first).values()
    assert "Models are ranked here" in first.err

    (tmp_path / "list.csv").write_text('name,org\ngpt-4o (zero shot),Acme\n"b, c",Shed\n')
    second = tokens_in(command("models", "cup", "--file", tmp_path / "list.csv"))
    assert second["gpt-4o (zero shot)"] == ""
    assert find_token(second["b, c"], timezone.now()).user.participations.get().name == "b, c"
    assert [model.attributes["organisation"] for model in cup.model_entrants] == ["Acme", "Shed"]
    assert find_token(token, timezone.now())

    assert all(tokens_in(command("models", "cup", "gpt-4o (zero shot)", "--new-tokens")).values())
    assert find_token(token, timezone.now()) is None
    assert tokens_in(command("models", "cup")) == {"gpt-4o (zero shot)": "", "b, c": ""}
    assert command("models", "cup", "new", "Crowd").status == command("models", "nowhere", "new").status == 2
    assert cup.model_entrants.count() == 2
