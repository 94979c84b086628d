"""A board's figures from files: what they draw, and the files that they make."""

import struct
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from itertools import combinations

import numpy as np
import polars as pl
import pytest
import resvg_py

import brierboard
from brierboard.library.figures import board_figures, report_figures, write_figures
from markets.domain.errors import Refused
from scoring.presenting.charts.axes import number_axis, time_axis
from scoring.presenting.charts.canvas import COLOURS, text_width
from tests.harness.drawings import Drawing, rows_of
from tests.harness.hubs import make_hub
from tests.harness.samples import ROOT

QUESTIONS = 40
HOSTILE = "=1+1\"'></text></svg><script>x</script>&"


def board_of(said, **options):
    """Three questions in four happen. Each forecaster says one thing, on every question or on the first few."""
    rows = [
        (name, f"q{number}", each[0] if isinstance(each, tuple) else each)
        for name, each in said.items()
        for number in range(each[1] if isinstance(each, tuple) else QUESTIONS)
    ]
    questions = [(f"q{n}", int(n % 4 > 0), str(date(2024, 1, 1) + timedelta(n))) for n in range(QUESTIONS)]
    return brierboard.score(
        pl.DataFrame(rows, ["forecaster", "question", "forecast"], orient="row"),
        pl.DataFrame(questions, ["question", "outcome", "closes_at"], orient="row"),
        **options,
    )


def figures_of(board, lead_times=None, **attributes):
    for name, values in attributes.items():
        for entry, value in zip(board.scored.standings["entries"], values, strict=False):
            entry.setdefault("attributes", {})[name] = value
    return board_figures(board.scored, board.dataset, "Our study", lead_times)


def test_the_scores_are_drawn_where_the_axis_says_with_intervals_from_the_baseline():
    board = board_of({"ann": 0.75, "bob": 0.6})
    figure = figures_of(board)["scores"]
    drawing, [ann, bob] = Drawing(figure.svg), board.standings["entries"]
    marks = [*drawing.markers("better")[:2], *drawing.markers("edge")]
    assert [drawing.across(x) for x, _ in sorted(marks, key=lambda at: at[1])[:2]] == pytest.approx(
        [0.1875, 0.21], abs=1e-4
    )
    [bar, *_] = drawing.lines(ann["verdict"] if ann["verdict"] == "better" else "edge")
    assert [drawing.across(x) - 0.25 for x, _ in bar] == pytest.approx(ann["interval"], abs=1e-4)
    assert "Our study · Brier score, whole window · 40 questions" in drawing.texts
    second = rows_of(figure.csv)[1]
    assert (second["forecaster"], float(second["score"])) == ("bob", pytest.approx(0.21))
    assert [float(second["interval_low"]), float(second["interval_high"])] == bob["interval"]


def test_against_a_reference_with_gaps_the_axis_has_the_difference():
    board = board_of({"ann": 0.7, "market": (0.6, 20)}, reference="market", needs_price=False)
    drawing = Drawing(figures_of(board)["scores"].svg)
    assert "Brier score less that of market" in drawing.texts
    assert drawing.across(drawing.markers("edge")[0][0]) == pytest.approx(0.19 - 0.21, abs=1e-4)


def test_calibration_overlays_the_first_five():
    figure = figures_of(board_of({f"f{n}": 0.75 - n / 10 for n in range(7)}))["calibration"]
    filled = [row for row in rows_of(figure.csv) if row["mean_stated"]]
    assert [(row["forecaster"], round(float(row["hit_rate"]), 9)) for row in filled] == [
        (f"f{n}", 0.75) for n in range(5)
    ]
    drawing = Drawing(figure.svg)
    assert drawing.read(drawing.markers("series-4")[0]) == pytest.approx((45, 75), abs=0.1)
    assert "the first 5 of 7 entrants" in drawing.words


def test_cost_and_release_date_are_drawn_for_those_who_have_them():
    board = board_of({"ann": 0.7, "bob": 0.4, "cy": 0.38})
    assert "cost" not in figures_of(board, cost=[2])
    figures = figures_of(board, cost=[2, 8], release_date=["2024", "2025-03", "2025-03-20"])
    drawing = Drawing(figures["cost"].svg)
    assert drawing.read(drawing.markers("edge")[0]) == pytest.approx((2, 0.19), abs=2e-3)
    assert {"ann", "bob", "cy"} & set(drawing.texts) == {"ann", "bob"}
    assert [row["release_date"] for row in rows_of(figures["release-date"].csv)] == ["2024", "2025-03", "2025-03-20"]


def test_the_lead_time_curve_has_the_reference_the_intervals_and_what_was_known():
    board = board_of({"ann": 0.7, "market": 0.6}, reference="market")
    ann = {name: board.standings["entries"][0][name] for name in ("entrant", "forecaster")}
    points = [
        {"before": f"{days}d", "days": days, "known": known, "baseline": baseline}
        | {"entries": [ann | {"score": baseline - 0.02, "difference": -0.02, "interval": [-0.05, 0.01]}]}
        for days, known, baseline in ((30, 0, 0.2), (1, 12, 0.1))
    ]
    figure = figures_of(board, {"questions": 33, "left_out": 7, "points": points})["lead-times"]
    drawing = Drawing(figure.svg)

    def heights(line):
        return pytest.approx([drawing.up(y) for _, y in line], abs=1e-4)

    assert [heights(line) for line in drawing.lines("series-1")] == [[0.18, 0.08], [0.15, 0.21], [0.05, 0.11]]
    assert heights(drawing.lines("ink")[0]) == [0.2, 0.1]
    assert {"30d", "0 known", "1d", "12 known", "market"} <= set(drawing.texts)
    assert {"30d", "0", "1d", "12"} <= set(Drawing(f"<both>{figure.inline}</both>").texts)
    assert "the same 33 questions" in drawing.words
    assert figure.csv.splitlines()[2] == "1d,1,33,12,ann,0.08,0.1,-0.02,-0.05,0.01"
    assert "lead-times" not in figures_of(board, {"questions": 0, "left_out": 40, "points": points})


def test_a_hubs_ranges_are_drawn_for_one_place(tmp_path):
    board = brierboard.score(make_hub(tmp_path / "hub"), baseline_from="hub-baseline")

    def ranges(place):
        return report_figures(board.scored, board.dataset, "Hub", board.report("a-arima"), place)["ranges"]

    assert "location:06" in ranges("").title
    figure = ranges("horizon:1, location:US, target:cases")
    assert [(row["time"][:10], row["outcome"], row["q0.05"], row["q0.5"]) for row in rows_of(figure.csv)] == [
        ("2024-01-13", "1000.0", "450.0", "900.0"),
        ("2024-01-20", "700.0", "450.0", "900.0"),
    ]
    drawing = Drawing(figure.svg)
    assert [drawing.up(y) for _, y in drawing.lines("ink")[0]] == pytest.approx([1000, 700], abs=1)
    assert [drawing.up(line[0][1]) for line in drawing.lines("series-1")[:3]] == pytest.approx([1350, 1125, 900], abs=1)
    with pytest.raises(Refused, match="One is 'horizon:1, location:06, target:cases'"):
        ranges("Mars")
    levels = [row for row in rows_of(figures_of(board)["calibration"].csv) if row["forecaster"] == "a-arima"]
    assert [float(row["observed"]) for row in levels] == [0, 0, 0.5, 1, 1]


def test_names_stay_text_in_every_file(tmp_path):
    figures = figures_of(board_of({HOSTILE: 0.7, "bob": 0.6}), cost=[1, 2])
    files = write_figures(figures, tmp_path / "new" / "folder")
    names = ("scores", "cost", "season", "calibration")
    assert [file.name for file in files] == [f"{name}.{end}" for name in names for end in ("svg", "png", "csv")]
    for svg, png, table in zip(files[::3], files[1::3], files[2::3], strict=True):
        drawing = Drawing(svg.read_text("utf-8"))
        assert "=1+1\"'></text>" in drawing.words
        assert not drawing.find("script")
        assert f"'{HOSTILE}" in {row["forecaster"] for row in rows_of(table.read_text("utf-8"))}
        size = struct.unpack(">II", png.read_bytes()[16:24])
        assert size == (2 * int(drawing.root.get("width")), 2 * int(drawing.root.get("height")))
    assert figures["scores"]._repr_svg_() == files[0].read_text("utf-8")


def test_a_title_with_characters_that_xml_forbids_still_makes_a_picture():
    board = board_of({"ann": 0.7})
    figure = board_figures(board.scored, board.dataset, "a\x00b\x1b\udc80c\uffff", None)["scores"]
    assert Drawing(figure.to_bytes("svg")).texts[1].startswith("a b  c")


def test_a_png_has_its_text_without_the_machines_fonts(monkeypatch):
    render = resvg_py.svg_to_bytes
    monkeypatch.setattr(
        resvg_py, "svg_to_bytes", lambda svg, **given: render(svg, **given | {"skip_system_fonts": True})
    )
    # The names are as long as each other, so only their letters can make the pictures differ.
    assert len({figures_of(board_of({name: 0.7}))["scores"].png for name in ("abc", "abd", "αβγ", "абв")}) == 4


def test_many_long_names_fit_at_every_width():
    said = {f"{'Wide-Model-Name-' * 8}v{n}": 0.5 + n / 200 for n in range(45)}
    figures = figures_of(board_of(said), cost=(10 ** np.linspace(-2, 2, 45)).tolist())
    names = [text for text in Drawing(figures["scores"].svg).texts if text.startswith("Wide")]
    assert len(set(names)) == len(rows_of(figures["scores"].csv)) == 40
    for figure in figures.values():
        for svg in Drawing(f"<both>{figure.inline}</both>").root:
            boxes = [text_box(text) for text in svg.iter("text") if not text.get("transform")]
            assert all(left > -1 and right < int(svg.get("viewBox").split()[2]) + 1 for left, right, _ in boxes)
            assert not [
                (a, b) for a, b in combinations(boxes, 2) if a[0] < b[1] and b[0] < a[1] and abs(a[2] - b[2]) < 11
            ]


def text_box(text):
    width = text_width(text.text)
    left = float(text.get("x")) - width * {None: 0, "middle": 0.5, "end": 1}[text.get("text-anchor")]
    return left, left + width, float(text.get("y"))


def test_an_infinite_score_has_a_row_and_no_mark():
    figures = figures_of(board_of({"ann": 0.7, "sure": 1.0}, metric="log", clip="none"))
    assert "∞" in Drawing(figures["scores"].svg).texts
    assert not [name for name, figure in figures.items() if "nan" in figure.svg or "inf" in figure.svg]


@pytest.mark.parametrize("values", [[0], [5, 5], [1e-13, 2e-13], [-3e14, 1e15], [1e9, 1e9 + 10], [0.1, 0.1 + 1e-17]])
def test_an_axis_holds_its_values_and_tells_its_ticks_apart(values):
    axis = number_axis(values, "")
    assert axis.low <= min(values) <= max(values) < axis.high
    assert len({label for _, label in axis.ticks}) == len(axis.ticks) > 1


@pytest.mark.parametrize(
    ("hours", "labels"),
    [
        (3, ["11:00", "12:00", "13:00"]),
        (72, ["31 Jan", "1 Feb", "2 Feb"]),
        (2400, ["Feb 2024", "Mar 2024", "Apr 2024"]),
    ],
)
def test_times_have_round_ticks(hours, labels):
    start = datetime(2024, 1, 30, 10, 20, tzinfo=UTC)
    assert [label for _, label in time_axis(start, start + timedelta(hours=hours), "").ticks][:3] == labels


def test_every_tone_has_a_dark_colour():
    dark = (ROOT / "brierboard/static/brierboard/charts.css").read_text().partition("scheme: dark")[2]
    assert [tone for tone in COLOURS if f".{tone} {{ color" not in dark] == []


def test_figures_need_no_django_and_only_a_png_loads_the_renderer():
    code = "import sys, brierboard.library.figures; print({'django', 'resvg_py'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
