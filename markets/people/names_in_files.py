"""The names by which files find an imported forecaster, and the mending of one."""

import hashlib

from django.db import transaction

from markets.domain.errors import Conflict, Refused
from markets.domain.terms import LONGEST_NAME
from markets.files.cells.spelling import folded
from markets.files.dataset import Forecaster
from markets.models import Participant, Tournament
from markets.people.naming import LONGEST_REASON_FOR_MENDING, rename_on_record
from markets.storage.changes import lock_tournament, record_change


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
