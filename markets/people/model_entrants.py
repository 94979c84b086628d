"""Models: entrants that an organiser runs.

Each has an account of its own, which belongs to nobody and to one tournament. So its token carries none of an
organiser's rights, and its record outlasts any organiser's account.
"""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction

from accounts.models import User
from accounts.names import OFFICIAL_NAMES, has_invisible_character, passes_for_any
from accounts.services.tokens import issue_token, revoke_tokens
from markets.domain.attributes import attribute_changes_phrase, is_one_line, read_attributes
from markets.domain.errors import Conflict, Forbidden, Refused, batch_item
from markets.domain.public_record import Act
from markets.domain.terms import LONGEST_NAME
from markets.models import Participant, Tournament
from markets.people.naming import MARKET_NAME, TakenNames
from markets.people.participants import acting_organiser
from markets.record.entries import put_on_record
from markets.storage.changes import has_begun, lock_tournament, record_change

MOST_MODELS_AT_ONCE = 500
RANKED = "Models are ranked here, and other people's forecasts are sealed from organisers too."
UNRANKED = "Models are scored but not ranked here, since forecasting began before the first was entered."


def would_rank_models(tournament: Tournament) -> bool:
    """Say whether a model that is entered now would be ranked.

    Until models compete, organisers can read sealed forecasts, and so could pass them to a model.
    """
    return tournament.models_compete or not (has_begun(tournament) or tournament.model_entrants.exists())


def let_models_compete_if_allowed(tournament: Tournament) -> None:
    """Make models compete, if that is still allowed, just before some are entered.

    The caller has locked the tournament.
    """
    if not tournament.models_compete and would_rank_models(tournament):
        tournament.models_compete = True
        tournament.save(update_fields=["models_compete"])
        record_change(tournament.pk)


@transaction.atomic
def enter_models(
    tournament: Tournament, organiser: User | None, entries: Sequence[Mapping[str, Any]]
) -> list[tuple[Participant, str]]:
    """Enter all of the models or none, and return each with its token.

    Each entry has a `name` and perhaps `attributes`. The tokens cannot be recovered afterwards.
    """
    if not 0 < len(entries) <= MOST_MODELS_AT_ONCE:
        raise Refused(None, f"Enter 1 to {MOST_MODELS_AT_ONCE} models at a time.")
    _check_organiser(tournament, organiser)
    # A first forecast takes this lock too, so it is either seen here or sealed from the start.
    locked = lock_tournament(tournament.pk)
    if locked.is_journal:
        raise Refused(None, "A journal has one member, its owner.")
    if locked.finished_at:
        raise Conflict(None, "This tournament is finished, so it takes no more models.", "finished")
    let_models_compete_if_allowed(locked)
    taken = TakenNames(tournament.pk)
    entered = []
    for index, entry in enumerate(entries):
        with batch_item(index):
            name = _checked_name(entry["name"], taken)
            attributes = read_attributes(entry.get("attributes") or {})
        taken.add(name)
        model = Participant(tournament=tournament, name=name, kind=Participant.Kind.MODEL, attributes=attributes)
        entered.append((model, _issue_token(model)))
    tournament.models_compete = locked.models_compete
    if has_begun(locked):
        models = [model.pk for model, _ in entered]
        put_on_record(tournament.pk, Act.MODEL_ENTERED, "was entered by an organiser", models)
    record_change(tournament.pk)
    return entered


@transaction.atomic
def enter_or_correct_models(
    tournament: Tournament, entries: Sequence[Mapping[str, Any]], new_tokens: bool = False
) -> list[tuple[Participant, str]]:
    """Enter the models that are new, correct the others' attributes, and return all with tokens.

    This is for an operator's list that grows. A model that is there already has an empty token,
    unless `new_tokens` is set.
    """
    lock_tournament(tournament.pk)
    present = {model.name: model for model in tournament.model_entrants}
    rows, new = {}, []
    for entry in entries:
        if model := present.get(_collapse_spaces(entry["name"])):
            correct_attributes(model, entry.get("attributes") or {})
            rows[model.name] = model, replace_token(model, None) if new_tokens else ""
        else:
            new.append(entry)
    entered = enter_models(tournament, None, new) if new or not rows else []
    return [*rows.values(), *entered]


@transaction.atomic
def replace_token(model: Participant, organiser: User | None) -> str:
    """Give a model a new token, and return it.

    The earlier token stops working. A model that came from a bundle gets its first.
    """
    _check_organiser(model.tournament, organiser)
    lock_tournament(model.tournament_id)
    model.refresh_from_db()
    if model.kind != Participant.Kind.MODEL:
        raise Refused(None, f"'{model}' is not a model.")
    if model.user:
        revoke_tokens(model.user.tokens.all())
    return _issue_token(model)


@transaction.atomic
def correct_attributes(participant: Participant, written: object) -> Participant:
    """Change a participant's attributes.

    Those that are not mentioned stay, and an empty value removes one. Once a model has forecast, the change
    is in the public record.
    """
    lock_tournament(participant.tournament_id)
    participant.refresh_from_db()
    attributes = read_attributes(written, participant.attributes)
    if attributes != participant.attributes:
        if participant.kind == Participant.Kind.MODEL and participant.forecasts.exists():
            what = f"had its attributes changed: {attribute_changes_phrase(participant.attributes, attributes)}"
            put_on_record(participant.tournament_id, Act.ATTRIBUTES_CHANGED, what, [participant.pk])
        participant.attributes = attributes
        participant.save(update_fields=["attributes"])
        record_change(participant.tournament_id)
    return participant


def _check_organiser(tournament: Tournament, organiser: User | None) -> None:
    """Check that the user organises the tournament, and mark them as having done so.

    `organiser` is None where the operator acts from the shell.
    """
    if organiser is None:
        return
    if not tournament.is_organised_by(organiser):
        raise Forbidden(None, "Only this tournament's organisers can run models in it.", "permission_denied")
    acting_organiser(tournament.pk, organiser)


def _collapse_spaces(name: str) -> str:
    return " ".join(name.split())


def _checked_name(written: str, taken: TakenNames) -> str:
    name = _collapse_spaces(written)
    if not 0 < len(name) <= LONGEST_NAME:
        raise Refused("name", f"A model's name has 1 to {LONGEST_NAME} characters, unlike {name[:40]!r}.")
    if not is_one_line(name) or any(map(has_invisible_character, name.split())):
        raise Refused("name", f"{name!r} has a character that cannot be seen.")
    if passes_for_any(name, (MARKET_NAME, *OFFICIAL_NAMES)):
        raise Refused("name", f"'{name}' is reserved, or looks like a name that is.")
    if name in taken:
        raise Conflict("name", f"'{name}' is taken in this tournament, or looks like a name that is.", "unique")
    return name


def _issue_token(model: Participant) -> str:
    if model.user is None:
        account = User(username=f"model-{secrets.token_hex(8)}", is_model=True)
        account.set_unusable_password()
        account.save()
        model.user = account
        model.save()
    return issue_token(model.user, f"{model.tournament.slug}, model {model.pk}")
