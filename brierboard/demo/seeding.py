"""Creating the simulated tournaments that `brierboard demo` shows."""

from dataclasses import replace

import numpy as np
from django.db import transaction
from django.utils import timezone

from accounts.models import User
from brierboard.demo import benchmark
from brierboard.demo.forecasters import simulate_forecasts
from brierboard.demo.questions import simulate_questions
from brierboard.importing.running import ImportPlan, import_dataset
from markets.files.dataset import Dataset, QuestionRow
from markets.models import Tournament
from markets.questions.resolutions import resolve
from markets.tournaments.running import create_tournament
from scoring.pipeline.rescoring import rescore

SEED = 1950
MAIN_SLUG = "brierton"
TOURNAMENTS = [
    (
        MAIN_SLUG,
        "window",
        "The Brierton Cup",
        "Weekly questions about an invented town. Being right early counts.",
    ),
    (
        "class-contest",
        "close",
        "Class contest",
        "A short contest in which only the answer at the deadline counts.",
    ),
]
CLASS_QUESTIONS = 50
RESOLVED_LATER = 7


@transaction.atomic
def seed_demo() -> tuple[User, str]:
    """Create any demo tournament that is missing, and return the admin and the main one's slug."""
    admin, _ = User.objects.get_or_create(username="admin", defaults={"is_staff": True, "is_superuser": True})
    random, now = np.random.default_rng(SEED), timezone.now()
    if not Tournament.objects.filter(slug=benchmark.SLUG).exists():
        benchmark.seed_benchmark(admin, np.random.default_rng(SEED), now)
    for slug, horizon, title, description in reversed(TOURNAMENTS):
        if not Tournament.objects.filter(slug=slug).exists():
            questions = simulate_questions(random, now)[-CLASS_QUESTIONS if horizon == "close" else 0 :]
            tournament = create_tournament(
                admin,
                horizon,
                slug=slug,
                title=title,
                description=description,
                public=True,
                is_simulated=True,
            )
            _import_and_score(tournament, simulate_forecasts(random, questions, now), admin)
    return admin, MAIN_SLUG


def _import_and_score(tournament: Tournament, dataset: Dataset, admin: User) -> None:
    """Import the dataset into the tournament and score it.

    The last few questions are resolved afterwards, so that the boards have an earlier version.
    """
    later = {row.terms.key: row for row in [row for row in dataset.questions if row.outcome][-RESOLVED_LATER:]}
    earlier = [QuestionRow(row.terms) if row.terms.key in later else row for row in dataset.questions]
    import_dataset(replace(dataset, questions=earlier), ImportPlan(tournament.slug))
    rescore(tournament.pk)
    for question in tournament.questions.filter(key__in=later):
        row = later[question.key]
        resolve(question, admin, row.outcome, row.known_at, "Drawn by the simulation.")
    rescore(tournament.pk)
