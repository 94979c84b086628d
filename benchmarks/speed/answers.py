"""Blends, lead times, topics, details and figures, through the command, the API and the pages."""

from unittest.mock import patch

from benchmarks.speed.data import synthetic, write_files
from benchmarks.speed.files import run
from benchmarks.speed.pairs import interleaved, row, seconds

LEAD_TIMES = "21d,14d,7d,3d,1d"
REFERENCE = "f0"


def report(folder, size, pairs):
    """Time each on the tournament of this size, which must be published, beside `score` on its files."""
    dataset, folder = synthetic(size), folder / size
    folder.mkdir()
    write_files(dataset, folder)
    _report_blend(dataset, size, pairs)
    command = ["brierboard", "score", folder / "forecasts.csv", "--questions", folder / "questions.csv"]
    board, page = f"/api/v1/tournaments/{size}/leaderboards/primary/", f"/t/{size}/b/primary/"
    for name, work, target in [
        ("Five lead times: `score`", lambda: run(*command, "--lead-times", LEAD_TIMES), 3),
        ("Five lead times: the API", lambda: _get(f"{board}lead-times/?lead_times={LEAD_TIMES}"), 3),
        ("Five lead times: the page", lambda: _get(f"{page}lead-times/"), 3),
        ("By lead: `score`", lambda: run(*command, "--by", "lead"), 2),
        ("By lead: the page", lambda: _get(f"{page}topics/?by=lead"), 2),
        ("Details: `score`", lambda: run(*command, "--details", folder / "details.csv"), 2),
        ("Details: the API", lambda: _get(f"{board}details/"), 2),
        ("Figures: `score`", lambda: run(*command, "--figures", folder / "figures"), 2),
        ("Figures: the page", lambda: _get(f"{page}figures/"), 2),
    ]:
        pair = interleaved(lambda work=work: seconds(work), lambda: seconds(run, *command), pairs, warm_up=False)
        row(f"{name}, {size}", "plain `score`", pair, "s", target)


def _get(address):
    """Run a view as the worker does for its first reader."""
    from django.core.cache import caches
    from django.test import Client

    from markets.web.context import IN_A_WORKER

    caches["pages"].clear()
    response = Client().get(address, SERVER_NAME="localhost", **{IN_A_WORKER: True})
    assert response.status_code == 200, (address, response.status_code)


def _report_blend(dataset, size, pairs):
    """Time publishing a board with a reference, beside the same with no blends judged."""
    from benchmarks.speed.rescoring import make_stale, tournament_id
    from brierboard.importing.running import ImportPlan, import_dataset
    from scoring.models import Board
    from scoring.pipeline.rescoring import rescore

    slug = f"{size}-reference"
    import_dataset(dataset, ImportPlan(slug, public=True, reference=REFERENCE))
    pk = tournament_id(slug)
    Board.objects.filter(tournament=pk, is_primary=False).delete()

    def publish():
        Board.objects.filter(tournament=pk).update(published=None)
        make_stale(pk)
        return seconds(rescore, pk)

    def without_blends():
        with patch("scoring.core.standings.board.judge_blends", lambda results, grid, *_: [None] * len(grid.ids)):
            return publish()

    row(
        f"Publishing a board with a reference, {size}",
        "with no blends",
        interleaved(publish, without_blends, 3 * pairs),
        "s",
        1.1,
    )
