"""A board as text for a terminal."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import IO

from rich.cells import cell_len

from scoring.core.outputs import Bin, Calibration
from scoring.core.rules import Rules
from scoring.presenting.blends import BLEND_MEANING, blend_sentence, blend_share_text, blend_verdict_text, echo_sentence
from scoring.presenting.board import reference_figures
from scoring.presenting.charts.calibration import filled_tables, level_text
from scoring.presenting.claims import baseline_note, comparison_headline, headline, opponent_of
from scoring.presenting.formats import (
    NONE,
    addends_text,
    growth_text,
    hits_text,
    interval_text,
    percent_text,
    points_text,
    rank_range_text,
    score_text,
    signed_text,
    skill_text,
    weight_text,
)
from scoring.presenting.lead_times import lead_time_name, lead_time_sentences, points_by_entrant
from scoring.presenting.naming import organisers_mark
from scoring.presenting.shapes import (
    Comparison,
    LeadTimes,
    NamedEntry,
    OfflineStandings,
    Report,
    TopicTable,
    topic_tables,
)
from scoring.presenting.wording import (
    BINS_OVERLAP,
    HYPOTHETICAL_GROWTH,
    LEFT_OUT,
    board_title,
    clipping_sentences,
    cutoff_verb,
    standing_text,
    why_empty,
)

LINE_MARKS = {"before_cutoff": " (before cut-off)", "withdrawn": " (withdrawn)"}


def printable(text: str) -> str:
    """Replace unprintable characters, so that a name cannot send commands to the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def print_notes(notes: Iterable[str], file: IO[str]) -> None:
    for note in notes:
        print(printable(note), file=file)


def print_board(board: OfflineStandings) -> None:
    rules = Rules.from_json(board["rules"])
    print(f"{board_title(rules)}: {board['questions']['scored']:,} question(s) scored. Lower is better.")
    if clipping := clipping_sentences(board):
        print(clipping)
    if board["entries"]:
        title, detail, notes = headline(board)
        about_reference = [baseline_note(board, [])] if board["rules"]["reference"] else []
        print_notes([f"{title}. {detail}", *about_reference, *notes], sys.stdout)
    else:
        print(why_empty(Counter(item["reason"] for item in board["questions"]["excluded"])))
    print()
    header = [
        "Rank",
        "Forecaster",
        "Score",
        "Skill",
        "Answered" if rules.numeric else "Coverage",
        "Own score",
        "Ranks (95%)",
        f"Against {opponent_of(board)} (95%)",
        "",
    ]
    if rules.numeric:
        header[6:6] = [f"In {rules.level * 100:g}% range", "Mean width", "Interval score"]
    figures = reference_figures(board)
    header[6:6] = [name.capitalize() for name in figures if name != "blend"]
    rows = [_entry_row(entry, board, rules.numeric) for entry in board["entries"]]
    if any(entry["clipped"] for entry in board["entries"]):
        header.insert(6, "Clipped")
        for row, entry in zip(rows, board["entries"], strict=True):
            row.insert(6, f"{entry['clipped']:,}")
    reference = board["rules"]["reference"]
    rows.append(["", "(crowd)", score_text(board["crowd"]["score"]), skill_text(board["crowd"]["skill"])])
    rows.append(
        ["", f"(reference: {reference})" if reference else "(baseline)", score_text(board["baseline"]["score"])]
    )
    print_table(header, rows, left={1, len(header) - 1})
    if "distance" in figures:
        print("Distance is the mean gap to the reference's probabilities, in points. Near 0, they echo it.")
    if "growth" in figures:
        print(HYPOTHETICAL_GROWTH)
    if "blend" in figures:
        _print_blends(board["entries"], opponent_of(board))
    _print_cutoffs(board["entries"])
    if rules.numeric:
        _print_split(board["entries"])
    for entry in board["entries"]:
        if calibration := entry.get("calibration"):
            _print_calibration(entry["forecaster"], calibration)
    if calibration := board["crowd"].get("calibration"):
        _print_calibration("the crowd", calibration)
        print(BINS_OVERLAP)
    if "report" in board:
        _print_report(board["report"], reference or "Baseline")
    if "comparison" in board:
        _print_comparison(board["comparison"], board)
    for table in topic_tables(board):
        _print_topics(table, reference or "baseline")
    if "lead_times" in board:
        _print_lead_times(board["lead_times"], reference)
    for reason, count in Counter(item["reason"] for item in board["questions"]["excluded"]).items():
        print(f"Left out: {count:,} question(s). {LEFT_OUT[reason]}.")


def _entry_row(entry: NamedEntry, board: OfflineStandings, numeric: bool) -> list[str]:
    ranges = [hits_text(entry), score_text(entry["mean_width"]), score_text(entry["interval_score"])] if numeric else []
    return [
        str(entry["rank"] or "–"),
        entry["forecaster"] + organisers_mark(entry),
        score_text(entry["score"]),
        skill_text(entry["skill"]),
        percent_text(entry["coverage"]),
        score_text(entry["own_score"]),
        *([points_text(entry["distance"])] if "distance" in entry else []),
        *([growth_text(entry["growth"])] if "growth" in entry else []),
        *ranges,
        rank_range_text(entry["rank_range"]),
        interval_text(entry["interval"]),
        standing_text(entry, board),
    ]


def _print_blends(entries: Sequence[NamedEntry], reference: str) -> None:
    print(f"\n{BLEND_MEANING}")
    rows = [[entry["forecaster"], blend_share_text(entry), blend_verdict_text(entry)] for entry in entries]
    print_table(["Forecaster", "Share of the best blend", f"Improves {reference}?"], rows, left={0, 2})


def _print_cutoffs(entries: Sequence[NamedEntry]) -> None:
    for entry in entries:
        if count := entry.get("before_cutoff"):
            name = printable(entry["forecaster"])
            print(f"{name} answered {count:,} question(s) that {cutoff_verb(entry)} before its knowledge cut-off.")


def _print_split(entries: Sequence[NamedEntry]) -> None:
    rows = [
        [
            entry["forecaster"],
            score_text(entry["own_score"]),
            *map(score_text, (entry["spread"], entry["overprediction"], entry["underprediction"], entry["relative"])),
            *map(percent_text, (entry["in_50_range"], entry["in_90_range"])),
        ]
        for entry in entries
        if entry["spread"] is not None
    ]
    if rows:
        header = ["Forecaster", "Own score", "= Spread", "+ Overprediction", "+ Underprediction", "Relative skill"]
        print_table([*header, "In 50% range", "In 90% range"], rows, left={0})


def _print_calibration(name: str, calibration: Calibration) -> None:
    for table, bins in filled_tables(calibration):
        print(printable(f"Calibration of {name}, on {table.subject}"))
        rows = [_bin_row(each) for each in bins if each["count"]]
        print_table(["Bin", "Questions", "Said", "Happened", "95% interval", ""], rows, left={0})
    if parts := calibration["decomposition"]:
        print(
            f"Brier {score_text(parts['brier'])} = miscalibration {score_text(parts['miscalibration'])} "
            f"− discrimination {score_text(parts['discrimination'])} + uncertainty {score_text(parts['uncertainty'])}\n"
        )


def _bin_row(each: Bin) -> list[str]:
    return [
        f"{each['low']:.0%} to {each['high']:.0%}",
        str(each["count"]),
        percent_text(each["mean_stated"]),
        percent_text(each["hit_rate"]),
        " to ".join(map(percent_text, each["interval"] or ())),
        "thin" if each["thin"] else "",
    ]


def _print_report(report: Report, opponent: str) -> None:
    print(printable(f"Report on {report['forecaster']}"))
    if (distance := report.get("distance")) is not None:
        print(printable(f"{echo_sentence(distance, opponent)} {blend_sentence(report, opponent)}".strip()))
    slices = [
        [each["name"], str(each["count"]), score_text(each["score"]), score_text(each["baseline_score"])]
        for each in report["slices"]["quarters"] + report["slices"]["tags"]
    ]
    print_table(["Slice", "Questions", "Score", opponent], slices, left={0})
    levels = [
        [level_text(each["level"]), str(each["count"]), percent_text(each["observed"])]
        for each in report["quantile_coverage"]
    ]
    if levels:
        print_table(["Quantile", "Questions", "Outcomes at or below"], levels, left={0})
    parts = [*(line["contribution"] for line in report["lines"]), report["adjustment"]]
    (*adds, adjustment), total = addends_text(parts, report["score"])
    lines = [
        [
            *(
                line["question"] + "".join(mark for name, mark in LINE_MARKS.items() if line.get(name)),
                str(line["forecast_count"]),
                percent_text(line["coverage"]),
                weight_text(line["weight"]),
            ),
            *(score_text(line["loss"]), score_text(line["baseline_loss"]), text),
        ]
        for line, text in zip(report["lines"], adds, strict=True)
    ]
    blanks = [""] * 5
    if report["adjustment"]:
        lines.append(["(adjustment)", *blanks, adjustment])
    lines.append(["(score)", *blanks, total])
    print_table(["Question", "Forecasts", "Coverage", "Weight", "Loss", opponent, "Adds"], lines, left={0})


def _print_comparison(compared: Comparison, board: OfflineStandings) -> None:
    title, detail, _ = comparison_headline(compared, board)
    print_notes(filter(None, [title, detail]), sys.stdout)
    if compared["scores"]:
        print(f"Difference {signed_text(compared['difference'])}; 95% interval {interval_text(compared['interval'])}.")
        rows = [[each["question"], *map(score_text, each["losses"])] for each in compared["deciding"]]
        rows.append(["(all shared questions)", *map(score_text, compared["scores"])])
        print_table(["Question", *compared["forecasters"]], rows, left={0})


def _print_topics(table: TopicTable, opponent: str) -> None:
    print(printable(f"Score, and skill, by {table['by']}. Slices like these prove nothing."))
    topics = table["topics"]
    rows = [
        [
            row["forecaster"],
            *(f"{score_text(each['score'])} ({skill_text(each['skill'])})" if each else NONE for each in row["slices"]),
        ]
        for row in table["rows"]
    ]
    rows.append([f"({opponent})", *(score_text(topic["baseline_score"]) for topic in topics)])
    rows.append(["(questions)", *(f"{topic['count']:,}" for topic in topics)])
    print_table(["Forecaster", *(topic["name"] for topic in topics)], rows, left={0})


def _print_lead_times(curve: LeadTimes, reference: str | None) -> None:
    print(printable(f"Score by lead time, and the 95% interval of its difference from {reference or 'the baseline'}."))
    print(printable(lead_time_sentences(curve, reference)))
    if not curve["questions"]:
        return
    points = curve["points"]
    rows = [
        [own[0]["forecaster"], *(f"{score_text(each['score'])} ({interval_text(each['interval'])})" for each in own)]
        for own in points_by_entrant(curve)
    ]
    rows.append([f"({reference or 'baseline'})", *(score_text(point["baseline"]) for point in points)])
    rows.append(["(already known)", *(f"{point['known']:,}" for point in points)])
    print_table(["Forecaster", *(lead_time_name(point["before"]) for point in points)], rows, left={0})


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], left: set[int]) -> None:
    lines = [[*map(printable, row), *[""] * (len(header) - len(row))] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (
            text + " " * (width - cell_len(text)) if place in left else " " * (width - cell_len(text)) + text
            for place, (text, width) in enumerate(zip(line, widths, strict=True))
        )
        print("  ".join(padded).rstrip())
    print()
