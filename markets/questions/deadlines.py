from datetime import datetime

from markets.models import Question, Source


def move_deadline(question: Question, closes_at: datetime) -> None:
    """Set a question's deadline, and move a source that is read from the deadline with it.

    The caller has locked the question.
    """
    if question.closes_at:
        Source.objects.filter(question=question, read_from=question.closes_at).update(read_from=closes_at)
    question.closes_at = closes_at
    Question.objects.filter(pk=question.pk).update(closes_at=closes_at)
