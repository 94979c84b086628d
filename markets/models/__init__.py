from markets.models.forecasts import Forecast, Rationale, SubmissionKey
from markets.models.history import Amendment, Resolution
from markets.models.questions import Question
from markets.models.tournaments import Participant, Tournament

__all__ = [
    "Amendment",
    "Forecast",
    "Participant",
    "Question",
    "Rationale",
    "Resolution",
    "SubmissionKey",
    "Tournament",
]
