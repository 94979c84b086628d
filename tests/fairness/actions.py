"""All that organisers and entrants can do to a tournament, with random details, through the real services."""

from datetime import timedelta

from django.utils import timezone

from accounts.models import User
from accounts.services.bots import create_bot
from markets.domain.times import iso
from markets.files.rosters import Invitee
from markets.forecasts.notes import hide_text, show_text
from markets.forecasts.submitting import Submission, submit_forecasts
from markets.models import Forecast, Participant, Proposal, Source
from markets.people.entry import readmit_member, remove_member
from markets.people.invitations import accept_invitation
from markets.people.model_entrants import correct_attributes, enter_models, enter_or_correct_models, replace_token
from markets.people.naming import hide_name, mend_name, restore_name
from markets.people.participants import add_member, answer_request_to_organise, update_participant
from markets.people.roster import add_to_roster, correct_entry, replace_invitation
from markets.people.teams import set_teams
from markets.personal_data.erasing import delete_account
from markets.questions.amendments import amend
from markets.questions.asking import create_questions, delete_question, update_question
from markets.questions.releases import publish_questions, release_due_questions
from markets.questions.resolutions import KeyedResolution, resolve, resolve_by_key
from markets.rounds import closing_prices, opening, rules
from markets.tournaments.running import create_tournament, finish_tournament, update_tournament
from markets.venues import polling
from markets.venues.proposals import confirm
from markets.venues.sources import drafts_from_market, market_forecaster, save_source
from scoring.services.boards import add_board_against, create_board, delete_board, update_board
from tests.harness.benchmarks import stock
from tests.harness.bundles import load
from tests.harness.factories import account, days

TEAMS = ["Red", "Blue"]
ACTIONS = {}


class NothingToActOn(Exception):
    pass


def action(weight=1):
    """Registers an action, with how many times a season tries it."""

    def register(function):
        function.weight = weight
        ACTIONS[function.__name__] = function
        return function

    return register


class Cast:
    """A tournament, and those who act in it."""

    def __init__(self, slug, random, clock, venues):
        self.random, self.clock, self.venues = random, clock, venues
        self.organiser = account(f"{slug}-organiser")
        self.people = [account(f"{slug}-{name}") for name in ("ann", "bo", "cy", "di", "ed")]
        self.people += [create_bot(self.people[0], f"{slug}-bot{number}") for number in (1, 2)]
        self.tournament = create_tournament(
            self.organiser,
            random.choice(["window", "close"]),
            slug=slug,
            title=slug,
            public=True,
            entry="open",
            organisers_compete=random.random() < 0.3,
        )
        # The accounts that agreed to organise, with their bots, and those that used someone else's invitation.
        self.consenting, self.impostors = set(), set()

    def pick(self, rows):
        if not (rows := list(rows)):
            raise NothingToActOn
        return self.random.choice(rows)

    def question(self, status=None):
        questions = self.tournament.questions.select_related("resolution")
        return self.pick(questions.with_status(status) if status else questions)

    def member(self, **where):
        places = self.tournament.participants.exclude(kind="market").exclude(user=self.organiser)
        return self.pick(places.filter(**where).order_by("pk"))

    def values_for(self, question):
        if question.type == "numeric":
            return sorted(self.random.sample(range(10), 2))
        return [self.random.randint(1, 99) / 100]

    def outcome_for(self, question):
        return str(self.random.randrange(10)) if question.type == "numeric" else self.random.choice(["yes", "no"])

    def forecast(self, user, question):
        submit_forecasts(user, [Submission(question.pk, self.values_for(question))])


@action(12)
def forecast(cast):
    question = cast.question("open")
    models = [model.user for model in cast.tournament.model_entrants if model.user]
    for user in cast.random.sample([*cast.people, cast.organiser, *models], 4):
        if not cast.tournament.participants.of_household(user).exclude(removed_at=None).exists():
            cast.forecast(user, question)


@action(2)
def withdraw(cast):
    own = Forecast.objects.filter(question__in=cast.tournament.questions.with_status("open"))
    own = own.exclude(participant__user=None)
    made = cast.pick(own.order_by("pk"))
    submit_forecasts(made.participant.user, [Submission(made.question_id, None)])


@action()
def hide_and_show_text(cast):
    made = cast.pick(Forecast.objects.filter(question__tournament=cast.tournament).order_by("pk"))
    hide_text(made, "Rude.")
    if cast.random.random() < 0.5:
        show_text(made)


@action(5)
def wait(cast):
    cast.clock.shift(timedelta(days=1))
    release_due_questions()


@action(6)
def resolve_plainly(cast):
    question = cast.pick(cast.tournament.questions.with_status("closed").filter(resolution=None))
    if cast.random.random() < 0.5:
        resolve(question, cast.organiser, cast.outcome_for(question), "deadline", "Seen.")
    else:
        resolve_by_key(
            cast.tournament, None, [KeyedResolution(question.key, cast.outcome_for(question), "now", "Seen.")]
        )


@action(2)
def resolve_early(cast):
    question = cast.question(cast.random.choice(["open", "closed", "resolved"]))
    known_at = min(timezone.now(), question.closes_at) - timedelta(hours=cast.random.choice([0.001, 5]))
    resolve(question, cast.organiser, cast.outcome_for(question), known_at, "It was known sooner.")


@action(2)
def reconsider(cast):
    question = cast.question(cast.random.choice(["resolved", "resolved", "open"]))
    outcome = cast.random.choice(["annulled", "disputed", "", cast.outcome_for(question)])
    resolve(question, cast.organiser, outcome, "now", "On reflection.")


@action(8)
def ask(cast):
    weight, lasts = cast.random.choice([(1, 1), (1, 2), (1, 3), (0, 1), (1000, 2 / 86_400)])
    terms = {"title": "Will it?", "closes_at": days(lasts), "weight": weight, "weight_reason": "It matters."}
    terms |= cast.random.choice([{}, {}, {"opens_at": days(0)}, {"type": "numeric", "baseline": [0, 9]}])
    terms |= cast.random.choice([{}, {}, {}, {"published": False}, {"release_at": days(lasts / 2), "opens_at": None}])
    [question] = create_questions(cast.tournament, [terms | {"tags": cast.random.choice([[], ["rain"]])}])
    if weight == 1000 and question.published:
        cast.forecast(cast.organiser, question)


@action()
def publish(cast):
    publish_questions(cast.tournament.questions.filter(pk=cast.question("draft").pk))


@action(2)
def edit_question(cast):
    edits = [{"tags": ["rain"]}, {"tags": []}, {"weight": 3}, {"closes_at": days(2)}, {"published": False}]
    update_question(cast.question(), **cast.random.choice(edits))


@action()
def drop_question(cast):
    delete_question(cast.pick(cast.tournament.questions.filter(frozen_at=None, resolution=None)))


@action()
def amend_question(cast):
    amend(cast.question("open"), cast.organiser, "Postponed.", cast.random.choice(["", iso(days(4))]))


@action(2)
def mend_title(cast):
    question = cast.pick(cast.tournament.questions.filter(published=True))
    amend(question, cast.organiser, "A typo.", title=cast.random.choice(["Will it?", "Will it, then?", "Shall it?"]))


@action(2)
def disqualify(cast):
    update_participant(cast.member(), disqualification="Peeked.")


@action(2)
def reinstate(cast):
    update_participant(cast.member(disqualification="Peeked."), disqualification="", reason="Cleared.")


@action(2)
def remove(cast):
    remove_member(cast.member(user__isnull=False), "Rude.")


@action(2)
def readmit(cast):
    readmit_member(cast.member(removed_at__isnull=False), "Apologised.")


@action(2)
def appoint(cast):
    user = cast.pick(cast.people)
    if not Forecast.objects.filter(participant__in=cast.tournament.participants.of_household(user)).exists():
        cast.consenting |= set((user.owner or user).household())
    add_member(cast.tournament, user, is_organiser=True)


@action()
def answer_appointment(cast):
    user, accepts = cast.member(is_asked_to_organise=True).user, cast.random.random() < 0.7
    answer_request_to_organise(cast.tournament, user, accepts)
    cast.consenting |= set((user.owner or user).household()) if accepts else set()


@action()
def dismiss_organiser(cast):
    update_participant(cast.member(is_organiser=True), is_organiser=False)


@action()
def rename(cast):
    place = cast.member()
    (restore_name if place.has_pseudonym else hide_name)(place)


@action(2)
def mend_a_name(cast):
    """It also tries those who have accounts, and names that are taken."""
    place = cast.pick([*cast.tournament.participants.filter(kind="imported"), cast.member()])
    mend_name(place, cast.random.choice(["Stranger", "A. Stranger", "A. N. Other", cast.organiser.username]), "A typo.")


@action()
def leave(cast):
    user = cast.pick(person for person in cast.people[1:5] if not person.owner)
    delete_account(user)
    cast.people = [person for person in cast.people if person is not user]


@action(2)
def join_team(cast):
    place = add_member(cast.tournament, cast.pick([*cast.people, cast.organiser]))
    place = cast.pick([place, place, *cast.tournament.model_entrants])
    set_teams(cast.tournament.pk, [(place, cast.random.choice([*TEAMS, ""]))])


@action(2)
def invite(cast):
    name = f"Pupil {cast.tournament.roster.count()}"
    add_to_roster(cast.tournament, [Invitee("row 1", "", name, "", cast.random.choice(TEAMS))])
    accept_invitation(
        cast.tournament, cast.tournament.roster.last().code, account(f"{cast.tournament.slug}-{name[6:]}")
    )


@action(2)
def accept_free_link(cast):
    """Perhaps with the account that had used the earlier link, or someone else's."""
    entry = cast.pick(cast.tournament.roster.filter(participant=None))
    pupils = User.objects.filter(username__regex=rf"^{cast.tournament.slug}-[0-9]+$").order_by("pk")
    accept_invitation(cast.tournament, entry.code, cast.pick([*pupils, *cast.people[:2]]))


@action()
def correct_roster(cast):
    entry = cast.pick(cast.tournament.roster.all())
    correct_entry(entry, email="", name=entry.name, external_id="", team=cast.random.choice(TEAMS))


@action()
def make_new_link(cast):
    entry = cast.pick(cast.tournament.roster.exclude(participant=None))
    replace_invitation(entry)
    if not cast.tournament.finished_at:
        cast.impostors.add(entry.participant_id)


@action(2)
def enter_model(cast):
    entry = {"name": f"model {cast.tournament.model_entrants.count()}"}
    if cast.random.random() < 0.5:
        enter_models(cast.tournament, cast.organiser, [entry])
    else:
        enter_or_correct_models(cast.tournament, [entry])


@action()
def look_after_model(cast):
    model = cast.member(kind=Participant.Kind.MODEL)
    correct_attributes(model, {"knowledge_cutoff": "2030"})
    replace_token(model, cast.organiser)


@action(4)
def import_sheet(cast):
    """It writes into accounts and models, and adds strangers, with times from any part of a question's life."""
    question = cast.pick(cast.tournament.questions.filter(published=True, type="binary"))
    entered = User.objects.filter(participations__forecasts__question=question, is_model=False).order_by("pk")
    names = [
        "stranger",
        *(model.name for model in cast.tournament.model_entrants),
        *(each.username for each in entered),
    ]
    end = min(timezone.now(), question.closes_at)
    when = end - (end - question.created_at) * cast.random.choice([0, 0.5, 1])
    row = f'{cast.pick(names)},"{question.key}",{cast.values_for(question)[0]},{iso(when)}'
    load(f"forecaster,question,forecast,submitted_at\n{row}\n".encode(), cast.tournament.slug, link_accounts=True)


@action(2)
def add_board(cast):
    references = [None, None, *cast.tournament.participants.order_by("pk")[1:3]]
    choices = [
        {"horizon": "open"},
        {"tag": ["rain"]},
        {"missing": "adjusted"},
        {"metric": "interval"},
        {"is_primary": True},
    ]
    create_board(cast.tournament, reference=cast.pick(references), **cast.random.choice(choices))


@action()
def edit_board(cast):
    edits = [{"title": "Renamed"}, {"min_coverage": 0.2}, {"is_primary": True}]
    update_board(cast.pick(cast.tournament.boards.all()), **cast.random.choice(edits))


@action()
def drop_board(cast):
    delete_board(cast.pick(cast.tournament.boards.all()))


@action()
def change_settings(cast):
    settings = [{"organisers_compete": not cast.tournament.organisers_compete}, {"open_crowd": True}]
    update_tournament(cast.tournament, **cast.random.choice([*settings, {"timezone": "Asia/Tokyo"}]))


@action(2)
def state_rule(cast):
    hours = cast.random.choice([24, 24, 0.1])
    rule = rules.checked_rule(venues=["manifold"], count=2, every_days=3, hours_to_answer=hours)
    rules.state_rule(cast.tournament, rule, cast.random.choice(["", "now"]))
    _open_rounds(cast)


@action()
def stop_rounds(cast):
    cast.pick(cast.tournament.round_rules.filter(ended_at=None))
    rules.stop_rounds(cast.tournament)


@action()
def pick_round(cast):
    market = _new_markets(cast)[0]
    rules.request_round(cast.tournament, [market.url], iso(days(cast.random.choice([1.5, 20 / 86_400]))))
    _open_rounds(cast)


@action()
def open_due_round(cast):
    cast.pick(cast.tournament.round_rules.filter(ended_at=None, next_round_at__lte=timezone.now()))
    _open_rounds(cast)


@action(2)
def read_deadline_prices(cast):
    for question_id in list(closing_prices.PRICE_LOOKUPS.claim()) or cast.pick([]):
        closing_prices.look_up_price(question_id)


@action()
def settle_at_the_venue(cast):
    question = cast.pick(cast.tournament.questions.exclude(round=None).filter(resolution=None))
    cast.venues.settle("manifold", question.connected_source.market, cast.random.choice(["yes", "no", "cancelled"]))
    cast.clock.shift(timedelta(hours=7))
    while jobs := list(polling.POLLS.claim()):
        for job in jobs:
            polling.poll(job)
    for proposal in Proposal.objects.filter(question=question, is_pending=True, is_alert=False):
        confirm(proposal, cast.organiser)


@action()
def draft_from_a_market(cast):
    """Its price is then polled, and a board compares everyone with it."""
    drafts_from_market(cast.tournament, _new_markets(cast)[0].url)
    add_board_against(market_forecaster(cast.tournament.pk))


@action()
def link_market(cast):
    question = cast.pick(cast.tournament.questions.filter(type="binary", connected_source=None, resolution=None))
    save_source(Source(question=question), kind="manifold", market=_new_markets(cast)[0].id)
    assert not question.is_frozen, "A market was chosen after the forecasts were in."


@action(0)
def finish(cast):
    finish_tournament(cast.tournament)


def _new_markets(cast):
    return stock(cast.venues, 2, first=len(cast.venues.markets["manifold"]) + 1, settles_at=days(20))


def _open_rounds(cast):
    _new_markets(cast)
    rules.schedule_due_rounds()
    for round_id in opening.ROUNDS.claim():
        opening.open_round(round_id)
