"""Every page of a random board says what the API says, and none contradicts another."""

import csv
import html
import io
import re
from decimal import Decimal
from itertools import permutations
from random import Random

import pytest
from django.utils.html import strip_tags

from brierboard.importing.running import ImportPlan, import_dataset
from markets.files.decoding.sources import InputFile
from markets.files.reader import read_dataset
from markets.models import TeamMember, Tournament
from markets.storage.changes import record_change
from markets.tournaments.running import finish_tournament
from scoring.presenting.formats import percent_text, score_text
from scoring.views import reports as report_views
from tests.harness.bundles import bundle_of
from tests.harness.factories import api, rescored

PAGE, API = "/t/cup/b/primary/", "/api/v1/tournaments/cup/leaderboards/primary/"
CLAIM, LAPSE, PROVEN = "more than luck", "proof can lapse", ("better", "worse")


def random_tournament(random):
    count, group_size = random.choice([4, 19, 25, 70, 70]), random.choice([1, 1, 3])
    outcomes = [random.random() < 0.5 for _ in range(count)]
    questions = "question,outcome,opens_at,closes_at,group,tags,baseline\n" + "".join(
        f"q{n},{int(outcome)},2025-0{1 + 3 * n // count}-01,2025-06-01,g{n % -(-count // group_size)},"
        f"part:{n % 2},{random.choice(['', 0.3])}\n"
        for n, outcome in enumerate(outcomes)
    )
    rules = random.choice([{}, {}, {"missing": "adjusted"}, {"missing": "common"}, {"metric": "log", "clip": None}])
    forecasts = "forecaster,question,forecast\n"
    names = [f"person{n}" for n in range(random.choice([1, 2, 3, 12]))]
    for name in names:
        miss, turnout = random.choice([0.1, 0.4, 0.5, 0.6, 0.9]), random.choice([1, 1, 0.9])
        for n in range(random.choice([count, count, count, count // 3])):
            if n == 0 or random.random() < turnout:
                error = min(max(random.gauss(miss, 0.15), 0), 1)
                forecasts += f"{name},q{n},{abs(outcomes[n] - error):.2f}\n"
    reference = names[-1] if len(names) > 1 and random.random() < 0.3 else None
    dataset = read_dataset(InputFile("f.csv", forecasts.encode()), InputFile("q.csv", questions.encode()))
    import_dataset(dataset, ImportPlan("cup", public=True, rules=rules, reference=reference))
    tournament = Tournament.objects.get(slug="cup")
    for place, person in enumerate(tournament.participants.exclude(name=reference)):
        TeamMember.objects.create(participant=person, team=f"team{place % 5}")
    record_change(tournament.pk)
    return finish_tournament(tournament) if random.random() < 0.5 else tournament


def words(markup):
    return " ".join(html.unescape(strip_tags(markup)).split())


def headline_of(page):
    return words(re.search(r'<section class="card headline">.*?</section>', page, re.DOTALL)[0])


def side_of(estimate):
    difference = float(estimate["difference"] or "nan")
    low, high = (difference, difference) if abs(difference) == float("inf") else estimate["interval"] or (0, 0)
    return (low > 1e-12) - (high < -1e-12)


def expected_label(entry):
    unclear = {-1: "Ahead, not proven", 0: "Could be luck", 1: "Behind, not proven"}[side_of(entry)]
    labels = {"better": "Proven better", "worse": "Proven worse", "unclear": unclear, "too_few": "Too few to judge"}
    return labels[entry["verdict"]]


def is_starred(entry, board):
    return entry["contender"] and not all(each["contender"] for each in board["entries"] if each["rank"])


def rows_of(page, part="tbody"):
    return page[page.index(f"<{part}>") : page.index(f"</{part}>")].split("<tr")[1:]


def downloaded(client, path):
    return list(csv.DictReader(io.StringIO(client.get(PAGE + path).text.lstrip("\ufeff"))))


def last_figures(rows):
    cells = (re.search(r'<td class="n">(?:<b>)?([^<]*)(?:</b>)?</td></tr>', row)[1] for row in rows)
    return [Decimal(text.replace("−", "-")) for text in cells]


@pytest.mark.parametrize("seed", range(30))
def test_the_pages_agree(db, client, verify, monkeypatch, seed):
    monkeypatch.setattr(report_views, "LINES_PER_PAGE", 30)
    tournament = random_tournament(Random(seed))
    rescored(tournament)
    board = api().get(API).json()
    check_board(client, board)
    check_embed(client, board)
    check_front_page(client, board)
    check_teams(client)
    for entry in board["entries"][:3]:
        check_card(client, board, entry)
    names = [entry["forecaster"] for entry in board["entries"][:3]] + [board["rules"]["reference"]]
    for first, second in permutations(filter(None, names), 2):
        check_head_to_head(client, board, first, second)
    for entry in board["entries"][:1]:
        check_baseline_and_crowd(client, board, entry)
    check_slices(client, board)
    assert verify(bundle_of(tournament)).status == 0


def check_board(client, board):
    page, embed = client.get(PAGE).text, client.get(f"{PAGE}embed/").text
    ranked = [entry for entry in board["entries"] if entry["rank"]]
    assert [(row["forecaster"], row["verdict"]) for row in downloaded(client, "board.csv")] == [
        (entry["forecaster"], entry["verdict"]) for entry in board["entries"]
    ]
    for entry in board["entries"]:
        [row] = [words(row) for row in page.split("<tr") if f">{entry['forecaster']}</a>" in row]
        assert score_text(entry["score"]) in row
        assert expected_label(entry) in row
        assert ("★" in row.split("How to read")[0]) == is_starred(entry, board)
        if entry["verdict"] in ("better", "worse"):
            side = -1 if entry["verdict"] == "better" else 1
            assert side_of(entry) == side
            assert side * (float(entry["score"]) - float(board["baseline"]["score"])) > 0
        if entry["rank"]:
            best, worst = entry["rank_range"]
            assert best <= entry["rank"] <= worst
            assert entry["contender"] == (best == 1)
    if not ranked:
        return
    leader, is_real = ranked[0], board["lead"] == "real"
    assert ("the lead is real" in page) == ("the lead is real" in embed) == is_real
    assert (CLAIM in page) == (is_real or leader["verdict"] == "better")
    counting = board["claims"]["questions"]
    assert (f"Verdicts rest on {counting} question" if counting else "No question counts") in headline_of(page)
    has_proof = is_real or any(each["verdict"] in PROVEN or "ahead_of_leader" in each for each in board["entries"])
    has_proof |= any(each.get("blend", {}).get("verdict") == "adds" for each in board["entries"])
    assert (LAPSE in headline_of(page)) == (LAPSE in embed) == (has_proof and not board["finished"])
    if is_real:
        assert leader["verdict"] != "too_few"
        assert [entry for entry in ranked if entry["contender"]] == [leader]
    if "leaders over the season" in page and board["rules"]["missing"] != "adjusted":
        assert f"{leader['forecaster']} {score_text(leader['score'])}</text>" in page
    table = page[page.index("<tbody>") : page.index("</tbody>")]
    before_baseline = table[: table.index('<tr class="reference">')]
    as_good = [entry for entry in ranked if float(entry["score"]) <= float(board["baseline"]["score"]) + 1e-12]
    assert before_baseline.count("<tr>") == len(as_good)


def check_embed(client, board):
    embed = client.get(f"{PAGE}embed/").text
    if not board["entries"]:
        return
    rows = [words(f"<tr{row}") for row in rows_of(embed) if 'class="reference"' not in row]
    for entry, row in zip(board["entries"][:10], rows, strict=True):
        assert row.startswith(str(entry["rank"] or "–"))
        assert all(text in row for text in (entry["forecaster"], score_text(entry["score"]), expected_label(entry)))
        assert ("★" in row) == is_starred(entry, board)
    leader = board["entries"][0]
    if board["rules"]["reference"]:
        beats_it = "proven to beat" in embed and not re.search("(Nobody|entrant) is proven to beat", embed)
        assert beats_it == any(entry["rank"] and entry["verdict"] == "better" for entry in board["entries"])
    else:
        assert (CLAIM in embed) == bool(leader["rank"] and leader["verdict"] == "better")


def check_front_page(client, board):
    front, ranked = words(client.get("/").text), sum(bool(entry["rank"]) for entry in board["entries"])
    if not ranked:
        assert "Nobody is ranked" in front
        return
    title = words(re.search(r'headline"><h2>(.*?)</h2>', client.get(PAGE).text)[1])
    if board["finished"]:
        assert " leads" not in front
        # A finished tournament is listed by its winner, which a board against a reference names second.
        race = re.search(r"Among the entrants, (.*?)\.( |$)", words(client.get(PAGE).text))
        title = race[1] if race else title
        title = title.replace(" leads", " wins").split(" share the lead")[-1]
    assert f"{title}. {board['entrants']} entrant" in front
    assert (f"({ranked} ranked)" in front) == (ranked < board["entrants"])
    assert f"{board['questions']['scored']} scored question" in front


def check_teams(client):
    served = api().get(f"{API}teams/").json()
    rows, baseline = rows_of(client.get(f"{PAGE}teams/").text), served["baseline"]["score"]
    expected = [(team["team"], team["score"]) for team in served["teams"]]
    if baseline is not None:
        ahead = sum(bool(team["rank"]) and float(team["score"]) <= float(baseline) + 1e-12 for team in served["teams"])
        expected.insert(ahead, ('class="reference"', baseline))
    for (name, score), row in zip(expected, rows, strict=True):
        assert name in row
        assert f">{score_text(score)}<" in row


def check_card(client, board, entry):
    page = client.get(f"{PAGE}f/{entry['entrant']}/").text
    report = api().get(f"{API}report/", {"forecaster": entry["forecaster"]}).json()
    assert {name: report[name] for name in entry} == entry
    if entry["difference"] is not None:
        heading = headline_of(page)
        assert (": proven" in heading) == (entry["verdict"] in ("better", "worse"))
        assert ("not proven" in heading) == ("not proven" in expected_label(entry))
        assert ("the baseline" in heading) == (board["rules"]["reference"] is None)
        assert (LAPSE in heading) == (entry["verdict"] in PROVEN and not board["finished"])
    if isinstance(entry["score"], float):
        every_line = []
        for number in range(1, -(-entry["answered"] // report_views.LINES_PER_PAGE) + 1):
            page = client.get(f"{PAGE}f/{entry['entrant']}/", {"page": number}).text
            accounting = page[page.index("Accounting of") :]
            lines = last_figures(rows_of(accounting))
            *elsewhere, total = last_figures(rows_of(accounting, "tfoot"))
            assert sum(lines + elsewhere) == total
            assert not re.search(r"\de-\d", words(page))
            every_line += lines
        assert sum(every_line) == total
        assert float(total) == pytest.approx(entry["score"], abs=0.00005 + 1e-11)


def check_baseline_and_crowd(client, board, entry):
    reference = board["rules"]["reference"]
    for first, judged in ((entry["forecaster"], entry), ("Crowd", board["crowd"])):
        if judged["score"] is None:
            continue
        compared = api().get(f"{API}compare/", {"a": first, "b": reference or "baseline"}).json()
        page = client.get(f"{PAGE}compare/", {"a": first, "b": reference or "baseline"}).text
        assert compared["forecasters"] == [first, reference or "Baseline"]
        assert compared["verdict"] in (judged["verdict"], "not_comparable")
        assert (f"{first} beats" in headline_of(page)) == (compared["verdict"] == "better")
        assert (f"favours {first}" in page) == bool(compared["interval"])
        if judged["coverage"] == 1 and judged["interval"]:
            assert compared["difference"] == pytest.approx(judged["difference"])
            assert compared["interval"] == pytest.approx(judged["interval"])


def check_head_to_head(client, board, first, second):
    compared = api().get(f"{API}compare/", {"a": first, "b": second}).json()
    heading = headline_of(client.get(f"{PAGE}compare/", {"a": first.capitalize(), "b": second}).text)
    entries = {entry["forecaster"]: entry for entry in board["entries"]}
    assert (f"{first} beats {second} by {CLAIM}" in heading) == (compared["verdict"] == "better")
    assert (f"{second} beats {first} by {CLAIM}" in heading) == (compared["verdict"] == "worse")
    if second == board["rules"]["reference"] and compared["overlap"]:
        assert compared["verdict"] == entries[first]["verdict"]
    elif first in entries and second in entries:
        assert side_of(compared) == {"better": -1, "worse": 1}.get(compared["verdict"], side_of(compared))
        answered_all = entries[first]["coverage"] == entries[second]["coverage"] == 1
        if board["lead"] == "real" and entries[first]["rank"] == 1 and entries[second]["rank"] and answered_all:
            assert compared["verdict"] == "better"


def check_slices(client, board):
    if not board["entries"] or board["questions"]["scored"] < 4:
        return
    table, page = api().get(f"{API}topics/?by=part").json(), client.get(f"{PAGE}topics/").text
    in_csv = {(row["forecaster"], row["tag"]): row for row in downloaded(client, "topics.csv?by=part")}
    for column, topic in enumerate(table["topics"]):
        tag = {"tag": topic["tag"]}
        sliced, sliced_page = api().get(API, tag).json(), client.get(PAGE, tag).text
        assert sliced["questions"]["scored"] == topic["count"]
        assert score_text(topic["baseline_score"]) == score_text(sliced["baseline"]["score"])
        assert not re.search(f"{CLAIM}|Proven|lead is real", sliced_page)
        cells = {row["forecaster"]: row["slices"][column] for row in table["rows"]}
        for entry in sliced["entries"]:
            cell = cells[entry["forecaster"]]
            for name in ("score", "skill", "coverage", "answered"):
                assert cell[name] == pytest.approx(entry[name])
            assert in_csv[entry["forecaster"], topic["tag"]]["score"] == str(cell["score"]).replace("None", "")
            [row] = [row for row in rows_of(page) if f">{entry['forecaster']}</a>" in row]
            shown = row.split("<td")[2 + column]
            assert f"<small>{score_text(entry['score'])}</small>" in shown
            assert (f"covers {percent_text(entry['coverage'])}" in html.unescape(shown)) == (cell["coverage"] < 1)
        for entry in sliced["entries"][:1]:
            check_links_from_slice(client, sliced_page, entry, topic)


def check_links_from_slice(client, sliced_page, entry, topic):
    def follow(page, text):
        return client.get(html.unescape(re.search(f'href="([^"]*)">{text}</a>', page)[1])).text

    card, tag = follow(sliced_page, entry["forecaster"]), {"tag": topic["tag"]}
    assert f"on {entry['answered']} of {topic['count']} questions" in card
    for page in (follow(sliced_page, "Head to head"), follow(card, "Compare with someone")):
        assert f'name="tag" value="{topic["tag"]}"' in page
    report = api().get(f"{API}report/", {"forecaster": entry["forecaster"]} | tag).json()
    assert {name: report[name] for name in entry} == entry
    assert sum(bool(line["forecasts"]) for line in report["lines"]) == entry["answered"]
    assert sum(each["count"] for each in report["calibration"]["bins"]) == entry["answered"]
    if isinstance(entry["score"], float):
        added = sum(line["contribution"] for line in report["lines"]) + report["adjustment"]
        assert added == pytest.approx(entry["score"])
    compared = api().get(f"{API}compare/", {"a": entry["forecaster"], "b": "Baseline"} | tag).json()
    assert (compared["overlap"], compared["verdict"]) == (entry["answered"], None)
