"""A hub that is imported with one command each week, while its data is revised."""

from datetime import date, timedelta

import numpy as np
import pytest
from django.utils import timezone

from markets.domain.errors import Refused
from markets.models import Question, RecordedAct, Tournament
from markets.questions.resolutions import append_resolutions, draft_resolution, resolve
from markets.tournaments.running import finish_tournament
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import api, ask, column, rescored
from tests.harness.hubs import HEADER, LEVELS, WEEKS, append, make_hub, output_path, quantiles, wis, write

START, PLACES, HORIZONS = date(2024, 1, 6), ("01", "02", "US"), (1, 2)
NAMES = {"01": "Alabama", "02": "Alaska", "US": "United States"}
BOARD = "/api/v1/tournaments/hub/leaderboards/primary/"
CHANGES = "/api/v1/tournaments/hub/changes/"


def day(week, days=0):
    return START + timedelta(weeks=week, days=days)


class Season:
    """A hub's folder, and beside it what an import of each week should have kept."""

    def __init__(self, folder, seed):
        self.folder, self.random = folder, np.random.default_rng(seed)
        self.versions, self.medians = {}, {}
        # By task: the outcome that should stand, and the newest version that was read.
        self.outcomes, self.newest = {}, {}
        self.decided = set()

    def submit(self, model, week, places=PLACES):
        """Write a model's round, and return how many of its forecasts come too late to replace a stored one."""
        rows, skipped = [HEADER], 0
        for place in places:
            for horizon in HORIZONS:
                median, task = int(self.random.integers(50, 5000)) * 4, (week, place, horizon)
                if model == "baseline":
                    median = self.medians.setdefault((model, task), median)
                elif (model, task) in self.medians and task in {*self.outcomes, *self.decided}:
                    skipped += 1
                else:
                    self.medians[model, task] = median
                for level, value in zip(LEVELS, quantiles(median), strict=True):
                    rows.append(f"{day(week)},cases,{horizon},{place},{day(week + horizon)},quantile,{level},{value}")
        write(self.folder / f"model-output/{model}/{day(week)}-{model}.csv", "\n".join(rows))
        return skipped

    def report(self, week):
        """Add the versions that come a few days after this week ends. They have some blanks, and revise some values.

        The place 02 dates its versions earlier than the others, and has none in two of the weeks.
        """
        for place in (each for each in PLACES if each != "02" or week not in (6, 7)):
            as_of = day(week, 2 if place == "02" else 4)
            for ended in range(1, week + 1):
                earlier = self.versions.setdefault((place, ended), {})
                value = [*filter(None, earlier.values()), None][-2:][0] if earlier else None
                value = int(self.random.integers(1, 4)) * 1000 if self.random.random() < 0.6 else value
                earlier[as_of] = None if self.random.random() < 0.15 else value
        self.write_target_data(self.folder / "target-data/time-series.csv", PLACES)

    def write_target_data(self, path, places):
        rows = [
            f"{as_of},{day(ended)},cases,{place},{value or 'NA'}"
            for (place, ended), versions in self.versions.items()
            for as_of, value in versions.items()
            if place in places
        ]
        write(path, "\n".join(["as_of,target_end_date,target,location,observation", *rows]))

    @property
    def with_baseline(self):
        return {task for model, task in self.medians if model == "baseline"}

    def read(self, rule, places):
        """Take in what an import of these places reads, and return how many outcomes it revises."""
        earlier = dict(self.outcomes)
        for task in (each for each in self.with_baseline if each[1] in places):
            week, place, horizon = task
            versions = self.versions.get((place, week + horizon), {})
            self.newest[task] = max(versions, default=None)
            limit = {"latest": date.max, "first": date.min, "14d": day(week + horizon, 14)}[rule]
            if task not in self.decided and (filled := [each for each in versions.items() if each[1]]):
                self.outcomes[task] = [filled[0], *(each for each in filled if each[0] <= limit)][-1][1]
        return sum(self.outcomes[task] != value for task, value in earlier.items())

    def decide(self, task, outcome):
        """Resolve or dispute a question, or take its outcome back. The last two quote its evidence."""
        week, place, horizon = task
        question = Question.objects.get(
            tournament__slug="hub", key__contains=f"horizon={horizon}, location={place}, reference_date={day(week)}"
        )
        is_value = outcome.isdecimal()
        # Nobody can type the data's own evidence, but a bundle can hold it.
        evidence = "The agency's own figure." if is_value else question.resolution.evidence
        restored = draft_resolution(question, outcome, None, evidence, is_restored=True)
        append_resolutions(question.tournament_id, [restored])
        self.decided.add(task)
        self.outcomes.pop(task, None)
        self.outcomes |= {task: int(outcome)} if is_value else {}

    def count_final(self, rule):
        return sum(rule != "14d" or day(task[0] + task[2], 14) < self.newest[task] for task in self.outcomes)

    def scores(self):
        outcomes = self.outcomes

        def loss(model, task):
            return wis(quantiles(self.medians.get((model, task)) or self.medians["baseline", task]), outcomes[task])

        models = {model for model, task in self.medians if task in outcomes} - {"baseline"}
        return {model: np.mean([loss(model, task) for task in outcomes]) for model in models}


def submissions(week):
    """List the files that arrive in a week, each as its model, its round and perhaps the only places that it has."""
    models = ["steady", *["slow"] * (week != 3), *["newcomer"] * (week >= 6)]
    # The baseline is two weeks late with round 4, completes round 2 a week late, and never completes round 8.
    baselines = {2: [(2, PLACES[:1])], 3: [(2,), (3,)], 4: [], 6: [(4,), (6,)], 8: [(8, PLACES[1:])]}
    others = {1: [("baseline", 0), ("steady", 0)], 5: [("slow", 3)], 7: [("steady", 3)]}
    return [
        *((model, week) for model in models),
        *(("baseline", *each) for each in baselines.get(week, [(week,)])),
        *others.get(week, []),
    ]


@pytest.mark.parametrize(("seed", "rule"), [(0, "latest"), (1, "first"), (2, "14d")])
def test_ten_weeks_match_an_independent_calculation(db, command, verify, client, tmp_path, seed, rule):
    season, bundle, skipped, revised = Season(tmp_path / "hub", seed), None, 0, []
    flags = ["--baseline-from", "baseline", *([] if rule == "latest" else ["--revisions", rule])]
    for week in range(1, 11):
        skipped += sum(season.submit(*each) for each in submissions(week))
        season.report(week)
        if week == 4:
            write(season.folder / "locations.csv", "\n".join(["location,location_name", *map(",".join, NAMES.items())]))
        if week == 5:
            taken_back, disputed = sorted(season.outcomes)[-2:]
            season.decide(taken_back, "")
            season.decide(disputed, "disputed")
        if week == 8:
            season.decide(disputed, "1234")
        # Later weeks need not repeat the rule.
        arguments = ["import", season.folder, *flags[: 4 if week < 3 else 2], "--tournament", "hub", "--public"]
        # One week begins a place at a time. The place whose data lags comes last, with a file of its own.
        season.write_target_data(tmp_path / "lagging.csv", ["02"])
        parts = {
            ("US",): ["--where", "location=US"],
            ("02",): ["--where", "location=02", "--questions", tmp_path / "lagging.csv"],
        }
        for places, narrowing in [*(parts.items() if week == 9 else ()), (PLACES, [])]:
            printed = command(*arguments, *narrowing)
            assert printed.status == 0, printed.err
            if count := season.read(rule, places):
                revised.append(count)
            assert (f"{count} of those outcomes revise" in printed.out) == (count > 0)
            assert "the data is older" not in printed.out
            tournament = Tournament.objects.get(slug="hub")
            board = rescored(tournament)
            assert column(board, "score") == pytest.approx(season.scores())
            final = season.count_final(rule)
            assert (board["claims"]["questions"], board["claims"]["not_final"]) == (final, len(season.outcomes) - final)
            compared = api().get(f"{BOARD}compare/?a=steady&b=Baseline").json()
            assert compared["claimed_on"] == final
            previous, bundle = bundle, bundle_of(tournament)
            checked = verify(bundle, since=previous)
            assert checked.status == 0, checked.err
            assert checked.out.count("revised, by the data's") == (count > 0)

        assert (f"{skipped} forecast(s) would replace" in printed.out) == (skipped > 0)
        waiting = len(season.decided - season.outcomes.keys())
        assert (f"{waiting} outcome(s) were taken back or disputed" in printed.out) == (waiting > 0)
        topics = api().get(f"{BOARD}topics/?by=location").json().get("topics", [])
        assert {each["name"] for each in topics} <= set(NAMES.values() if week >= 4 else NAMES)
        assert ("were given the names of their places" in printed.out) == (week == 4)
        if week == 3:
            load(bundle, "copy")
        held = len({task for _, task in season.medians} - season.with_baseline)
        assert (f"on {held} new question(s), which are held back" in printed.out) == (held > 0)

    assert skipped
    assert bool(revised) == (rule != "first")
    entries = [each for each in api().get(f"{CHANGES}?limit=1000").json()["results"] if each["act"] == "revised"]
    assert [len(each["revised"]) for each in entries] == revised
    assert ("outcomes that may be revised" in client.get("/t/hub/").text) == (rule == "latest")
    assert "Revised outcomes" in client.get("/t/hub/rules/").text
    assert client.get("/t/hub/changes/?about=outcomes").status_code == 200
    copy = rescored(load(bundle, "copy")[0])
    assert len(topics) == len(PLACES)
    assert sorted(RecordedAct.objects.filter(act="retagged").values_list("tournament__slug")) == [("copy",), ("hub",)]
    assert (column(copy, "score"), copy["claims"]) == (pytest.approx(column(board, "score")), board["claims"])
    # The files know nothing of the organiser's decisions, nor of the submission that was replaced.
    season.decided.clear()
    season.outcomes.clear()
    season.read(rule, PLACES)
    offline = command(
        "score", season.folder, *flags, "--running", "--where", "model_id!=steady", "--format", "json"
    ).json
    assert column(offline, "score")["slow"] == pytest.approx(season.scores()["slow"])
    assert offline["claims"]["questions"] == season.count_final(rule)


@pytest.fixture
def week(db, command, tmp_path):
    """Import a small hub with one version of its data, in which every outcome is the given value."""
    hub = make_hub(tmp_path / "hub")

    def run(as_of, value, *flags):
        rows = [f"{as_of},{end},cases,{place},{value}" for end in WEEKS[1:] for place in ("06", "US")]
        header = "as_of,target_end_date,target,location,observation"
        write(hub / "target-data/time-series.csv", "\n".join([header, *rows]))
        result = command("import", hub, "--baseline-from", "hub-baseline", "--tournament", "hub", "--public", *flags)
        return result.out + result.err

    return run


def outcomes():
    return sorted(question.outcome for question in Tournament.objects.get(slug="hub").questions.all())


def test_a_blank_an_older_version_a_correction_and_the_finish_each_stop_a_revision(week, organiser):
    week("2024-02-01", 10)
    week("2024-02-15", 10)
    assert "4 stored outcome(s) differ from the file's, and stay, since the data is older" in week("2024-02-08", 20)
    week("2024-02-22", "NA")
    assert outcomes() == ["10"] * 4
    tournament = Tournament.objects.get(slug="hub")
    resolve(tournament.questions.first(), None, "15", None, "The hub's figure is a typo.")
    assert "1 stored outcome(s) differ from the file's, and stay, since an organiser" in week("2024-03-01", 30)
    assert outcomes() == ["15", "30", "30", "30"]
    assert "3 of those outcomes revise" in week("", 10)
    finish_tournament(tournament)
    assert "the tournament has finished" in week("", 40)
    assert outcomes() == ["10", "10", "10", "15"]


def test_only_the_questions_of_a_hub_wait_for_a_version_which_cannot_be_unread(week, verify):
    week("2024-03-01", 10, "--revisions", "28d")
    tournament = Tournament.objects.get(slug="hub")
    own = ask(tournament)
    assert tournament.length.newest_versions == {
        each.key: date(2024, 3, 1) for each in tournament.questions.exclude(pk=own.pk)
    }
    earlier = bundle_of(tournament)
    tournament.questions.update(newest_version=date(2024, 2, 29))
    assert "had been read up to 2024-03-01" in verify(bundle_of(tournament), since=earlier).err


def test_a_stored_hub_states_its_rule_once_and_in_public(week, verify):
    week("2024-01-25", "NA")
    # As an earlier release stored it.
    Tournament.objects.update(revisions="")
    week("2024-02-01", 10)
    earlier = bundle_of(Tournament.objects.get(slug="hub"))
    refusal = week("2024-02-08", 20)
    assert "another outcome or time to 4 question(s)" in refusal
    assert "--revisions latest" in refusal
    assert "4 of those outcomes revise" in week("2024-02-08", 20, "--revisions", "latest")
    assert "rule is 'latest', and cannot change" in week("2024-02-15", 30, "--revisions", "first")
    assert outcomes() == ["20"] * 4
    assert [each["act"] for each in api().get(CHANGES).json()["results"]][-2:] == ["revisions_stated", "revised"]
    checked = verify(bundle_of(Tournament.objects.get(slug="hub")), since=earlier)
    assert (checked.status, "It was stated that each outcome is the newest" in checked.out) == (0, True)


def test_naming_places_excuses_no_other_change_of_tags(week, verify, tmp_path, monkeypatch):
    week("2024-02-01", 10)
    tournament = Tournament.objects.get(slug="hub")
    # The record accounts for changes only once the tournament has surely begun.
    monkeypatch.setattr("scoring.audit.continuity.LONGEST_WAIT", timedelta(0))
    earlier = bundle_of(tournament)
    write(tmp_path / "hub/auxiliary-data/locations.csv", "location,location_name\n06,California\n")
    assert "2 stored question(s) were given" in week("2024-02-01", 10)
    assert verify(bundle_of(tournament), since=earlier).status == 0
    question = tournament.questions.first()
    tournament.questions.filter(pk=question.pk).update(tags=[*question.tags, "easy"])
    assert "The public record has no entry" in verify(bundle_of(tournament), since=earlier).err


def test_a_place_stays_unnamed_if_a_fixed_board_selects_by_that_name(week, tmp_path):
    week("2024-02-01", 10, "--tag", "location_name:California")
    write(tmp_path / "hub/auxiliary-data/locations.csv", "location,location_name\n06,California\nUS,United States\n")
    assert "2 stored question(s) were given" in week("2024-02-08", 20)
    assert not any("location_name:California" in each.tags for each in Question.objects.all())


def test_a_rule_needs_dates_and_a_hub(week, command, tmp_path):
    assert "needs a date in the column as_of" in week("", 10, "--revisions", "28d")
    assert "so as_of cannot" in week("2024-02-01", 10, "--revisions", "first", "--where", "as_of=2024-02-01")
    assert "in the future" in week("2099-01-01", 10)
    assert "--revisions: 'soon' is not latest, first" in week("", 10, "--revisions", "soon")
    (tmp_path / "plain.csv").write_text("question,probability,outcome\nRain,0.8,yes\n")
    assert "only a hub's target data" in command("score", tmp_path / "plain.csv", "--revisions", "first").err


def test_a_baseline_that_differs_from_a_stored_question_is_skipped_and_counted(week, tmp_path, monkeypatch):
    early, late = (output_path(tmp_path / "hub", "hub-baseline", number) for number in range(2))
    text = late.read_text()
    late.unlink()
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("markets.files.baseline_from._to_hold_back", lambda *_: set())
        week("2024-02-01", 10)
    late.write_text(text)
    early.write_text(early.read_text().replace("1200.0", "1300"))
    printed = week("2024-02-08", 20)
    assert "baselines of 2 question(s). They gave none in time on 2, which are left out. 3 of their" in printed
    assert outcomes() == ["20"] * 4


@pytest.mark.parametrize(("rule", "expected"), [("latest", "31"), ("first", "10"), ("30d", "20"), ("90d", "31")])
def test_an_oracle_of_one_version_yields_to_the_version_that_the_rule_takes(db, command, tmp_path, rule, expected):
    hub = make_hub(tmp_path / "hub")
    for path in hub.glob("model-output/*/*.csv"):
        first_row = path.read_text().splitlines()[1].split(",")
        start, end = first_row[0], first_row[4]
        append(path, "".join(f"{start},rate,1,US,{end},cdf,{edge},{edge / 50}\n" for edge in (15, 25)))
    tasks = [f"{end},{each}" for end in WEEKS[1:] for each in ("cases,06", "cases,US", "rate,US")]
    versions = {"2024-02-01": 10, "2024-02-08": 20, "2024-03-01": 30}
    series = [f"{as_of},{task},{value}" for as_of, value in versions.items() for task in tasks]
    oracle = [f"2024-03-01,{task},quantile,NA,31" for task in tasks]
    oracle += [f"2024-03-01,{end},rate,US,cdf,{edge},0" for end in WEEKS[1:] for edge in (15, 25)]
    header = "as_of,target_end_date,target,location"
    write(hub / "target-data/time-series.csv", "\n".join([f"{header},observation", *series]))
    write(
        hub / "target-data/oracle-output.csv", "\n".join([f"{header},output_type,output_type_id,oracle_value", *oracle])
    )
    printed = command("import", hub, "--baseline-from", "hub-baseline", "--tournament", "hub", "--revisions", rule)
    assert outcomes() == [expected] * 6, printed.err


def test_a_late_rule_reaches_the_outcomes_that_its_own_import_left_out(week):
    week("2024-01-25", "NA")
    Tournament.objects.update(revisions="")
    week("2024-02-08", 20)
    week("2024-02-01", 10, "--revisions", "first", "--where", "location=US")
    assert "2 of those outcomes revise" in week("2024-02-01", 10)
    assert outcomes() == ["10"] * 4


def test_stating_first_takes_no_version_that_came_out_after_the_stored_outcome(week):
    week("2024-01-25", "NA")
    Tournament.objects.update(revisions="")
    week("2024-02-01", 10)
    tomorrow = timezone.now().date() + timedelta(days=1)
    assert "4 stored outcome(s) differ" in week(tomorrow, 20, "--revisions", "first")
    assert outcomes() == ["10"] * 4


def test_an_outcome_given_ahead_of_the_data_yields_to_it(week, command, tmp_path):
    week("2024-01-25", "NA", "--revisions", "first")
    by_hand, by_file, annulled, _ = Tournament.objects.get(slug="hub").questions.all()
    resolve(by_hand, None, "15", "now", "An early figure.")
    resolve(annulled, None, "annulled", None, "Nobody reports it.")
    write(tmp_path / "early.csv", f'question,outcome\n"{by_file.key}",16\n')
    assert command("import", "--questions", tmp_path / "early.csv", "--tournament", "hub").status == 0
    assert "2 of those outcomes revise" in week(timezone.now().date() + timedelta(days=1), 10)
    assert outcomes() == ["10", "10", "10", "annulled"]


@pytest.mark.parametrize(
    "words", ["The hub's target data, in its version of 2024-02-01.", "Given in the imported file."]
)
def test_nothing_typed_passes_for_the_data(week, command, tmp_path, words):
    week("2024-01-25", "NA", "--revisions", "first")
    by_hand, by_file, *_ = Tournament.objects.get(slug="hub").questions.all()
    with pytest.raises(Refused, match="Give your own reason"):
        resolve(by_hand, None, "15", "now", f" {words} ")
    write(tmp_path / "early.csv", f'question,outcome,evidence\n"{by_file.key}",16,"{words}"\n')
    assert command("import", "--questions", tmp_path / "early.csv", "--tournament", "hub").status == 0
    assert "1 of those outcomes revise" in week(timezone.now().date() + timedelta(days=1), 10)
    assert outcomes() == ["10"] * 4


def test_revisions_head_the_weeks_changes(week, client):
    week("2024-02-01", 10, "--where", f"reference_date={WEEKS[0]}")
    week("2024-02-08", 20)
    *earlier, last = api().get(CHANGES).json()["results"]
    assert (earlier[-1]["act"], last["act"]) == ("imported", "revised")
    assert "<li>“cases: horizon 1, location 06, " in client.get("/t/hub/changes/").text
