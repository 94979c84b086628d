"""Requests a second on loopback, from a client light enough to leave the cores to the server."""

import json
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice

from benchmarks.speed.pairs import interleaved, row, seconds
from brierboard.serving import tether
from tests.harness.services import free_port, wait_until

CONNECTIONS = 4


def request(path, token=None, body=None, cookie=None):
    payload = b"" if body is None else json.dumps(body).encode()
    lines = [f"{'POST' if payload else 'GET'} {path} HTTP/1.1", "Host: 127.0.0.1", "Content-Type: application/json"]
    lines += [f"Content-Length: {len(payload)}", *([f"Authorization: Bearer {token}"] if token else [])]
    lines += [f"Cookie: {cookie}"] if cookie else []
    return "\r\n".join([*lines, "", ""]).encode() + payload


def send_all(port, requests):
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection, connection.makefile("rb") as replies:
        for each in requests:
            connection.sendall(each)
            head = b"".join(iter(replies.readline, b"\r\n"))
            body = replies.read(int(re.search(rb"content-length: (\d+)", head, re.IGNORECASE)[1]))
            assert head[9:11] == b"20", head + body[:500]


def rate(port, requests, count):
    chosen = list(islice(cycle(requests), count))
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        shares = [chosen[number::CONNECTIONS] for number in range(CONNECTIONS)]
        return count / seconds(lambda: list(pool.map(send_all, [port] * CONNECTIONS, shares)))


def live_tournament():
    """Create 200 open questions, and a token and participant id for each connection."""
    from accounts.models import User
    from accounts.services.tokens import issue_token
    from markets.people.participants import add_member
    from markets.questions.asking import create_questions
    from markets.tournaments.running import create_tournament

    tournament = create_tournament(None, slug="live", title="Live", public=True)
    drafts = [
        {"title": f"Question {n}?", "criteria": "What counts. " * 30, "closes_at": "2900-01-01"} for n in range(200)
    ]
    users = [User.objects.create(username=f"bot{number}") for number in range(CONNECTIONS)]
    callers = [(issue_token(user, "bench"), add_member(tournament, user).pk) for user in users]
    return tournament.pk, [question.pk for question in create_questions(tournament, drafts)], callers


def session_cookies(names, **fields):
    from django.conf import settings
    from django.test import Client

    from accounts.models import User

    for name in names:
        client = Client()
        client.force_login(User.objects.create(username=name, **fields))
        yield f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}"


def supervisor_command(port, *parts):
    """Return what `serve` runs. `serve` itself would set the benchmark's settings aside."""
    return [sys.executable, "-m", tether.__name__, "127.0.0.1", str(port), *parts]


@contextmanager
def running_server():
    port = free_port()
    with subprocess.Popen(supervisor_command(port, "web"), stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: send_all(port, [request("/healthz")]) or True, "the server", ignoring=OSError)
            yield port
        finally:
            server.terminate()


def report(port, live, pairs, board="large"):
    pk, questions, callers = live
    signed_in = [request(f"/t/{board}/", cookie=cookie) for cookie in session_cookies(f"reader{n}" for n in range(100))]
    items = [
        {"question": question, "forecast": round(0.1 + n % 80 / 100, 2)} for n, question in enumerate(questions * 3)
    ]
    singles = list(zip(cycle(callers), items))
    batches = [(caller, items[:500]) for caller in callers]
    bare_read = [request(f"/bare/read/{pk}/")]

    def posts(bodies, path):
        return [request(path.format(participant), token, body) for (token, participant), body in bodies]

    cases = [
        (f"Leaderboard page, {board}", [request(f"/t/{board}/")], "one primary-key query", bare_read, 1000, 0.7),
        (f"Leaderboard page, {board}, signed in", signed_in, "the same", bare_read, 1000, 0.4),
        (
            f"Leaderboard API, {board}",
            [request(f"/api/v1/tournaments/{board}/leaderboards/primary/")],
            "the same",
            bare_read,
            1000,
            0.7,
        ),
        (
            "One forecast",
            posts(singles, "/api/v1/forecasts/"),
            "token and one insert",
            posts(singles, "/bare/insert/{}/"),
            400,
            0.5,
        ),
        (
            "Batches of 500",
            posts(batches, "/api/v1/forecasts/"),
            "`bulk_create`",
            posts(batches, "/bare/bulk/{}/"),
            40,
            0.7,
        ),
    ]
    for name, ours, beside, theirs, count, target in cases:
        pair = interleaved(partial(rate, port, ours, count), partial(rate, port, theirs, count), pairs)
        row(name, beside, pair, "/s", target, at_least=True)


def report_admin_lists(port, pairs):
    [cookie] = session_cookies(["superuser"], is_staff=True, is_superuser=True)

    def milliseconds(model):
        return 1000 * seconds(send_all, port, [request(f"/admin/markets/{model}/?of=large", cookie=cookie)])

    pair = interleaved(partial(milliseconds, "forecast"), partial(milliseconds, "participant"), pairs)
    row("The admin's list of forecasts, large", "its list of participants", pair, "ms", 3)
