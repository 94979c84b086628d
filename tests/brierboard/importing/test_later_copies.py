"""A later copy of a sheet gives the board that the sheet shows, and its preview is the board that results."""

import shlex

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from brierboard.importing.names import read_matches
from brierboard.importing.preview import preview_import
from brierboard.importing.running import ImportPlan, compare, import_dataset
from brierboard.importing.storing import known_questions
from markets.domain.errors import Conflict, Refused
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from markets.files.reader import read_dataset
from markets.models import Forecast, Question, Tournament
from markets.people.participants import add_member, update_participant
from markets.tournaments.running import update_tournament
from scoring.core.rules import Rules
from scoring.pipeline.offline import OfflineBoard
from tests.harness.bundles import bundle_of
from tests.harness.factories import account, ask, column, forecast, forget_cached, rescored, settle

pytestmark = pytest.mark.django_db

SHEET = "question,Priya,Tom,outcome\nWill it snow?,50%,30%,yes\n{title},{priya},40%,{outcome}\n"


def sheet(priya="60%", outcome="", title="Will the bridge open on time?"):
    return SHEET.format(priya=priya, outcome=outcome, title=title)


def office():
    return Tournament.objects.filter(slug="office").first()


def prepared(text, slug="office", same_question=(), same_person=(), **plan):
    tournament = Tournament.objects.filter(slug=slug).first()
    matches = read_matches(tournament, same_question, same_person)
    known = known_questions(tournament, matches)
    dataset = read_dataset(InputFile("sheet.csv", text.encode()), None, ReadOptions(is_import=True), known)
    return dataset, ImportPlan(slug, matches=matches, **plan)


def previewed(text, **plan):
    dataset, plan = prepared(text, **plan)
    return preview_import(compare(dataset, plan), plan)


def load(text, **plan):
    """Returns the scores, having checked that the preview showed them, and that a repeat adds nothing."""
    preview = previewed(text, **plan)
    import_dataset(*prepared(text, previewed=preview.effect, **plan))
    tournament, count = Tournament.objects.get(slug=plan.get("slug", "office")), Forecast.objects.count()
    board = rescored(tournament)
    for name in ("rank", "score", "coverage", "unranked"):
        assert column(preview.board, name) == pytest.approx(column(board, name))
    import_dataset(*prepared(text, **plan))
    assert (Forecast.objects.count(), Tournament.objects.get(pk=tournament.pk).revision) == (count, tournament.revision)
    return column(board, "score")


def test_a_cell_that_goes_back_to_an_earlier_value(verify):
    load(sheet("60%"))
    load(sheet("10%"))
    earlier = bundle_of(office())
    assert load(sheet("60%", "yes")) == pytest.approx({"Priya": 0.205, "Tom": 0.425})
    assert verify(bundle_of(office()), since=earlier)[::2] == (0, "")


def test_a_cleared_cell_is_withdrawn(verify):
    load(sheet("60%"))
    assert "1 stored forecast(s) no longer count" in " ".join(previewed(sheet("")).notes)
    assert load(sheet("", "yes"))["Priya"] == pytest.approx(0.25)
    assert verify(bundle_of(office()))[::2] == (0, "")


def test_someones_only_forecast_can_be_cleared():
    load("question,Priya,Tom,outcome\nRain,60%,40%,\n")
    assert load("question,Priya,Tom,outcome\nRain,,40%,yes\n") == pytest.approx({"Tom": 0.36})


def test_a_cleared_update_leaves_the_forecast_before_it():
    rows = "question,date,Priya,Tom,outcome\nRain,2024-01-01,60%,40%,{0}\nRain,2024-02-01,{1},50%,{0}\n"
    load(rows.format("", "10%"))
    assert load(rows.format("yes", "")) == pytest.approx({"Priya": 0.16, "Tom": 0.25})


@pytest.mark.parametrize(
    "later",
    [
        "question,Tom,outcome\nRain,40%,\nSnow,20%,\n",
        "question,Priya,Tom,outcome\nSnow,90%,20%,\n",
        "question,outcome\nRain,\nSnow,no\n",
        "question,Priya,Tom,outcome\nRain,,,\nSnow,,,no\n",
        "question,Priya,Tom,Zed,outcome\nRain,,,70%,\nSnow,,,30%,\n",
    ],
    ids=["lacks a person", "lacks a question", "outcomes alone", "outcomes on a blank sheet", "someone else's"],
)
def test_what_a_file_does_not_speak_of_stays(later):
    load("question,Priya,Tom,outcome\nRain,60%,40%,\nSnow,90%,20%,\n")
    load(later)
    scores = load("question,outcome\nRain,yes\nSnow,no\n")
    assert (scores["Priya"], scores["Tom"]) == pytest.approx((0.485, 0.2))


def test_a_column_that_one_of_several_files_lacks_is_not_cleared():
    load("question,Priya,Tom,outcome\nRain,60%,40%,\nSnow,90%,20%,\n")
    files = [
        InputFile("a.csv", b"question,Priya,Tom,outcome\nRain,60%,40%,yes\n"),
        InputFile("b.csv", b"question,Tom,outcome\nSnow,20%,no\n"),
    ]
    import_dataset(read_dataset(files, known=known_questions(office())), ImportPlan("office"))
    assert column(rescored(office()), "score") == pytest.approx({"Priya": 0.485, "Tom": 0.2})


def test_people_who_each_send_their_own_copy_never_clear_each_other():
    for priya, tom in [("60%", ""), ("", "40%"), ("", "30%"), ("70%", "")]:
        load(f"question,Priya,Tom,outcome\nRain,{priya},{tom},\n")
    assert load("question,outcome\nRain,yes\n") == pytest.approx({"Priya": 0.09, "Tom": 0.49})


@pytest.mark.parametrize("priya", ["", "90%"])
def test_a_scored_cell_can_be_neither_changed_nor_cleared(priya):
    load(sheet("60%", "yes"))
    with pytest.raises(Refused, match="'Priya' on 'Will the bridge open on time"):
        previewed(sheet(priya, "yes"))


CELLS = st.lists(st.sampled_from(["", "10%", "60%"]), min_size=4, max_size=4)


@settings(max_examples=8)
@given(st.lists(CELLS, min_size=2, max_size=4))
def test_after_any_run_of_copies_the_board_is_the_last_ones(copies):
    rows = "question,Ann,Bo,outcome\nFirst,20%,70%,no\nSecond,{},{},{outcome}\nThird,{},{},{outcome}\n"
    last = rows.format(*copies[-1], outcome="yes")
    forget_cached()
    with transaction.atomic():
        for cells in copies[:-1]:
            import_dataset(*prepared(rows.format(*cells, outcome="")))
        scores = load(last)
        transaction.set_rollback(True)
    alone = OfflineBoard(read_dataset(InputFile("sheet.csv", last.encode())), Rules(), None).standings
    assert scores == pytest.approx(column(alone, "score"))


@pytest.fixture
def import_text(command, tmp_path, monkeypatch):
    # Django is running already, on the test's database.
    monkeypatch.setattr("brierboard.cli.files.start_django", lambda: None)

    def run(text, *flags):
        (tmp_path / "sheet.csv").write_text(text)
        return command("import", tmp_path / "sheet.csv", "--tournament", "office", *flags)

    return run


def suggestion(message, condition):
    [line] = [line for line in message.splitlines() if line.startswith(condition)]
    return shlex.split(line.partition(", add: ")[2])


@pytest.mark.parametrize("title", ["Will the bridge open on time, as they've said?", "Bridge = done"])
@pytest.mark.parametrize("name", ["Priya Shah", "PS"])
def test_new_names_are_asked_about_and_a_match_is_remembered(import_text, verify, title, name):
    import_text(sheet())
    earlier = bundle_of(office())
    renamed = sheet(title=f'"{title}"').replace("Priya", name)
    status, _, message = import_text(renamed)
    assert (status, Question.objects.count()) == (2, 2)
    assert import_text(renamed, *suggestion(message, "If they are the same")).status == 0
    assert import_text(renamed.replace("60%,40%,", "80%,40%,yes")).status == 0
    assert column(rescored(office()), "score") == pytest.approx({"Priya": 0.145, "Tom": 0.425})
    assert verify(bundle_of(office()), since=earlier)[::2] == (0, "")


def test_names_that_only_look_alike_can_be_declared_new(import_text):
    import_text(sheet())
    later = sheet(title="Will the fridge open on time?")
    status, out, _ = import_text(later, *suggestion(import_text(later).err, "If the new names are new"))
    assert (status, Question.objects.count()) == (0, 3)
    assert "and stay: 'Will the bridge open on time?'" in out


def test_next_weeks_questions_are_not_asked_about(import_text):
    rows = "question,Priya,Tom,outcome\nWill it rain on {} March?,60%,40%,yes\n"
    assert [import_text(rows.format(day)).status for day in (3, 10)] == [0, 0]


def test_a_corrected_wording_under_the_same_key(import_text):
    rows = "question_id,title,Priya,Tom,outcome\nq1,Will it {}?,60%,40%,{}\n"
    import_text(rows.format("rian", ""))
    same = suggestion(import_text(rows.format("rain", "")).err, "If they are the same")
    assert [import_text(rows.format("rain", ""), *same).status, import_text(rows.format("rain", "yes")).status] == [
        0,
        0,
    ]
    assert (Question.objects.get().title, Question.objects.get().outcome) == ("Will it rian?", "yes")


def test_a_dry_run_prints_the_board_that_would_result(import_text):
    import_text(sheet("10%"))
    assert "0.2050" in import_text(sheet("60%", "yes"), "--dry-run").out
    assert Forecast.objects.count() == 4


def test_two_names_cannot_stand_for_one():
    load(sheet())
    with pytest.raises(Refused, match="Both 'Priya' and 'Pri' stand for 'Priya'"):
        previewed("question,Priya,Pri,outcome\nRain,60%,40%,\n", same_person=["Pri=Priya"])


def test_the_preview_has_what_is_stored_and_the_boards_own_rules(cup, organiser):
    rain = ask(cup, key="rain")
    load("question,outcome\nrain,\n", slug="cup", rules={"metric": "log", "horizon": "open"})
    update_participant(forecast("cheat", rain, 0.99).participant, disqualification="A puppet.")
    forecast("ann", rain, 0.7)
    forecast(organiser, rain, 0.6)
    settle(rain)
    assert set(load(sheet(), slug="cup", organiser=organiser)) >= {"Priya", "Tom", "cheat"}


def test_a_competing_organiser_learns_nothing_about_sealed_forecasts(cup, organiser):
    update_tournament(cup, organisers_compete=True)
    load(sheet("60%"), slug="cup")
    right, wrong = (previewed(sheet(guess, "yes"), slug="cup", organiser=organiser) for guess in ("60%", "10%"))
    assert (right.notes, right.board) == (wrong.notes, wrong.board)
    assert column(right.board, "score") == pytest.approx({"Priya": 0.25, "Tom": 0.49})
    assert "leaves out 1 question(s)" in right.notes[-1]
    forecast("rival", cup.questions.last(), 0.9)
    refusals = set()
    for guess in ("60%", "10%"):
        with pytest.raises(Conflict, match="with hindsight") as refused:
            previewed(sheet(guess, "yes"), slug="cup", organiser=organiser)
        refusals.add(str(refused.value))
    assert len(refusals) == 1


def test_an_import_that_would_differ_from_its_preview_is_refused():
    load(sheet("60%"))
    preview = previewed(sheet("60%", "yes"))
    load(sheet("10%"))
    with pytest.raises(Refused, match="changed since the preview"):
        import_dataset(*prepared(sheet("60%", "yes"), previewed=preview.effect))
    assert office().questions.last().outcome == ""


@pytest.mark.parametrize(
    ("is_superuser", "competes", "linked"),
    [(False, False, {"organiser", "Priya"}), (True, False, {"organiser", "Priya", "Tom"}), (True, True, {"organiser"})],
)
def test_whose_accounts_an_organiser_may_write_into(cup, organiser, is_superuser, competes, linked):
    organiser.is_superuser = is_superuser
    update_tournament(cup, organisers_compete=competes)
    forecast("Priya", ask(cup), 0.5)
    add_member(cup, account("Tom"))
    text = "question,Priya,Tom,organiser,outcome\nSnow,60%,40%,10%,yes\n"
    import_dataset(*prepared(text, "cup", organiser=organiser, link_accounts=True))
    written = Forecast.objects.filter(is_imported=True, participant__user__isnull=False)
    assert set(written.values_list("participant__name", flat=True)) == linked


def test_a_match_is_no_way_into_an_account(cup, organiser):
    forecast("Priya", ask(cup), 0.5)
    with pytest.raises(Refused, match="did not come from a file"):
        previewed(sheet(), slug="cup", organiser=organiser, same_person=["Tom=Priya"])
    load(sheet(), slug="cup", link_accounts=True)
    with pytest.raises(InputError, match="imported into an account"):
        previewed(sheet().replace("Priya", "Pri"), slug="cup", organiser=organiser, same_person=["Pri=Priya"])
