from contextlib import suppress

from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from accounts.models import signed_in
from markets.domain.errors import Conflict
from markets.forecasts.submitting import fresh_receipt
from markets.personal_data.download import personal_data_json
from markets.personal_data.erasing import delete_account, organised_only_by
from markets.web.admission import LARGE_READS, admit
from markets.web.large_downloads import DiskCopy, send_file


@login_required
def download(request: HttpRequest) -> HttpResponseBase:
    admit(request, LARGE_READS)
    file = DiskCopy(map(str.encode, personal_data_json(signed_in(request))))
    headers = {"Content-Type": "application/json", "Content-Disposition": 'attachment; filename="brierboard-data.json"'}
    return send_file(request, file, headers)


@login_required
def receipt(request: HttpRequest, pk: int) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="receipt-{pk}.json"'}
    return JsonResponse(fresh_receipt(signed_in(request), pk), headers=headers)


@login_required
def delete(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    is_confirmed = request.POST.get("username", "").strip().casefold() == user.username.casefold()
    if is_confirmed:
        # If it is refused, the page says why.
        with suppress(Conflict):
            delete_account(user, may_abandon="abandon" in request.POST)
            logout(request)
            messages.success(request, "Your account has been deleted.")
            return redirect("home")
    context = {
        "mistyped": request.method == "POST" and not is_confirmed,
        "was_refused": is_confirmed,
        "abandoned": organised_only_by(user),
    }
    return render(request, "markets/personal_data/delete_account.html", context)
