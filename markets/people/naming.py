"""Participants' names: giving them out, hiding and mending them, and recognising them in files.

Each is given out once, and none can pass for another or for a board's own rows.
"""

import hashlib
from itertools import count

from django.db import transaction

from accounts.models import User
from accounts.names import BOARD_ROWS, all_skeletons, passes_for_any, skeletons
from markets.domain.errors import Conflict, Refused
from markets.domain.public_record import Act
from markets.domain.terms import LONGEST_NAME, LONGEST_REASON
from markets.files.cells.spelling import folded
from markets.files.dataset import Forecaster
from markets.models import Participant, Tournament
from markets.record.entries import put_on_record
from markets.storage.changes import lock_tournament, record_change

MARKET_NAME = "Market price"
# Leaves room for the earlier name, which the record puts in the same text.
LONGEST_REASON_FOR_MENDING = LONGEST_REASON - LONGEST_NAME - 50


class TakenNames:
    """The names that a tournament has given out, and their lookalikes.

    Use it with the tournament locked.
    """

    def __init__(self, tournament_id: int, apart_from: Participant | None = None) -> None:
        self.tournament_id = tournament_id
        holders = Participant.objects.filter(tournament=tournament_id)
        if apart_from:
            holders = holders.exclude(pk=apart_from.pk)
        rows = list(holders.values_list("name", "former_name"))
        # The empty name stands for those made only of characters that cannot be seen.
        self._current = all_skeletons(["", *BOARD_ROWS, *(name for name, _ in rows)])
        self._former = {digest for _, digests in rows for digest in digests}

    def __contains__(self, name: str) -> bool:
        if not self._current.isdisjoint(skeletons(name)):
            return True
        return not self._former.isdisjoint(_lookalike_digests(self.tournament_id, name))

    def add(self, name: str) -> None:
        self._current |= skeletons(name)

    def first_free(self, wanted: str) -> str:
        names = (wanted if number == 1 else f"{wanted} ({number})" for number in count(1))
        return next(name for name in names if name not in self)


@transaction.atomic
def hide_name(participant: Participant) -> None:
    """Replace a participant's name with a pseudonym.

    The name stays taken: a receipt names its forecaster, so `verify` would take that name on anyone
    else for tampering.
    """
    lock_tournament(participant.tournament_id)
    participant.refresh_from_db(fields=["name", "former_name"])
    if participant.has_pseudonym:
        return
    pseudonym = TakenNames(participant.tournament_id, apart_from=participant).first_free(participant.pseudonym)
    _rename(participant, pseudonym, hidden_name=participant.name)
    participant.recorded_acts.filter(act=Act.RENAMED).update(reason="Their earlier name is hidden.")


@transaction.atomic
def restore_name(participant: Participant) -> None:
    lock_tournament(participant.tournament_id)
    participant.refresh_from_db()
    if not participant.has_pseudonym:
        return
    name = name_to_restore(participant)
    if not name:
        raise Conflict("restore_name", "Their earlier name is no longer stored.", "erased")
    if Participant.objects.filter(tournament=participant.tournament_id, name=name).exclude(pk=participant.pk).exists():
        raise Conflict("restore_name", f"Someone else here is called {name}.", "unique")
    _rename(participant, name, hidden_name="")


def can_mend_name(participant: Participant) -> bool:
    """Say whether a participant's name came only from files, and so may be corrected.

    Anyone else may hold receipts, or has had their name hidden.
    """
    return participant.kind == Participant.Kind.IMPORTED and not participant.user_id and not participant.has_pseudonym


def names_barred_to_files(tournament_id: int, apart_from: Participant | None = None) -> TakenNames:
    """Return the tournament's names and every account's, none of which a file may use."""
    taken = TakenNames(tournament_id, apart_from)
    for name in User.objects.values_list("username", flat=True):
        taken.add(name)
    return taken


def is_free_for_mending(participant: Participant, name: str) -> bool:
    # Not even their own pseudonym, which would say that their name had been hidden.
    is_reserved = passes_for_any(name, [MARKET_NAME]) or name.partition(" (")[0] == participant.pseudonym
    return not is_reserved and name not in names_barred_to_files(participant.tournament_id, participant)


def rename_on_record(participant: Participant, name: str, reason: str) -> None:
    """Change an imported name, on the public record. The caller has locked the tournament."""
    if not can_mend_name(participant):
        raise Conflict("name", "Only a name that came from a file can be mended.", "not_imported")
    if not is_free_for_mending(participant, name):
        raise Conflict("name", f"“{name}” is taken or reserved, or looks like a name that is.", "unique")
    # The earlier name goes in the reason, which is the part of an entry that can be erased.
    reason = f"The name was “{participant.name}”. {reason}"
    _rename(participant, name, hidden_name="")
    put_on_record(participant.tournament_id, Act.RENAMED, "had their imported name mended", [participant.pk], reason)


def name_to_restore(participant: Participant) -> str:
    """Return the name that a participant's pseudonym replaced, or "" if it is unknown.

    Older pseudonyms kept only a hash of the name, by which an account's can still be recognised.
    """
    if participant.hidden_name or not (participant.has_pseudonym and participant.user):
        return participant.hidden_name
    username = participant.user.username
    return username if participant.former_name == _lookalike_digests(participant.tournament_id, username) else ""


def _rename(participant: Participant, name: str, hidden_name: str) -> None:
    given_up = _lookalike_digests(participant.tournament_id, participant.name)
    participant.former_name = sorted({*participant.former_name, *given_up})
    participant.name, participant.hidden_name = name, hidden_name
    participant.save(update_fields=["name", "hidden_name", "former_name"])
    record_change(participant.tournament_id)


def _lookalike_digests(tournament_id: int, name: str) -> list[str]:
    """Return the hashes of a name's lookalike forms.

    The name itself is not stored, since it has to go when its owner is erased.
    """
    return sorted(hashlib.sha256(f"{tournament_id}:{each}".encode()).hexdigest() for each in skeletons(name))


def name_digest(tournament: Tournament, person: Forecaster) -> str:
    """Return the hash by which imports recognise a forecaster's name or id.

    A hash is stored because it must outlive the person's erasure, or the same file would bring them
    back.
    """
    return hashlib.sha256(f"{tournament.pk}:{folded(person.identity)}".encode()).hexdigest()


def name_digests(participant: Participant) -> list[str]:
    return [participant.imported_as, *participant.also_imported_as]


def remember_digest(participant: Participant, digest: str) -> None:
    if digest in name_digests(participant):
        return
    if participant.imported_as:
        participant.also_imported_as = [*participant.also_imported_as, digest]
    else:
        participant.imported_as = digest
    participant.save(update_fields=["imported_as", "also_imported_as"])
    record_change(participant.tournament_id)


@transaction.atomic
def mend_name(participant: Participant, name: str, reason: str) -> None:
    """Give an imported forecaster another name, in public. A later file may have either."""
    tournament, name, reason = lock_tournament(participant.tournament_id), " ".join(name.split()), reason.strip()
    participant.refresh_from_db()
    if not 0 < len(name) <= LONGEST_NAME or name == participant.name:
        raise Refused("name", f"Give another name, of up to {LONGEST_NAME} characters.")
    if not 0 < len(reason) <= LONGEST_REASON_FOR_MENDING:
        raise Refused("why", f"Give a reason, of up to {LONGEST_REASON_FOR_MENDING} characters. It is public.")
    digest = name_digest(tournament, Forecaster(name))
    for other in tournament.participants.exclude(pk=participant.pk).exclude(imported_as=""):
        if digest in name_digests(other):
            raise Conflict("name", f"“{name}” is taken: in files, it stands for {other}.", "unique")
    rename_on_record(participant, name, reason)
    remember_digest(participant, digest)
