from markets.models.forecasts import Forecast, Note, Rationale, SubmissionKey
from markets.models.history import Amendment, Resolution
from markets.models.instance import SigningKey, Upload
from markets.models.questions import Question
from markets.models.tournaments import Participant, Tournament

__all__ = [
    "Amendment",
    "Forecast",
    "Note",
    "Participant",
    "Question",
    "Rationale",
    "Resolution",
    "SigningKey",
    "SubmissionKey",
    "Tournament",
    "Upload",
]
