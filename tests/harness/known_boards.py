"""Small random tournaments, and their boards by plain arithmetic."""

from datetime import UTC, datetime, timedelta
from itertools import product
from statistics import mean
from typing import NamedTuple

START = datetime(2026, 1, 1, tzinfo=UTC)
TEAMS = ["Herons", "Otters", "Badgers", "Wrens", "Stoats", "Voles", "Kites", "Newts"]
PLACES = ["lido", "bridge", "library", "market", "tramway", "museum", "harbour", "theatre"]
EVENTS = ["reopen", "flood", "be sold", "expand", "win a prize"]


class Question(NamedTuple):
    number: int
    title: str
    day: datetime
    teams: list[str]
    outcome: int | None  # The option that happened. The first is yes or the home side, and the last is no or away.
    goals: tuple[int, int] | None


class Forecast(NamedTuple):
    question: Question
    who: str | None = None
    percents: tuple[int, ...] | None = None  # One for each option.
    time: datetime | None = None
    option: int | None = None  # In a file with a row for each option, this row's.

    @property
    def pick(self):
        return self.percents.index(max(self.percents))

    @property
    def loss(self):
        """The Brier score, half the sum of (p - y)²."""
        errors = [percent / 100 - (option == self.question.outcome) for option, percent in enumerate(self.percents)]
        return sum(error**2 for error in errors) / 2


class Tournament:
    """Forecasts with real but varied skill, some gaps, and some questions that are still unresolved."""

    def __init__(self, random, names, options, updates):
        self.random, self.names, self.options = random, names, options
        self.questions = self._questions()
        self.forecasts = [each for name in names for each in self._forecasts_by(name, updates)]
        self.last = {(each.who, each.question.number): each for each in sorted(self.forecasts, key=lambda f: f.time)}

    def board(self):
        """The number of resolved questions, and the entrants' mean losses from low to high."""
        scored = [each for each in self.last.values() if each.question.outcome is not None]
        scores = [mean(each.loss for each in scored if each.who == name) for name in self.names]
        return len({each.question.number for each in scored}), sorted(scores)

    def _questions(self):
        random, count = self.random, self.random.randint(6, 40)
        # Every option happens, so that no column of outcomes is constant.
        outcomes = [*range(self.options)] * 2
        unresolved = random.choice([0, 0.15])
        while len(outcomes) < count:
            outcomes.append(None if random.random() < unresolved else random.randrange(self.options))
        random.shuffle(outcomes)

        questions = []
        for index, (place, event) in enumerate(random.sample(list(product(PLACES, EVENTS)), count)):
            day, game = divmod(index, 3)
            if game == 0:
                playing = random.sample(TEAMS, 6)
            fewer = random.randint(0, 2)
            more = fewer + random.randint(1, 3)
            results = {0: (more, fewer), 1: (fewer, fewer), self.options - 1: (fewer, more), None: None}
            title, date = f"Will the {place} {event}?", START + timedelta(days=100 + day)
            teams = playing[2 * game : 2 * game + 2]
            questions.append(Question(index + 1, title, date, teams, outcomes[index], results[outcomes[index]]))
        return questions

    def _forecasts_by(self, name, updates):
        random = self.random
        # The first forecaster answers everything, so that every question has a forecast.
        gaps = 0 if name == self.names[0] else random.choice([0, 0.2])
        skill = random.uniform(0.3, 1.5)
        while True:
            forecasts = []
            for question in (each for each in self.questions if random.random() >= gaps):
                for day in random.sample(range(90), random.randint(1, updates)):
                    time = START + timedelta(days=day, minutes=random.randrange(1440))
                    forecasts.append(Forecast(question, name, self._percents(question, skill), time))
            # Luck must not hide the skill: a person tells the side of a forecast partly by how well it does.
            given = [each.percents[each.question.outcome] for each in forecasts if each.question.outcome is not None]
            if len(given) >= 4 and mean(given) > 100 / self.options + 4:
                return forecasts

    def _percents(self, question, skill):
        while True:
            leans = [skill * (option == question.outcome) for option in range(self.options)]
            weights = [self.random.lognormvariate(lean, 0.8) for lean in leans]
            percents = [round(100 * weight / sum(weights)) for weight in weights[1:]]
            percents.insert(0, 100 - sum(percents))
            # With a tie there would be no pick, and a bare 1 could be 1% or certainty.
            if min(percents) > 1 and percents.count(max(percents)) == 1:
                return tuple(percents)
