"""Answers a site's open questions with each model's token, and keeps the receipts."""

import json
import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import Any

from brierboard.asking.answers import Answer
from brierboard.asking.failures import Failure, Unusable
from brierboard.asking.model_table import Model
from brierboard.asking.prompts import Asked, Method, as_first_asked
from brierboard.asking.running import Work
from brierboard.asking.site_client import Rejected, SiteClient
from markets.domain.history import Amended
from markets.domain.terms import TEXT_LIMITS, Terms
from markets.files.cells.spelling import folded
from markets.files.errors import InputError, quoted

NO_DEADLINE = datetime.max.replace(tzinfo=UTC)


class Live:
    """One tournament on a site. Its folder has the replies, and a folder of receipts for each model."""

    def __init__(self, models: Sequence[Model], method: Method, site: SiteClient, receipts: Path) -> None:
        if lacking := [model.name for model in models if not model.token]:
            raise InputError(f"There is no token for {quoted(lacking)}. Add the table that `brierboard models` prints.")
        self._models, self._method, self._site = models, method, site
        self._folder, self._own_folders = receipts / site.slug, dict[str, Path]()
        self._have_sent_attributes = set[str]()
        # A model's answers arrive on several threads, and none may be sent before its attributes.
        self._attribute_locks = {model.name: Lock() for model in models}
        self.log_path, self.notes = self._folder / "models.replies", list[str]()

    def works(self) -> list[Work]:
        """Return each model's unanswered questions, the most urgent first."""
        works = [Work(model) for model in self._models]
        for work in works:
            try:
                self._identify(work.model)
                questions = map(_read_question, self._site.everything(work.model, "questions/?unanswered=true"))
                work.waiting.extend(sorted(questions, key=lambda asked: asked.answer_by or NO_DEADLINE))
            except Failure as failure:
                work.give_up(failure)
        return works

    def prepare(self, work: Work) -> None:
        """Collect any receipt that a kill cost the model."""
        model, waiting = work.model, {asked.id for asked in work.waiting}
        for pending in sorted(self._own_folders[model.name].glob("*.pending")):
            if int(pending.stem) in waiting:
                # It was not stored, so it is sent afresh.
                pending.unlink()
                continue
            with suppress(Rejected):
                self._send(model, pending)

    def deliver(self, model: Model, asked: Asked, answer: Answer) -> bool:
        # Not at the start of the run, since one that sends no forecast must leave the public attributes alone.
        self._send_attributes(model)
        body = {"key": asked.terms.key, "forecast": answer.values, "rationale": answer.reasoning}
        pending = self._own_folders[model.name] / f"{asked.id}.pending"
        pending.parent.mkdir(exist_ok=True)
        _write_whole(pending, {"idempotency_key": uuid.uuid4().hex, "body": body})
        return self._send(model, pending)

    def finish(self) -> list[str]:
        return [f"The receipts are in {self._folder}."]

    def _identify(self, model: Model) -> None:
        entered = self._site.request(model, "GET", "models/me/")
        if folded(entered["name"]) != folded(model.name):
            raise Unusable(f"Its token is that of the model '{entered['name']}'.")
        self._own_folders[model.name] = self._folder / f"{int(entered['id'])}-{_safe_name(model.name)}"
        if entered["unranked"]:
            self.notes.append(f"{model.name} is scored but not ranked here ({entered['unranked']}).")

    def _send_attributes(self, model: Model) -> None:
        """Send the attributes that say how the model was asked, unless this run has sent them already."""
        with self._attribute_locks[model.name]:
            if model.name in self._have_sent_attributes:
                return
            try:
                self._site.request(model, "PATCH", "models/me/", {"attributes": self._method.attributes})
            except Rejected as rejection:
                raise Unusable(str(rejection)) from None
            self._have_sent_attributes.add(model.name)

    def _send(self, model: Model, pending: Path) -> bool:
        """Send a forecast and keep its receipt. Sending it again gets the same receipt, even after the deadline."""
        request = json.loads(pending.read_bytes())
        try:
            accepted = self._site.request(model, "POST", "forecasts/", request["body"], request["idempotency_key"])
        except Rejected as rejection:
            pending.unlink()
            if rejection.code == "closed":
                return False
            raise
        _write_whole(pending.with_name(f"{pending.stem}-{_safe_name(accepted['submitted_at'])}.json"), accepted)
        pending.unlink()
        return True


def _read_question(question: dict[str, Any]) -> Asked:
    baseline, closes_at = question["baseline"], _moment(question["closes_at"])
    terms = Terms(
        **{name: question[name] for name in (*TEXT_LIMITS, "type")},
        # With edges, the site gives the options that they make.
        options=tuple(question["options"]),
        quantiles=tuple(question["quantiles"]),
        closes_at=closes_at,
        due_at=_moment(question["due_at"]),
        baseline=(baseline,) if isinstance(baseline, int | float) else tuple(baseline or ()),
    )
    amendments = [
        Amended(
            each["text"],
            _moment(each["earlier_closes_at"]),
            _moment(each["closes_at"]),
            datetime.fromisoformat(each["created_at"]),
            each["earlier_title"],
            each["title"],
        )
        for each in question["amendments"]
    ]
    return Asked(as_first_asked(terms, amendments), datetime.now(UTC).date(), int(question["id"]), closes_at)


def _moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def _safe_name(text: str) -> str:
    return re.sub("[^A-Za-z0-9]+", "-", text).strip("-")[:60]


def _write_whole(path: Path, content: Any) -> None:
    draft = path.with_suffix(".part")
    draft.write_text(json.dumps(content, indent=1))
    draft.replace(path)
