"""Import from the admin: choose files, check what was understood, and watch the worker import it."""

from typing import Any

from django.contrib import admin, messages
from django.core.signing import BadSignature
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.text import slugify

from accounts.models import signed_in
from brierboard.importing.admin.form import SettingsForm, UploadForm, reword_for_page
from brierboard.importing.admin.page import ImportPage, read_answer
from brierboard.importing.uploads import change_settings, queue_import, read_progress, store_upload
from markets.files.decoding.sources import InputFile
from markets.models import Upload
from markets.web.admin import FormPageAdmin, own_tournaments
from markets.web.current_tournament import enter_tournament
from scoring.core.rules import Rules
from scoring.presenting.wording import board_title

REFRESH_SECONDS = 2
MOST_ENTRIES, MOST_RECENT = 50, 5


@admin.register(Upload)
class UploadAdmin(FormPageAdmin):
    tournament_link = "Import files"

    def get_urls(self) -> list:
        one_upload = path("<int:upload_id>/", self.admin_site.admin_view(self.upload_view), name="markets_upload")
        return [*super().get_urls(), one_upload]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        user = signed_in(request)
        form = (
            UploadForm(request.POST, request.FILES)
            if request.method == "POST"
            else UploadForm(initial={"slug": request.GET.get("of")})
        )
        if form.is_valid():
            forecasts, questions = (
                [InputFile(file.name, file.read()) for file in form.cleaned_data[name]]
                for name in ("forecasts", "questions")
            )
            slug = form.cleaned_data["slug"] or _address_from((forecasts or questions)[0].name)
            return redirect(store_upload(user, forecasts, questions, {"slug": slug}))
        recent = Upload.objects.filter(user=user).order_by("-pk")[:MOST_RECENT]
        return self._render(request, "import_start", {"form": form, "recent": recent})

    def upload_view(self, request: HttpRequest, upload_id: int) -> HttpResponse:
        upload = get_object_or_404(Upload, pk=upload_id, user=signed_in(request))
        if tournament := own_tournaments(request).filter(slug=upload.settings.get("slug")).first():
            enter_tournament(request, tournament)
        if upload.state != Upload.State.DRAFT:
            return redirect(upload) if request.method == "POST" else self._progress(request, upload)
        form = SettingsForm(request.POST) if request.method == "POST" else None
        if form and form.is_valid():
            _save_or_import(request, upload, form)
            return redirect(upload)
        # An upload from an earlier release has no settings.
        page = ImportPage(upload, {"slug": _address_from(upload.name)} | upload.settings)
        context = {
            "upload": upload,
            "page": page,
            "form": form or SettingsForm(initial=page.settings),
            "failure": list(map(reword_for_page, upload.report)),
        }
        if page.preview:
            board = page.preview.board
            context |= {
                "board": board,
                "numeric": Rules.from_json(board["rules"]).numeric,
                "board_title": board_title(Rules.from_json(board["rules"])),
                "entries": board["entries"][:MOST_ENTRIES],
            }
        return self._render(request, "import", context)

    def _progress(self, request: HttpRequest, upload: Upload) -> HttpResponse:
        report = list(map(reword_for_page, upload.report))
        context = {"upload": upload, "progress": read_progress(upload), "report": report}
        response = self._render(request, "importing", context)
        if upload.state == Upload.State.QUEUED:
            response["Refresh"] = str(REFRESH_SECONDS)
        return response

    def _render(self, request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
        shared = self.admin_site.each_context(request) | {"title": "Import files", "own": own_tournaments(request)}
        return render(request, f"importing/{template}.html", shared | context)


def _save_or_import(request: HttpRequest, upload: Upload, form: SettingsForm) -> None:
    try:
        answer = read_answer(upload, request.POST, form.cleaned_data)
    except BadSignature:
        messages.warning(request, "That page was out of date, so nothing was changed. Here it is afresh.")
        return
    if "import" in request.POST and answer.previewed:
        queue_import(upload, answer.settings, answer.previewed)
        return
    change_settings(upload, answer.settings)
    if "import" in request.POST:
        messages.warning(request, "You changed something, so nothing is imported yet. Check this, then press Import.")


def _address_from(file_name: str) -> str:
    return slugify(file_name.partition(".")[0])[:80] or "imported"
