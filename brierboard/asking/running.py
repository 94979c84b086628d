"""Asks several models at once, within one bound on the calls in flight."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import UTC, datetime

from brierboard.asking.answers import Answer, median_answer, read_reply
from brierboard.asking.failures import Failure, Outage, Unusable
from brierboard.asking.model_table import Model
from brierboard.asking.prompts import Asked, Method
from brierboard.asking.reply_log import Reply, ReplyLog

OUTAGES_IN_A_ROW = 3
# How a question can end.
ANSWERED, GAP, LATE, FAILED, STOPPED = "answered", "gap", "late", "failed", "stopped"

Call = Callable[[Model, str], Reply]
# Stores an answer, and returns whether it was in time.
Deliver = Callable[[Model, Asked, Answer], bool]


@dataclass
class Work:
    """One model's questions that are still `waiting`, and a `tally` of how the others ended and what they cost."""

    model: Model
    waiting: deque[Asked] = field(default_factory=deque)
    tally: Counter[str] = field(default_factory=Counter)
    failure: Failure | None = None
    is_given_up: bool = False
    in_flight: int = 0
    outages_in_a_row: int = 0

    def give_up(self, failure: Failure) -> None:
        self.failure, self.is_given_up = failure, True


def count_calls(works: Sequence[Work], method: Method, log: ReplyLog) -> int:
    """Count the calls that are still to be paid for."""
    wanted = (each for work in works for asked in work.waiting for each in method.reply_ids(work.model, asked))
    return sum(reply_id not in log.replies for reply_id in wanted)


class Run:
    """Set `is_stopping` to make no further call. Those in flight are paid for, so they are still awaited."""

    def __init__(self, method: Method, log: ReplyLog, call: Call, deliver: Deliver) -> None:
        self._method, self._log, self._call, self._deliver = method, log, call, deliver
        self.is_stopping = False

    def ask_all(self, works: Sequence[Work], concurrency: int, on_question: Callable[[], None]) -> None:
        """Give each free slot to the model that holds the fewest, so that a slow one cannot crowd out the rest."""
        for work in works:
            self._put_paid_first(work)
        running: dict[Future[str], tuple[Work, Counter[str]]] = {}
        with ThreadPoolExecutor(concurrency) as pool:
            while True:
                while len(running) < concurrency and (ready := [each for each in works if self._is_ready(each)]):
                    work, costs = min(ready, key=lambda each: (each.in_flight, -len(each.waiting))), Counter[str]()
                    running[pool.submit(self._ask, work.model, work.waiting.popleft(), costs)] = work, costs
                    work.in_flight += 1
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    _count(future, *running.pop(future))
                    on_question()

    def _put_paid_first(self, work: Work) -> None:
        """Start with the questions that need no call, so that a model that then fails keeps those answers."""

        def needs_a_call(asked: Asked) -> bool:
            return any(each not in self._log.replies for each in self._method.reply_ids(work.model, asked))

        work.waiting = deque(sorted(work.waiting, key=needs_a_call))

    def _is_ready(self, work: Work) -> bool:
        return bool(work.waiting) and not self.is_stopping and not work.is_given_up

    def _ask(self, model: Model, asked: Asked, costs: Counter[str]) -> str:
        """Get a question's samples and deliver their median. Return how it ended."""
        reply_ids = self._method.reply_ids(model, asked)
        for reply_id in (each for each in reply_ids if each not in self._log.replies):
            if self.is_stopping:
                return STOPPED
            if asked.answer_by and datetime.now(UTC) > asked.answer_by:
                return LATE
            reply = self._call(model, self._method.prompt(asked))
            self._log.add(reply_id, model.name, asked.terms.key, reply)
            costs.update(calls=1, input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)
        replies = [self._log.replies[each] for each in reply_ids]
        answers = (read_reply(reply.text, asked.terms) for reply in replies if not reply.is_cut_short)
        samples = [answer for answer in answers if answer]
        costs.update(unreadable=len(replies) - len(samples))
        if not samples:
            return GAP
        return ANSWERED if self._deliver(model, asked, median_answer(samples, asked.terms)) else LATE


def _count(future: Future[str], work: Work, costs: Counter[str]) -> None:
    work.in_flight -= 1
    work.tally.update(costs)
    try:
        work.tally[future.result()] += 1
        work.outages_in_a_row = 0
    except Failure as failure:
        work.tally[FAILED] += 1
        work.outages_in_a_row += isinstance(failure, Outage)
        work.failure = failure
        if isinstance(failure, Unusable) or work.outages_in_a_row >= OUTAGES_IN_A_ROW:
            work.give_up(failure)
