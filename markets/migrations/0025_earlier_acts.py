from collections.abc import Iterator
from typing import Any

from django.db import migrations
from django.db.models import F, Min
from django.utils import timezone


def record_earlier_acts(apps: Any, schema_editor: Any) -> None:
    """Starts each tournament's public record with what the earlier tables remember."""
    RecordedAct = apps.get_model("markets", "RecordedAct")
    tournaments = apps.get_model("markets", "Tournament").objects.filter(is_journal=False)
    for tournament in tournaments:
        for made_at, act, what, reason, people in sorted(_acts_in(apps, tournament), key=lambda row: row[0]):
            entry = RecordedAct.objects.create(
                tournament=tournament, made_at=made_at, act=act, what=what, reason=reason
            )
            Named = RecordedAct.people.through
            Named.objects.bulk_create((Named(recordedact=entry, participant_id=pk) for pk in people), batch_size=1000)
    tournaments.update(revision=F("revision") + 1)


def _acts_in(apps: Any, tournament: Any) -> Iterator[tuple]:
    Forecast, Removal, TeamMember = (apps.get_model("markets", name) for name in ("Forecast", "Removal", "TeamMember"))
    people = tournament.participants.all()
    began_at = tournament.questions.aggregate(first=Min("frozen_at"))["first"]
    imported = Forecast.objects.filter(participant__in=people.exclude(kind="market"), is_imported=True)
    if authors := list(imported.values_list("participant", flat=True).distinct()):
        what = "had forecasts imported, on dates that were not kept"
        yield began_at or tournament.created_at, "imported", what, "", authors
    for removal in Removal.objects.filter(participant__in=people).order_by("id"):
        yield removal.removed_at, "removed", "was removed from the tournament", removal.reason, [removal.participant_id]
        if removal.readmitted_at:
            yield removal.readmitted_at, "readmitted", "was let back in", "", [removal.participant_id]
    for person in people.exclude(disqualification=""):
        made_at = person.moderated_at or person.joined_at
        yield made_at, "disqualified", "was disqualified", person.disqualification, [person.pk]
    for member in TeamMember.objects.filter(participant__in=people).select_related("participant"):
        if member.is_late:
            what = f"joined the team {member.team}, for the questions that open later"
            yield member.joined_at, "joined_team", what, "", [member.pk]
        person = member.participant
        competes = tournament.models_compete if person.kind == "model" else tournament.organisers_compete
        is_unranked_organiser = person.user_id and (person.has_organised or person.kind == "model") and not competes
        if is_unranked_organiser and not began_at:
            member.delete()
            continue
        if is_unranked_organiser and not tournament.finished_at:
            member.left_at = member.left_at or timezone.now()
            what = f"left the team {member.team}, for the questions that open later"
            yield (
                member.left_at,
                "left_team",
                what,
                "An organiser or model that does not compete counts for no team.",
                [member.pk],
            )
        elif tournament.finished_at:
            member.left_at = min(
                filter(None, (member.left_at, person.removed_at, member.disqualified_at)), default=None
            )
        member.save(update_fields=["left_at"])


class Migration(migrations.Migration):
    dependencies = [
        ("markets", "0024_public_record"),
    ]

    operations = [migrations.RunPython(record_earlier_acts, migrations.RunPython.noop)]
