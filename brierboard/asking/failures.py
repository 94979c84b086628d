"""How asking can fail. A failure leaves its question for the next run."""


class Failure(Exception):
    """A fault that may be this one question's."""


class Outage(Failure):
    """A fault that outlasted the retries. A few in a row end the model's run."""


class Unusable(Failure):
    """A fault that every question would meet. It ends the model's run."""
