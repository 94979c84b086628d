"""Calls one tournament's API as a model."""

import re
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from brierboard.asking.failures import Failure, Outage, Unusable
from brierboard.asking.model_table import Model
from markets.domain.validity import is_web_address
from markets.files.errors import InputError

BUSY = (429, 502, 503, 504)
# A forecast goes with an Idempotency-Key, so any request can be repeated.
RETRY = Retry(5, status_forcelist=BUSY, allowed_methods=None, backoff_factor=0.25, raise_on_status=False)
SECONDS = 60
PAGE = 1000


class Rejected(Failure):
    """The site's refusal of one request, which sending it again would not change."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class SiteClient:
    def __init__(self, site: str, slug: str, connections: int) -> None:
        if not is_web_address(site):
            raise InputError("--site: give the site's address, such as https://HOST.")
        if not re.fullmatch("[A-Za-z0-9_-]+", slug):
            raise InputError("--tournament: give its slug, which follows /t/ in its address.")
        root = re.sub(f"/(api/v1|t/{slug})(/.*)?$", "", site.rstrip("/"))
        self.slug, self._base, self._session = slug, f"{root}/api/v1/tournaments/{slug}/", requests.Session()
        self._session.mount(self._base, HTTPAdapter(pool_maxsize=connections, max_retries=RETRY))
        # Without an `auth`, an entry in ~/.netrc would replace the token.
        self._session.auth = lambda request: request

    def request(self, model: Model, method: str, path: str, body: Any = None, idempotency_key: str = "") -> Any:
        headers = {"Authorization": f"Bearer {model.token}", "Idempotency-Key": idempotency_key}
        try:
            response = self._session.request(
                method, self._base + path, json=body, headers=headers, timeout=SECONDS, allow_redirects=False
            )
        except requests.RequestException:
            raise Outage("The site could not be reached.") from None
        status = response.status_code
        try:
            content = response.json()
            if status < 300:
                return content
            code, said = content["errors"][0]["code"], f"The site answered {status}: {content['errors'][0]['detail']}"
        except (ValueError, LookupError, TypeError):
            moved = f" It has moved to {response.headers['Location']}" if response.is_redirect else ""
            raise Outage(f"--site answered {status}, but not as Brierboard does.{moved}") from None
        if status == 404:
            raise Unusable(f"{said} Check --tournament, and that the token is of a model in '{self.slug}'.")
        if status in (401, 403):
            raise Unusable(said)
        raise Outage(said) if status >= 429 else Rejected(said, code)

    def everything(self, model: Model, address: str) -> list[dict[str, Any]]:
        """Read every page of a list. Only the query of a `next` link is used, so the token goes to no other host."""
        page = self.request(model, "GET", f"{address}&limit={PAGE}")
        results = page["results"]
        while page["next"]:
            page = self.request(model, "GET", f"{urlsplit(address).path}?{urlsplit(page['next']).query}")
            results += page["results"]
        return results
