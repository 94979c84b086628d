"""The conflict check of every form that edits something stored.

A form carries a digest of each value that it showed. It is compared with what is stored once the view has its lock.
"""

import hashlib
from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.datastructures import MultiValueDict

View = Callable[..., HttpResponse]

SEEN = "seen"
NOT_SAVED = "Nothing was saved, because this changed while you were editing it. Check it, and save again."
THEIRS_FILLED_IN = "Someone else changed this. Their version is filled in."
BOTH_CHANGED = "Someone else changed this to {}. Save again to replace it with yours."
NO_LONGER_EDITABLE = "Part of this can no longer be changed. There you had put: {}"


class EditForm(forms.Form):
    """A form that refuses to save if its initial values are no longer those that its author saw.

    It then keeps what they typed, and takes the newer value wherever they typed nothing. A hidden field has
    nowhere to show an error, so it explains a change through its error message `changed`.
    """

    # False where the same form creates something, so that there is nothing to conflict with.
    is_edit = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The digests are computed when the form is shown, since a subclass may still add fields and initial values.
        self.fields[SEEN] = forms.CharField(widget=forms.HiddenInput, required=False, initial=self._stored_digests)

    def full_clean(self) -> None:
        conflicts = self._merge() if self.is_bound and self.is_edit else []
        super().full_clean()
        if self.is_bound:
            self.cleaned_data.pop(SEEN, None)
        if conflicts:
            self.add_error(None, NOT_SAVED)
        for name, message in conflicts:
            self.add_error(name, message)

    def _editable(self) -> list[forms.BoundField]:
        return [box for box in self if box.name != SEEN and not box.field.disabled]

    def _stored_digests(self) -> str:
        return " ".join(f"{box.name}:{_digest(_comparable_text(box, _stored_value(box)))}" for box in self._editable())

    def _merge(self) -> list[tuple[str | None, str]]:
        """Bring the posted data up to date, and return a message for each field that changed meanwhile."""
        seen = dict(pair.partition(":")[::2] for pair in (self[SEEN].data or "").split())
        data: Any = self.data.copy()  # type: ignore[attr-defined]
        conflicts: list[tuple[str | None, str]] = []
        for box in self._editable():
            value, shown = _stored_value(box), seen.pop(box.name, _digest(""))
            stored, typed = _comparable_text(box, value), _comparable_text(box, box.data)
            if _digest(stored) == shown or stored == typed:
                continue
            is_untouched = _digest(typed) == shown
            if is_untouched and isinstance(value, list) and isinstance(data, MultiValueDict):
                data.setlist(box.html_name, value)
            elif is_untouched:
                data[box.html_name] = stored
            if box.is_hidden:
                conflicts.append((None, str(box.field.error_messages["changed"])))
            else:
                conflicts.append(
                    (box.name, THEIRS_FILLED_IN if is_untouched else BOTH_CHANGED.format(_quote_value(box, stored)))
                )
        for name, shown in seen.items():
            typed = _normalise_text(data.get(self.add_prefix(name)))
            if typed and _digest(typed) != shown:
                conflicts.append((None, NO_LONGER_EDITABLE.format(typed)))
        data[self.add_prefix(SEEN)] = self._stored_digests()
        self.data = data
        return conflicts


def locked_when_posted(lock: Callable[..., object]) -> Callable[[View], View]:
    """Make a view handle a POST in one transaction, after calling `lock` with its arguments."""

    def decorate(view: View) -> View:
        @wraps(view)
        def locked(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            if request.method != "POST":
                return view(request, *args, **kwargs)
            with transaction.atomic():
                lock(request, *args, **kwargs)
                return view(request, *args, **kwargs)

        return locked

    return decorate


class EditModelForm(EditForm, forms.ModelForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.is_edit = self.instance.pk is not None


class EditAdmin(admin.ModelAdmin):
    """A model admin whose change form has the conflict check."""

    def lock(self, row: Any) -> None:
        """Take the first of the locks that saving this row takes."""
        self.model._default_manager.select_for_update(no_key=True).filter(pk=row.pk).first()

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        return form if issubclass(form, EditForm) else type(form.__name__, (form, EditModelForm), {})

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return locked_when_posted(self._lock_if_stored)(super().changeform_view)(request, *args, **kwargs)

    def _lock_if_stored(self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any) -> None:
        if object_id and (row := self.get_object(request, unquote(object_id))):
            self.lock(row)


def _stored_value(box: forms.BoundField) -> Any:
    return box.field.prepare_value(box.initial)


def _comparable_text(box: forms.BoundField, value: Any) -> str:
    """Return a value as text that is the same whether it was stored or sent back by a browser."""
    if isinstance(box.field, forms.BooleanField):
        return "on" if box.field.to_python(value) else ""
    return ", ".join(sorted(map(str, value))) if isinstance(value, list) else _normalise_text(value)


def _normalise_text(value: Any) -> str:
    return "" if value is None else "\n".join(str(value).strip().splitlines())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _quote_value(box: forms.BoundField, text: str) -> str:
    labels = {str(value): label for value, label in getattr(box.field, "choices", ())}
    return f"“{labels.get(text, text)}”" if text else "nothing"
