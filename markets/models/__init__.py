from markets.models.forecasts import Forecast, Guesses, Note, Rationale, SigningKey, SubmissionKey
from markets.models.history import Amendment, Hiding, RecordedAct, Resolution
from markets.models.questions import Question
from markets.models.reminders import Reminder, Subscription
from markets.models.roster import RosterEntry
from markets.models.rounds import PoolPreview, PriceLookup, Round, RoundRule
from markets.models.sources import HostTurn, Proposal, Source
from markets.models.teams import TeamMember
from markets.models.tournaments import Participant, Tournament
from markets.models.uploads import Upload, UploadedFile
from markets.models.webhooks import Delivery, Webhook

__all__ = [
    "Amendment",
    "Delivery",
    "Forecast",
    "Guesses",
    "Hiding",
    "HostTurn",
    "Note",
    "Participant",
    "PoolPreview",
    "PriceLookup",
    "Proposal",
    "Question",
    "Rationale",
    "RecordedAct",
    "Reminder",
    "Resolution",
    "RosterEntry",
    "Round",
    "RoundRule",
    "SigningKey",
    "Source",
    "SubmissionKey",
    "Subscription",
    "TeamMember",
    "Tournament",
    "Upload",
    "UploadedFile",
    "Webhook",
]
