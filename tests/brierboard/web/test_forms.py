"""What holds for every form: it is safe to send twice, and an expired sign-in loses no text."""

import html
import re
import time
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client

from accounts.models import SentForm, Token, User
from accounts.services.tokens import revoke_tokens
from markets.models import Forecast
from markets.people.participants import add_member
from markets.tournaments.running import update_tournament
from tests.harness.factories import account, ask
from tests.harness.instance import PASSWORD

ORIGIN = {"Origin": "http://testserver"}
SECRET = "bb_[0-9a-f]{48}"


def browser_of(user=None):
    client = Client(enforce_csrf_checks=True, headers=ORIGIN)
    if user:
        client.force_login(user)
    return client


def hidden_fields(page):
    found = re.findall(r'<input type="hidden" name="([^"]*)" value="([^"]*)"', page.text)
    return {name: html.unescape(value) for name, value in found}


def filled_in(client, path, **fields):
    return {"csrfmiddlewaretoken": hidden_fields(client.get(path))["csrfmiddlewaretoken"], **fields}


def at_once(client, path, fields, copies=3):
    def send(cookies):
        copy = Client(enforce_csrf_checks=True)
        copy.cookies = cookies
        try:
            return copy.post(path, fields, follow=True)
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        return list(pool.map(send, [deepcopy(client.cookies) for _ in range(copies)]))


def sign_in(client, login_page, name):
    fields = hidden_fields(login_page) | {"login": name, "password": PASSWORD}
    return client.post("/accounts/login/", fields, follow=True)


def with_password(user):
    user.set_password(PASSWORD)
    user.save()
    return user


def test_a_double_tap_stores_one_of_anything(committing_db, cup, organiser):
    question, client = ask(cup), browser_of(organiser)
    forms = {
        question.get_absolute_url(): ({"value0": "70"}, question.forecasts),
        f"/admin/markets/question/{question.pk}/amend/": (
            {"text": "Any rain counts.", "title": question.title},
            question.amendments,
        ),
        "/t/cup/manage/questions/new/": (
            {"title": "Snow?", "closes_at": "2900-01-01", "weight": 1},
            cup.questions.filter(title="Snow?"),
        ),
        "/journal/": (
            {"claim": "I will finish", "probability": "60", "due": "2900-01-01"},
            Forecast.objects.filter(question__title="I will finish"),
        ),
    }
    for path, (fields, stored) in forms.items():
        replies = at_once(client, path, filled_in(client, path, **fields))
        assert (stored.count(), {reply.status_code for reply in replies}) == (1, {200}), path
        assert all(
            reply.redirect_chain and re.search("Saved|published|is open until", reply.text) for reply in replies
        ), path


def test_a_double_tap_on_sign_up_ends_signed_in(committing_db):
    client = browser_of()
    fields = filled_in(client, "/accounts/signup/", username="ann", password1=PASSWORD, password2=PASSWORD)
    replies = at_once(client, "/accounts/signup/", fields)
    assert [reply.wsgi_request.user for reply in replies] == [User.objects.get()] * 3


def test_a_second_tap_shows_the_same_token_which_is_not_stored(db):
    user = account("ann")
    client = browser_of(user)
    fields = filled_in(client, "/accounts/me/", name="laptop", holder=user.pk, create_token="")
    secrets = {re.search(SECRET, client.post("/accounts/me/", fields, follow=True).text)[0] for _ in range(2)}
    assert (len(secrets), Token.objects.count()) == (1, 1)
    assert secrets.pop().encode() not in bytes(SentForm.objects.get().reply)
    client.post("/accounts/me/", filled_in(client, "/accounts/me/", name="laptop", holder=user.pk, create_token=""))
    assert Token.objects.count() == 2


def test_a_double_tap_on_sign_in_ends_signed_in(committing_db):
    user, client = with_password(account("ann")), browser_of()
    replies = at_once(client, "/accounts/login/", filled_in(client, "/accounts/login/", login="ann", password=PASSWORD))
    assert ([reply.wsgi_request.user for reply in replies], Session.objects.count()) == ([user] * 3, 1)


@pytest.mark.parametrize("path", ["/accounts/me/", "/t/cup/manage/"])
def test_a_token_is_shown_to_each_tap_but_not_on_reloading_or_once_revoked(committing_db, cup, organiser, path):
    client = browser_of(organiser)
    fields = filled_in(client, path, name="laptop", holder=organiser.pk, create_token="", models="a", enter_models="")
    [secret] = {re.search(SECRET, reply.text)[0] for reply in at_once(client, path, fields)}
    shown = client.post(path, fields, follow=True)
    assert (secret in shown.text, Token.objects.count()) == (True, 1)
    assert shown.redirect_chain, "Reloading would post the form again."
    assert secret not in client.get(path).text
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            assert secret not in str(cursor.fetchall())
    revoke_tokens(Token.objects.all())
    assert secret not in client.post(path, fields, follow=True).text


def test_resent_forecasts_hold_up_nobody_though_the_first_was_never_answered(committing_db, cup):
    question, ann, bo = ask(cup), browser_of(account("ann")), browser_of(account("bo"))
    path = question.get_absolute_url()
    resent, other = filled_in(ann, path, value0="70"), filled_in(bo, path, value0="60")
    ann.post(path, resent)
    # This is what a server leaves behind if it dies before it replies.
    SentForm.objects.update(reply=None)
    with ThreadPoolExecutor() as pool:
        copies = pool.submit(at_once, ann, path, resent, copies=4)
        time.sleep(1)
        started = time.monotonic()
        bo.post(path, other)
        assert time.monotonic() - started < 15
    assert (["Saved" in reply.text for reply in copies.result()], question.forecasts.count()) == ([True] * 4, 2)


def test_a_double_tap_on_the_sheet_stores_the_good_card_once_and_keeps_the_bad_one(committing_db, cup):
    good, bad, client = ask(cup), ask(cup, "Snow?"), browser_of(account("ann"))
    fields = filled_in(client, "/forecast/", **{f"q{good.pk}-value0": "70", f"q{bad.pk}-value0": "170"})
    replies = at_once(client, "/forecast/", fields)
    assert all("Saved" in reply.text and 'value="170"' in reply.text for reply in replies)
    assert Forecast.objects.count() == 1


def test_a_form_that_was_saved_in_part_is_not_saved_again(db):
    client = browser_of(account("ann"))
    fields = filled_in(client, "/journal/", claim="I will finish", probability="60", due="2900-01-01")
    replies = [client.post("/journal/", fields | {"e999-note": "A stray note"}) for _ in range(2)]
    assert (["A stray note" in reply.text for reply in replies], Forecast.objects.count()) == ([True, True], 1)


def test_an_old_copy_is_never_called_saved_once_something_else_stands(cup):
    question, client = ask(cup), browser_of(account("ann"))
    path = question.get_absolute_url()
    first = filled_in(client, path, value0="70")
    client.post(path, first)
    client.post(path, filled_in(client, path, value0="60"))
    asked = client.post(path, first)
    assert (asked.status_code, "was not sent again" in asked.text, question.forecasts.count()) == (409, True, 2)
    client.post(path, hidden_fields(asked))
    assert question.forecasts.last().stated == (0.7,)


@pytest.mark.parametrize("lost", ["the session", "every cookie"])
@pytest.mark.parametrize("public", [True, False])
def test_signing_in_again_carries_on_with_what_was_typed(cup, public, lost):
    update_tournament(cup, public=public)
    user = with_password(account("ann"))
    add_member(cup, user)
    question, client, text = ask(cup), browser_of(user), 'Clouds <b>"and"</b>\r\nwind'
    fields = filled_in(client, question.get_absolute_url(), value0="70", rationale=text)
    Session.objects.all().delete()
    if lost == "every cookie":
        client.cookies.clear()
    login_page = client.post(question.get_absolute_url(), fields, follow=True)
    assert ("had expired" in login_page.text, "Will it rain" in login_page.text) == (True, False)
    offer = sign_in(client, login_page, "ann")
    assert ("Send it as ann" in offer.text, question.forecasts.count()) == (True, 0)
    client.post(re.search('<form method="post" action="([^"]*)"', offer.text)[1], hidden_fields(offer))
    assert [(each.stated, each.shown_rationale) for each in question.forecasts.all()] == [((0.7,), text)]


def test_an_admin_form_carries_on_too(cup, organiser):
    question, client = ask(cup), browser_of(with_password(organiser))
    path = f"/admin/markets/question/{question.pk}/amend/"
    fields = filled_in(client, path, text="Any rain counts.", title=question.title)
    Session.objects.all().delete()
    client.post(path, hidden_fields(sign_in(client, client.post(path, fields, follow=True), "organiser")))
    assert question.amendments.get().text == "Any rain counts."


def test_neither_another_sites_form_nor_a_password_is_kept(db):
    client, stale = browser_of(account("ann")), {"csrfmiddlewaretoken": "x" * 64}
    for headers in ({"Origin": "https://elsewhere.example"}, {"Sec-Fetch-Site": "cross-site"}):
        refused = client.post("/accounts/me/delete/", stale | {"username": "ann"}, headers=headers)
        assert (refused.status_code, "Not sent" in refused.text) == (403, True)
    again = client.post("/accounts/password/change/", stale | {"password1": PASSWORD}, follow=True)
    assert ("had expired" in again.text, PASSWORD in again.text + str(dict(client.session))) == (True, False)


def test_the_header_keeps_an_invitation(cup, client):
    cup.invitation_code = "abc"
    cup.save()
    for path in ("/join/abc/", "/accounts/login/?next=/join/abc/"):
        header = client.get(path).text.partition("</header>")[0]
        assert "/accounts/signup/?next=%2Fjoin%2Fabc%2F" in header


@pytest.mark.parametrize("is_sheet", [True, False])
def test_text_comes_back_if_its_page_has_gone_and_nothing_else_does(cup, is_sheet):
    question, client = ask(cup, "A private matter?"), browser_of(account("ann"))
    path, prefix = ("/t/cup/forecast/", f"q{question.pk}-") if is_sheet else (question.get_absolute_url(), "")
    fields = filled_in(client, path, **{f"{prefix}value0": "70", f"{prefix}rationale": "<b>Clouds</b>"})
    update_tournament(cup, public=False)
    hidden = client.post(path, fields)
    assert (hidden.status_code, "&lt;b&gt;Clouds" in hidden.text) == (404, True)
    assert hidden.text == client.post(path.replace("/cup/", "/never/"), fields).text
    assert not Forecast.objects.exists()


@pytest.mark.parametrize("text", ["A secret", "A secret" * 40_000], ids=["short", "too long to keep"])
@pytest.mark.parametrize("lost", ["the session", "every cookie"])
@pytest.mark.parametrize("signs_in", ["before it is sent", "after it is sent"])
@pytest.mark.parametrize("name", ["organiser", "bo"])
def test_kept_text_is_for_its_author_alone(cup, organiser, name, signs_in, lost, text):
    question = ask(cup)
    for user in (organiser, account("bo")):
        with_password(user)
    forms = {
        "/journal/": "claim",
        question.get_absolute_url(): "rationale",
        f"/admin/markets/question/{question.pk}/amend/": "text",
    }
    for path, box in forms.items():
        client = browser_of(organiser)
        fields = filled_in(client, path, **{box: text})
        Session.objects.all().delete()
        if lost == "every cookie":
            client.cookies.clear()
        if signs_in == "before it is sent":
            sign_in(client, client.get("/accounts/login/"), name)
        page = client.post(path, fields, follow=True)
        if signs_in == "after it is sent" and "another tab" in page.text:
            sign_in(client, client.get("/accounts/login/"), name)
            page = client.post(path, hidden_fields(page), follow=True)
        elif signs_in == "after it is sent":
            page = sign_in(client, page, name)
        assert {"A secret" in page.text, "Send it as" in page.text} == {name == "organiser"}, path


def test_a_mended_file_of_the_same_name_and_size_is_another_form(cup, organiser):
    client, path = browser_of(organiser), "/t/cup/manage/roster/"
    fields = filled_in(client, path)
    for team in ("Red", "Tan"):
        client.post(path, fields | {"file": SimpleUploadedFile("class.csv", f"name,team\nAnn,{team}\n".encode())})
    assert cup.roster.get().team == "Tan"
