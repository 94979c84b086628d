"""What must hold after the faults. It reads the database directly, and scores with the library."""

import json
import math
import struct

import polars as pl
import psycopg

import brierboard

FORECASTS = """SELECT f.id, p.name, f.question_id, f.packed_values, f.submitted_at, f.is_imported
    FROM markets_forecast f JOIN markets_participant p ON p.id = f.participant_id ORDER BY f.id"""
RESOLUTIONS = """SELECT r.id, q.id::text, q.opens_at, q.closes_at, r.outcome, r.known_at
    FROM markets_resolution r JOIN markets_question q ON q.id = r.question_id"""
VERSIONS = """SELECT b.metric, b.horizon, v.number, v.standings, v.scored_questions, v.last_forecast_id
    FROM scoring_boardversion v JOIN scoring_board b ON b.id = v.board_id"""
FIGURES = ("rank", "score", "skill", "coverage", "answered", "peer")


def each_forecast_is_stored_once(database_url, acknowledged):
    """Check that the stored forecasts are exactly the acknowledged ones, since every client retried."""
    stored = [row[:4] for row in _forecasts(database_url) if not row[-1]]
    assert stored == sorted(acknowledged), set(stored) ^ set(acknowledged)
    return len(stored)


def each_version_equals_a_recomputation(database_url):
    names = dict(_rows(database_url, "SELECT id, name FROM markets_participant"))
    resolutions = {pk: row for pk, *row in _rows(database_url, RESOLUTIONS)}
    columns = ["id", "forecaster", "question", "forecast", "submitted_at", "imported"]
    forecasts = pl.DataFrame(_forecasts(database_url), columns, orient="row")
    versions = _rows(database_url, VERSIONS)
    for metric, horizon, number, standings, scored_questions, last_forecast_id in versions:
        scored = json.loads(scored_questions)
        rows = [resolutions[resolution_id] for _, resolution_id, _ in scored]
        questions = pl.DataFrame(rows, ["question", "opens_at", "closes_at", "outcome", "known_at"], orient="row")
        known = forecasts.filter(pl.col("id") <= last_forecast_id, pl.col("question").is_in([pk for pk, *_ in scored]))
        board = brierboard.score(known.drop("id", "imported"), questions, metric=metric, horizon=horizon, running=True)
        recomputed = {entry["forecaster"]: entry for entry in board.to_dict()["entries"]}
        published = {names[entry["entrant"]]: entry for entry in json.loads(standings)["entries"]}
        assert published.keys() == recomputed.keys(), (metric, horizon, number)
        for name, entry in published.items():
            for figure in FIGURES:
                assert _are_equal(entry[figure], recomputed[name][figure]), (metric, horizon, number, name, figure)
    return len(versions)


def the_bundle_only_adds(instance, latest, earlier):
    for bundle in earlier:
        assert instance.run("verify", latest, "--since", bundle).stdout.count("entries match") == 3


def _are_equal(one, other):
    return one == other or math.isclose(one, other, rel_tol=1e-12, abs_tol=1e-12)


def _forecasts(database_url):
    rows = _rows(database_url, FORECASTS)
    return [(pk, name, asked, *struct.unpack("<d", packed), *rest) for pk, name, asked, packed, *rest in rows]


def _rows(database_url, query):
    with psycopg.connect(database_url) as connection:
        return connection.execute(query).fetchall()
