import re
from datetime import datetime
from zoneinfo import ZoneInfo

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.timezone import now

from accounts.models import User, Viewer
from markets.domain.length import Length
from markets.domain.revisions import HUB_SOURCE
from markets.domain.terms import LONGEST_NAME, LONGEST_REASON
from markets.models.addresses import AddressField


class TournamentQuerySet(models.QuerySet["Tournament"]):
    def visible_to(self, viewer: Viewer, as_of: datetime | None = None) -> "TournamentQuerySet":
        """Keep the tournaments that the viewer may read, now or at the moment `as_of`.

        A bot goes wherever its owner does, and a model only where it was entered. A journal is its
        owner's alone, even against superusers.
        """
        if not isinstance(viewer, User):
            return self.filter(public=True)
        members = Participant.objects.members(as_of)
        joined = Q(pk__in=members.filter(user=viewer).values("tournament"))
        if viewer.is_model:
            return self.filter(joined)
        visible = Q(public=True) | joined
        if as_of:
            visible |= Q(made_private_at__gt=as_of)
        if viewer.is_superuser:
            visible |= Q(is_journal=False)
        elif viewer.owner_id:
            owners = members.filter(user=viewer.owner_id).values("tournament")
            visible |= Q(pk__in=owners, is_journal=False)
        return self.filter(visible)

    def enterable_by(self, viewer: Viewer, as_of: datetime | None = None) -> "TournamentQuerySet":
        """Keep the tournaments in which the viewer may forecast, now or at the moment `as_of`."""
        if not isinstance(viewer, User):
            return self.none()
        household = Participant.objects.of_household(viewer)
        removals = household.filter(removed_at__lte=as_of) if as_of else household.exclude(removed_at=None)
        readable = self.visible_to(viewer, as_of).exclude(pk__in=removals.values("tournament"))
        if viewer.is_superuser:
            return readable
        places = Participant.objects.members(as_of).filter(user__in=[viewer.pk, viewer.owner_id or viewer.pk])
        admitted = Q(entry=Tournament.Entry.OPEN) | Q(pk__in=places.values("tournament"))
        if as_of:
            admitted |= Q(entry_closed_at__gt=as_of)
        return readable.filter(admitted)

    def organised_by(self, viewer: Viewer) -> "TournamentQuerySet":
        if not isinstance(viewer, User):
            return self.none()
        own = Q(pk__in=Participant.objects.filter(user=viewer, is_organiser=True).values("tournament"))
        return self.filter(own | Q(is_journal=False) if viewer.is_superuser else own)


class Tournament(models.Model):
    class Entry(models.TextChoices):
        OPEN = "open", "Any account that can read it"
        INVITED = "invited", "Only people who are invited"

    slug = AddressField(max_length=80, unique=True, help_text="Its address, /t/slug/. Cannot change later.")
    title = models.CharField(max_length=200)
    description = models.TextField(max_length=5000, blank=True)
    public = models.BooleanField(default=False, help_text="Anyone can read it. Otherwise, members only.")
    entry = models.CharField(
        max_length=10,
        choices=Entry,
        default=Entry.OPEN,
        help_text="Who can forecast. Those who have already joined or forecast stay in.",
    )
    timezone = models.CharField(
        "time zone", max_length=64, default="UTC", help_text="For times typed without one, e.g. Europe/Paris."
    )
    organisers_compete = models.BooleanField(
        default=False,
        help_text="Organisers decide outcomes, so they are normally unranked. If they compete, the board "
        "says so and other people's forecasts are sealed from them too. Fixed by the first forecast.",
    )
    # Set for good if the first model is entered before the first forecast. The seal then holds for organisers too.
    models_compete = models.BooleanField(default=False, editable=False)
    open_crowd = models.BooleanField(
        default=False,
        help_text="Show everyone's forecasts while questions are open, which lets people copy each other. "
        "Fixed by the first forecast.",
    )
    planned_questions = models.PositiveIntegerField(
        "number of questions",
        null=True,
        blank=True,
        help_text="If you know how many you will ask, not counting those of weight 0, say so. Keep to it, and the "
        "final board can prove more. There is no need if you publish them all first. Fixed by the first forecast.",
    )
    aliases = models.JSONField(default=list, blank=True)
    # The secret in the shared invitation link. Empty while there is no such link.
    invitation_code = models.CharField(max_length=40, blank=True, editable=False, db_index=True)
    is_simulated = models.BooleanField(default=False, editable=False)
    is_journal = models.BooleanField(default=False, editable=False)
    is_being_erased = models.BooleanField(default=False, editable=False)
    made_private_at = models.DateTimeField(null=True, editable=False)
    # Whether someone has said what `entry` is to be. If not, becoming a benchmark closes it.
    is_entry_chosen = models.BooleanField(default=False, editable=False)
    entry_closed_at = models.DateTimeField(null=True, editable=False)
    boards_frozen_at = models.DateTimeField(null=True, editable=False)
    # How many weighted questions were published by then.
    questions_at_start = models.PositiveIntegerField(null=True, editable=False)
    finished_at = models.DateTimeField(null=True, editable=False)
    # In a copy: when the latest bundle that it follows was made, and the slugs of the boards that bundles brought.
    copied_as_of = models.DateTimeField(null=True, editable=False)
    copied_boards = models.JSONField(default=list, editable=False)
    # How its latest imports were read, so that later copies of those files are read alike.
    import_mappings = models.JSONField(default=list, editable=False)
    revisions = models.CharField(
        max_length=10,
        blank=True,
        editable=False,
        help_text="Which version of a revised outcome counts: latest, first, or a count of days such as 28d.",
    )
    # Raised in the same transaction as anything that can change a board.
    revision = models.PositiveBigIntegerField(default=1, editable=False)
    changed_at = models.DateTimeField(default=now, editable=False)
    created_at = models.DateTimeField(default=now, editable=False)

    objects = TournamentQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at", "-id"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("leaderboard", args=[self.slug])

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def length(self) -> Length:
        from_a_hub = self.questions.filter(published=True, source_name=HUB_SOURCE)
        newest = dict(from_a_hub.values_list("key", "newest_version")) if self.revisions else {}
        return Length(self.planned_questions, self.questions_at_start, self.finished_at, self.revisions, newest)

    @property
    def model_entrants(self) -> models.QuerySet["Participant"]:
        return self.participants.filter(kind=Participant.Kind.MODEL).order_by("id")

    @property
    def takes_any_account(self) -> bool:
        return self.public and self.entry == self.Entry.OPEN

    @property
    def is_sealed_from_organisers(self) -> bool:
        return self.organisers_compete or self.models_compete

    def is_organised_by(self, viewer: Viewer) -> bool:
        return Tournament.objects.organised_by(viewer).filter(pk=self.pk).exists()


class ParticipantQuerySet(models.QuerySet["Participant"]):
    def members(self, as_of: datetime | None = None) -> "ParticipantQuerySet":
        """Keep those who have joined and not been removed, now or at the moment `as_of`."""
        if as_of is None:
            return self.filter(removed_at=None)
        return self.filter(Q(removed_at=None) | Q(removed_at__gt=as_of), joined_at__lte=as_of)

    def of_household(self, user: User) -> "ParticipantQuerySet":
        """Keep the participants of the user's household: one person and all their bots.

        They know what any of them knows, and answer for each other.
        """
        person = user.owner_id or user.pk
        return self.filter(user__in=User.objects.filter(Q(pk=person) | Q(owner=person)))

    def organisers_who_can_sign_in(self) -> "ParticipantQuerySet":
        return self.filter(is_organiser=True, user__is_active=True, user__owner=None)


class Participant(models.Model):
    """Someone's place in one tournament.

    Logs and published boards hold only this row's id, so a person is erased by clearing `user` and
    `name` here. What decides whether they are ranked is kept here too, so that erasing moves no score.
    """

    class Kind(models.TextChoices):
        HUMAN = "human"
        BOT = "bot"
        IMPORTED = "imported"
        MARKET = "market"
        MODEL = "model"

    tournament = models.ForeignKey(Tournament, models.CASCADE, related_name="participants")
    user = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="participations")
    name = models.CharField(max_length=LONGEST_NAME)
    # The name that their pseudonym replaced, so that it can be given back. It goes with their account.
    hidden_name = models.CharField(max_length=LONGEST_NAME, blank=True, editable=False)
    # Hashes of the names that they have had, so that nobody else is given one.
    former_name = models.JSONField(default=list, editable=False)
    # Their name, or the one that their pseudonym replaced, dates from before names were kept apart, and may be shared.
    has_namesake = models.BooleanField(default=False, editable=False)
    # A hash of their name or id in imported files, by which a later import finds them.
    imported_as = models.CharField(max_length=64, blank=True, editable=False)
    # A hash of each further name that was matched to them.
    also_imported_as = models.JSONField(default=list, editable=False)
    # Equal for those whose forecasts last came in one import.
    imported_with = models.CharField(max_length=64, blank=True, editable=False)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.HUMAN)
    # A model's organisation, dates and cost, in the form that `markets.domain.attributes` gives.
    attributes = models.JSONField(default=dict, editable=False)
    is_organiser = models.BooleanField(
        "organiser",
        default=False,
        help_text="Can write and resolve questions. Before the finish, that unranks them for good unless organisers "
        "compete, so someone who has forecast is asked first.",
    )
    # Stays set after they step down: they have seen sealed forecasts. It spreads between a person and their bots.
    has_organised = models.BooleanField(default=False, editable=False)
    # They began to organise only once the tournament had finished, which costs them no rank.
    keeps_rank = models.BooleanField(default=False, editable=False)
    # They have forecast, so they become an organiser only if they accept.
    is_asked_to_organise = models.BooleanField(default=False, editable=False)
    is_secondary_bot = models.BooleanField(default=False, editable=False)
    disqualification = models.CharField(
        max_length=LONGEST_REASON,
        blank=True,
        help_text="A reason here disqualifies the person and all their bots, and is shown on the boards.",
    )
    # When an organiser here last decided on their disqualification. After that, a later bundle no longer does.
    moderated_at = models.DateTimeField(null=True, editable=False)
    joined_at = models.DateTimeField(default=now, editable=False)
    # When an organiser took them out. The row stays, because their forecasts do.
    removed_at = models.DateTimeField(null=True, editable=False)

    objects = ParticipantQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tournament", "name"], name="one_participant_per_name"),
            models.UniqueConstraint(fields=["tournament", "user"], name="one_participant_per_user"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def pseudonym(self) -> str:
        return f"Forecaster {self.pk}"

    @property
    def has_pseudonym(self) -> bool:
        return bool(self.former_name and re.fullmatch(rf"{self.pseudonym}( \([0-9]+\))?", self.name))

    @property
    def is_person_or_bot(self) -> bool:
        """Whether it is a person with an account, or their bot. Organisers speak for the rest."""
        return self.user_id is not None and self.kind != self.Kind.MODEL

    def was_member_at(self, moment: datetime) -> bool:
        """Say whether they had joined and not been removed by that moment, as `members` does."""
        return self.joined_at <= moment and (self.removed_at is None or self.removed_at > moment)

    def is_unranked_organiser(self, tournament: Tournament) -> bool:
        return self.has_organised and not self.keeps_rank and not tournament.organisers_compete

    def why_unranked(self, tournament: Tournament) -> str | None:
        if self.disqualification:
            return "disqualified"
        if self.kind == self.Kind.MARKET:
            return "market"
        if self.kind == self.Kind.MODEL:
            return None if tournament.models_compete else "late_model"
        if self.is_unranked_organiser(tournament):
            return "organiser"
        return "secondary_bot" if self.is_secondary_bot else None
