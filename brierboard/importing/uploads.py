"""Stores, queues and runs the imports that are uploaded in the admin.

The Upload row says what is to be done. A message only tells the worker when to look.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from django.conf import settings as site_settings
from django.db import OperationalError, connections, transaction
from django.db.models import F, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from accounts.models import User
from brierboard.importing.names import read_matches
from brierboard.importing.running import ImportPlan, check_before_locking, compare, import_compared, target_tournament
from brierboard.importing.storing import Progress, known_questions
from markets.domain.errors import Conflict, Forbidden, Refused
from markets.domain.times import zone_named
from markets.files.dataset import Dataset, QuestionRow
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.layouts.given import Given
from markets.files.options import ReadOptions
from markets.files.reader import ALL_LAYOUTS, gather_input, read_input
from markets.models import Tournament, Upload, UploadedFile
from scoring.core.rules import RuleError, Rules
from scoring.models import RULE_NAMES
from scoring.pipeline.locks import AdvisoryLocks

logger = logging.getLogger(__name__)

RETENTION = timedelta(hours=6)
# A file that takes more memory than there is would otherwise kill one worker after another, for ever.
MOST_ATTEMPTS = 3
REFUSALS = (InputError, Refused, RuleError)
# Arguments: upload_id.
import_queued = Signal()

Settings = dict[str, Any]


@dataclass(frozen=True)
class UploadReading:
    """An upload's files and settings as a dataset and a plan, for both its preview and its import.

    A setting named like a field of `ReadOptions`, or like a rule, is passed on as that. The
    settings `question_matches` and `person_matches` hold what was chosen in the page's menus.
    """

    upload: Upload
    settings: Settings
    on_progress: Callable[[int, int], None] = lambda done, total: None

    @cached_property
    def tournament(self) -> Tournament | None:
        return target_tournament(ImportPlan(self.settings["slug"], organiser=self.upload.user))

    @cached_property
    def plan(self) -> ImportPlan:
        chosen = self.settings
        typed = read_matches(self.tournament, chosen.get("same_question", ()), chosen.get("same_person", ()))
        return ImportPlan(
            slug=chosen["slug"],
            organiser=self.upload.user,
            public=chosen.get("public", False),
            timezone=chosen.get("timezone") or (self.tournament.timezone if self.tournament else "UTC"),
            rules={name: chosen[name] for name in RULE_NAMES if name in chosen},
            reference=chosen.get("reference"),
            link_accounts=chosen.get("link_accounts", False),
            matches=replace(
                typed,
                questions=chosen.get("question_matches", {}) | dict(typed.questions),
                people=chosen.get("person_matches", {}) | dict(typed.people),
                rest_are_new=chosen.get("rest_are_new", False),
            ),
        )

    def given(self) -> Given:
        return gather_input(*self._sources, self._options, self._known, ALL_LAYOUTS)

    def dataset(self) -> Dataset:
        return read_input(*self._sources, self._options, self._known)

    @property
    def _sources(self) -> tuple[list[InputFile], list[InputFile]]:
        """The files of forecasts and of questions, loaded afresh.

        A file caches what it has unpacked, which would then not count against the next allowance.
        """
        forecasts: list[InputFile] = []
        questions: list[InputFile] = []
        for file in self.upload.files.all():
            (questions if file.holds_questions else forecasts).append(InputFile(file.name, bytes(file.content)))
        return forecasts, questions

    @cached_property
    def _options(self) -> ReadOptions:
        chosen = {each.name: self.settings[each.name] for each in fields(ReadOptions) if each.name in self.settings}
        options: Settings = {name: tuple(value) if isinstance(value, list) else value for name, value in chosen.items()}
        options |= {"zone": zone_named(self.plan.timezone), "level": Rules(**self.plan.rules).level}
        options["remembered"] = tuple(self.tournament.import_mappings) if self.tournament else ()
        options["stated_revisions"] = self.tournament.revisions if self.tournament else ""
        return ReadOptions(**options, is_import=True, on_progress=self.on_progress)

    @cached_property
    def _known(self) -> dict[str, QuestionRow]:
        return known_questions(self.tournament, self.plan.matches)


@transaction.atomic
def store_upload(
    user: User, forecasts: Sequence[InputFile], questions: Sequence[InputFile], settings: Settings
) -> Upload:
    Upload.objects.filter(created_at__lt=timezone.now() - RETENTION).exclude(state=Upload.State.QUEUED).delete()
    # Files that were chosen together are read as their folder would be.
    called_questions = [file for file in forecasts if file.path.stem.lower() == "questions"]
    if not questions and len(called_questions) < len(forecasts):
        forecasts, questions = [file for file in forecasts if file not in called_questions], called_questions
    first, *others = [*forecasts, *questions]
    name = f"{first.name[:200]} and {len(others):,} more" if others else first.name
    upload = Upload.objects.create(user=user, name=name, settings=settings)
    for file in (*forecasts, *questions):
        UploadedFile.objects.create(upload=upload, name=file.name, content=file.data, holds_questions=file in questions)
    return upload


def change_settings(upload: Upload, settings: Settings) -> None:
    _in_state(upload.pk, Upload.State.DRAFT).update(settings=settings, report=[])


def queue_import(upload: Upload, settings: Settings, previewed: str) -> None:
    """Queue a draft upload for the worker. A second call changes nothing."""
    fresh = {"attempts": 0, "progress": "", "report": []}
    drafts = _in_state(upload.pk, Upload.State.DRAFT)
    if drafts.update(state=Upload.State.QUEUED, settings=settings, previewed=previewed, **fresh):
        import_queued.send(Upload, upload_id=upload.pk)


def queued_uploads() -> list[int]:
    return list(Upload.objects.filter(state=Upload.State.QUEUED).order_by("pk").values_list("pk", flat=True))


def run_import(upload_id: int) -> None:
    """Run a queued import.

    It is safe to run twice, or to kill: the job is marked as done in the transaction that imports
    it.
    """
    queued = _in_state(upload_id, Upload.State.QUEUED)
    with AdvisoryLocks() as locks:
        if not locks.try_lock(f"import upload {upload_id}") or not (upload := queued.select_related("user").first()):
            return
        queued.update(attempts=F("attempts") + 1)
        try:
            with _reporting_progress(upload) as progress:
                _import(upload, progress)
        except OperationalError:
            logger.exception("The import of upload %s will be tried again", upload_id)
        except REFUSALS as refusal:
            queued.update(state=Upload.State.DRAFT, report=refusal_messages(refusal))
        except Exception:
            logger.exception("The import of upload %s failed", upload_id)
            queued.update(state=Upload.State.DRAFT, report=["It failed on the server, whose log says why."])


def refusal_messages(refusal: Exception) -> list[str]:
    return list(refusal.causes) if isinstance(refusal, InputError) else [str(refusal)]


def _import(upload: Upload, progress: Progress) -> None:
    if upload.attempts >= MOST_ATTEMPTS:
        raise Refused(None, f"It was cut short {MOST_ATTEMPTS} times. The server may be short of memory or space.")
    if not upload.user.is_active:
        raise Forbidden(None, "Your account was deactivated.")
    progress("Reading the files")
    reading = UploadReading(upload, upload.settings, lambda done, total: progress(f"Read {done:,} of {total:,} files"))
    plan = replace(reading.plan, previewed=upload.previewed)
    dataset = reading.dataset()
    progress("Comparing them with what is stored")
    comparison = compare(dataset, plan)
    check_before_locking(comparison)
    with transaction.atomic():
        report = import_compared(comparison, plan, progress)
        if not _in_state(upload.pk, Upload.State.QUEUED).update(state=Upload.State.DONE, report=report):
            raise Conflict(None, "Another worker has done this.")
        upload.files.all().delete()


def _in_state(upload_id: int, state: str) -> QuerySet[Upload]:
    return Upload.objects.filter(pk=upload_id, state=state)


@contextmanager
def _reporting_progress(upload: Upload) -> Iterator[Progress]:
    """Yield a function that publishes an import's progress from inside its open transaction.

    On PostgreSQL it takes a connection of its own. SQLite has one writer, but also one host, so
    there it writes a file.
    """
    if site_settings.USES_SQLITE:
        path = _progress_path(upload)

        def write(line: str) -> None:
            path.with_suffix(".draft").write_text(line, "utf-8")
            path.with_suffix(".draft").replace(path)

        try:
            yield write
        finally:
            path.unlink(missing_ok=True)
        return
    with closing(connections.create_connection("default")) as apart, apart.cursor() as cursor:
        yield lambda line: cursor.execute("UPDATE markets_upload SET progress = %s WHERE id = %s", [line, upload.pk])


def read_progress(upload: Upload) -> str:
    with suppress(FileNotFoundError):
        return _progress_path(upload).read_text("utf-8")
    return upload.progress


def _progress_path(upload: Upload) -> Path:
    return site_settings.DATA_DIR / f"import-{upload.pk}.progress"
