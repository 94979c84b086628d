"""Who is in which team.

Teams freeze at the first forecast. After it, someone may join one, but cannot switch or choose to leave.
`take_out_of_team` is for those who may no longer count for theirs.
"""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from markets.domain.errors import Conflict, Forbidden, Refused, batch_item
from markets.domain.public_record import Act
from markets.domain.team_names import TeamNames, team_name
from markets.models import Participant, Question, RosterEntry, TeamMember, Tournament
from markets.models.questions import unsealed
from markets.record.entries import put_on_record
from markets.storage.changes import has_begun, lock_tournament, record_change

NO_TEAM_FOR_ORGANISERS = "An organiser or model that does not compete counts for no team."


def put_in_team(participant: Participant, team: str, was_listed: bool = False) -> None:
    """Put one participant in a team or, given an empty name, take them out of theirs."""
    try:
        set_teams(participant.tournament_id, [(participant, team)], was_listed)
    except Refused as refusal:
        refusal.item = None
        raise


@transaction.atomic
def set_teams(tournament_id: int, choices: Sequence[tuple[Participant, str]], were_listed: bool = False) -> list[str]:
    """Set the team of all of the participants or none, and return each one's team.

    A team that is returned may be an earlier spelling of the name that was given.

    Those who `were_listed` in their team on the roster, before the first forecast, are only slow to
    accept. They count from the start, until a question is unsealed and they could choose with
    hindsight.
    """
    tournament = lock_tournament(tournament_id)
    is_frozen = has_begun(tournament)
    current = dict(TeamMember.objects.of(tournament_id).values_list("pk", "team"))
    chosen_for = {participant.pk for participant, _ in choices}
    # Until the freeze, a team whose members are all given again can have its spelling corrected.
    names = TeamNames(team for pk, team in current.items() if is_frozen or pk not in chosen_for)
    settled: dict[int, str] = {}
    for index, (participant, typed) in enumerate(choices):
        with batch_item(index):
            if participant.pk in settled:
                raise Refused("forecaster", f"{participant} is given twice.")
            name = team_name(typed)
            settled[participant.pk] = name and names.settle(name)
            if settled[participant.pk] != current.get(participant.pk, ""):
                _check_may_change(tournament, participant, current.get(participant.pk, ""), is_frozen)
    if changes := {pk: team for pk, team in settled.items() if team != current.get(pk, "")}:
        is_late = is_frozen and (not were_listed or has_unsealed_a_question(tournament))
        TeamMember.objects.filter(pk__in=changes).delete()
        TeamMember.objects.bulk_create(
            TeamMember(participant_id=pk, team=team, is_late=is_late) for pk, team in changes.items() if team
        )
        if not were_listed:
            _copy_teams_to_roster(tournament_id, changes, is_frozen)
        update_disqualification_dates(tournament_id)
        if is_frozen:
            _record_joining(tournament_id, changes, is_late)
        record_change(tournament_id)
    return list(settled.values())


def has_unsealed_a_question(tournament: Tournament) -> bool:
    """Say whether any question that has weight and a forecast has been unsealed."""
    return tournament.questions.filter(unsealed(), weight__gt=0, frozen_at__isnull=False).exists()


def update_disqualification_dates(tournament_id: int) -> None:
    """Date team members' new disqualifications, and clear the dates of lifted ones.

    Call it after making or lifting one, with the tournament locked.
    """
    members = TeamMember.objects.filter(participant__tournament=tournament_id)
    members.filter(disqualified_at=None).exclude(participant__disqualification="").update(
        disqualified_at=timezone.now()
    )
    members.exclude(disqualified_at=None).filter(participant__disqualification="").update(disqualified_at=None)


def take_out_of_team(participant_id: int, reason: str, may_have_counted: bool = True) -> None:
    """End someone's time in their team. The caller has locked the tournament.

    They keep the questions that have opened, so that a team cannot shed a bad result. Until the
    teams are fixed, or unless they `may_have_counted`, they leave no trace.
    """
    member = TeamMember.objects.filter(pk=participant_id).select_related("participant__tournament").first()
    if member is None or member.participant.tournament.finished_at:
        return
    tournament = member.participant.tournament
    is_frozen, what = has_begun(tournament), f"left the team {member.team}"
    if not (is_frozen and may_have_counted):
        member.delete()
        what += ", and never counted for it"
    elif TeamMember.objects.filter(pk=participant_id, left_at=None).update(left_at=timezone.now()):
        what += ", for the questions that open later"
    else:
        return
    if is_frozen:
        put_on_record(tournament.pk, Act.LEFT_TEAM, what, [participant_id], reason)
    record_change(tournament.pk)


def take_back_into_team(participant: Participant, team: str) -> None:
    """Undo the end of someone's time in this team, once they prove to be the person invited."""
    tournament = participant.tournament
    if tournament.finished_at or participant.is_unranked_organiser(tournament):
        return
    member = TeamMember.objects.filter(pk=participant.pk, team__iexact=team).exclude(left_at=None)
    if member.update(left_at=None):
        what = f"rejoined the team {team}, as if they had not left"
        put_on_record(tournament.pk, Act.JOINED_TEAM, what, [participant.pk], "They accepted the new invitation.")


def check_counts_for_no_team(organiser: Participant, question: Question) -> None:
    """Refuse an organiser's forecast where it would still count for the team that they left."""
    could_open_at = question.opens_at or question.visible_since
    member = TeamMember.objects.filter(pk=organiser.pk, left_at__gte=could_open_at).first()
    if member and organiser.is_unranked_organiser(organiser.tournament):
        raise Forbidden(
            "question",
            f"This question opened while you were in {member.team}, and you now organise. "
            "What you had forecast by then stands for your team.",
            "organiser",
        )


def freeze_team_memberships(tournament: Tournament) -> None:
    """Store until when each member counts for their team.

    Undoing a removal or disqualification afterwards then moves no team.
    """
    members = list(TeamMember.objects.of(tournament.pk))
    for member in members:
        member.left_at = member.membership.counts_until
    TeamMember.objects.bulk_update(members, ["left_at"], batch_size=100)


def _copy_teams_to_roster(tournament_id: int, teams: dict[int, str], is_frozen: bool) -> None:
    entries = list(RosterEntry.objects.filter(tournament=tournament_id, participant__in=teams))
    for entry in entries:
        assert entry.participant_id
        entry.team, entry.is_founder = teams[entry.participant_id], not is_frozen
    RosterEntry.objects.bulk_update(entries, ["team", "is_founder"], batch_size=100)


def _record_joining(tournament_id: int, teams: dict[int, str], is_late: bool) -> None:
    counting = "for the questions that open later" if is_late else "from the start, as on the roster"
    for team in sorted(set(teams.values())):
        people = [pk for pk, joined in teams.items() if joined == team]
        put_on_record(tournament_id, Act.JOINED_TEAM, f"joined the team {team}, {counting}", people)


def _check_may_change(tournament: Tournament, participant: Participant, team: str, is_frozen: bool) -> None:
    if tournament.is_journal:
        raise Refused("team", "A journal has no teams.")
    if participant.kind == Participant.Kind.MARKET:
        raise Refused("team", "A market's price cannot be in a team.")
    # A late model's organiser can read sealed forecasts. Those with no account are a copy's, and follow its original.
    is_late_model = participant.kind == Participant.Kind.MODEL and not tournament.models_compete
    is_informed = is_late_model or participant.is_unranked_organiser(tournament)
    if not team and participant.user_id and is_informed:
        raise Refused("team", f"{participant} cannot be in a team. {NO_TEAM_FOR_ORGANISERS}")
    if team and is_frozen:
        raise Conflict(
            "team", f"Teams were fixed by the first forecast, and {participant} was put in {team}.", "frozen"
        )
    if tournament.finished_at:
        raise Conflict("team", "This tournament has finished, so its teams cannot change.", "finished")
