"""One run from start to end, as its user sees it: the plan, the progress, and what each model did and cost."""

import signal
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from brierboard.asking.backtest import Backtest
from brierboard.asking.failures import Failure
from brierboard.asking.live import Live
from brierboard.asking.prompts import Method
from brierboard.asking.reply_log import ReplyLog, locked_log
from brierboard.asking.running import ANSWERED, FAILED, GAP, LATE, STOPPED, Call, Run, Work, count_calls
from brierboard.loading import frozen_imports
from markets.files.errors import InputError
from scoring.presenting.formats import counted
from scoring.presenting.terminal import print_notes

Job = Backtest | Live
LONGEST_FAILURE = 400
A_MODEL_FAILED, INTERRUPTED = 1, 130


class Limits(NamedTuple):
    calls: int
    concurrency: int
    seconds: int


def show_plan(job: Job, method: Method, limits: Limits) -> int:
    """Print the first prompt and the number of calls, changing nothing. Return the exit status."""
    works = job.works()
    for asked in [work.waiting[0] for work in works if work.waiting][:1]:
        _say([*method.prompt(asked).splitlines(), ""])
    calls = _say_plan(job, works, method, ReplyLog(job.log_path))
    _say([_over_the_limit(calls, limits)] if calls > limits.calls else [])
    return _say_failures(works)


def ask_models(job: Job, method: Method, limits: Limits) -> int:
    """Ask every model what it has not answered yet. Return the exit status."""
    with locked_log(job.log_path) as log:
        works = job.works()
        if (calls := _say_plan(job, works, method, log)) > limits.calls:
            raise InputError(f"{_over_the_limit(calls, limits)} No model was called.")
        run = Run(method, log, _connect(limits), job.deliver)
        for work in (each for each in works if not each.is_given_up):
            try:
                job.prepare(work)
            except Failure as failure:
                work.give_up(failure)
        _run_with_progress(run, works, limits)
        _say([*map(_result, works), *job.finish()])
    status = _say_failures(works)
    if status or run.is_stopping:
        print_notes(["Run the same command again to go on. It pays for no reply twice."], sys.stderr)
    return INTERRUPTED if run.is_stopping else status


def _connect(limits: Limits) -> Call:
    try:
        with frozen_imports():
            from brierboard.asking.providers import Providers
    except ModuleNotFoundError:
        raise InputError("`ask` needs its optional extra. In your clone, run: pip install '.[ask]'") from None
    return Providers(limits.seconds).call


def _run_with_progress(run: Run, works: Sequence[Work], limits: Limits) -> None:
    def stop(*_: object) -> None:
        run.is_stopping = True
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        print("Waiting for the replies that are paid for. To lose them, press Ctrl-C again.", file=sys.stderr)

    columns = ("Asking", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    earlier_handler = signal.signal(signal.SIGINT, stop)
    try:
        with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
            task = bar.add_task("", total=sum(len(work.waiting) for work in works))
            run.ask_all(works, limits.concurrency, lambda: bar.advance(task))
    finally:
        signal.signal(signal.SIGINT, earlier_handler)


def _say_plan(job: Job, works: Sequence[Work], method: Method, log: ReplyLog) -> int:
    calls = count_calls(works, method, log)
    saved = sum(len(work.waiting) for work in works) * method.samples - calls
    questions = counted(len({asked.terms.key for work in works for asked in work.waiting}), "question")
    plan = f"{counted(len(works), 'model')}, {questions}, {counted(method.samples, 'sample')} of each"
    kept = f" {saved:,} more were made before, and their replies are in {job.log_path}." if saved else ""
    _say([*job.notes, f"{plan}: {counted(calls, 'call')}.{kept}"])
    return calls


def _over_the_limit(calls: int, limits: Limits) -> str:
    return f"That is over --max-calls, which is {limits.calls:,}. To allow it, give --max-calls {calls}."


def _result(work: Work) -> str:
    tally = work.tally
    others = {
        "too late": tally[LATE],
        "failed": tally[FAILED],
        "not asked": len(work.waiting) + tally[STOPPED],
    }
    ends = [f"{tally[ANSWERED]:,} answered", counted(tally[GAP], "gap")]
    ends += [f"{count:,} {what}" for what, count in others.items() if count]
    unreadable = f" Could not read {tally['unreadable']:,} of its replies." if tally["unreadable"] else ""
    tokens = f"{tally['input_tokens']:,} tokens in and {tally['output_tokens']:,} out"
    return f"{work.model.name}: {', '.join(ends)}. {counted(tally['calls'], 'call')}, {tokens}.{unreadable}"


def _say_failures(works: Sequence[Work]) -> int:
    failed = [work for work in works if work.failure]
    for work in failed:
        reason = work.model.without_secrets(str(work.failure))[:LONGEST_FAILURE]
        print_notes([f"{work.model.name} failed. {reason}"], sys.stderr)
    return A_MODEL_FAILED if failed else 0


def _say(lines: Iterable[str]) -> None:
    print_notes(lines, sys.stdout)
    sys.stdout.flush()
