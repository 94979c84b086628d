"""Every page is searched for forms that edit something stored. One without the conflict check fails here."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from allauth.account.models import EmailAddress
from django.db import connection, transaction
from django.test import Client

from markets.domain.rounds import Rule
from markets.models import Participant, Source
from markets.people.participants import add_member, update_participant
from markets.people.teams import put_in_team
from markets.rounds.rules import state_rule
from tests.brierboard.test_access import RULE_OF, address, routes, things  # noqa: F401
from tests.harness.factories import account, ask, days, forecast
from tests.harness.forms import Forms, form_in

NOT_SAVED = "changed while you were editing"
# Forms that open with something filled in, and yet replace nothing.
NOT_EDITS = {
    "new/": "defaults",
    "new/benchmark/": "defaults",
    "t/<slug>/manage/questions/new/": "defaults",
    "admin/markets/upload/": "defaults",
    "admin/markets/upload/<id>/": "an import is compared with its preview",
    "admin/scoring/marketquestion/": "defaults",
    "admin/accounts/user/<id>/password/": "a default",
    "admin/scoring/queuedquestion/<id>/change/": "it appends, and names what it `replaces`, as the API does",
    "accounts/me/": "a new token's holder",
    "forecast/": "forecasts are appended",
    "t/<slug>/forecast/": "forecasts are appended",
    "t/<slug>/q/<id>/": "forecasts are appended",
    "journal/": "notes and outcomes are appended",
}


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def filled_forms(things):  # noqa: F811
    """Each form that opens with a value in it, by route, with its page and someone who may send it."""
    member, cup = account("member"), things["tournament"]
    put_in_team(add_member(cup, account("late")), "Red")
    update_participant(things["participant"], disqualification="Peeked.")
    Participant.objects.filter(pk=things["model"].pk).update(attributes={"organisation": "Lab"})
    Source.objects.update(expression="rain", comparison=">", threshold="1", read_from=days(20))
    mailbox = EmailAddress.objects.create(user=member, email="member@example.org")
    pages = [(route, address(route, things, RULE_OF[route][2])) for route, _ in routes() if "api/" not in route]
    pages.append(("a model", f"/t/cup/manage/people/{things['model'].pk}/"))
    imported = Participant.objects.create(tournament=cup, name="Pryia", kind="imported", imported_as="x")
    pages.append(("an imported name", f"/t/cup/manage/people/{imported.pk}/"))
    pages.append(("an address", f"/admin/account/emailaddress/{mailbox.pk}/change/"))
    clients, found = [signed_in(account("root", is_staff=True, is_superuser=True)), signed_in(member)], []
    for route, path in pages:
        for client in clients:
            if (page := client.get(path)).status_code == 200 and "html" in page["Content-Type"]:
                for form in Forms(page.text).forms:
                    shown = [form.get(name) for name, kind in form.boxes.items() if kind != "hidden"]
                    if (
                        (any(shown) or (shown and seen_in(form)))
                        and not route.endswith("/add/")
                        and route not in NOT_EDITS
                    ):
                        found.append((route, path, client, form))
                break
    return found


def seen_in(form):
    return next((name for name in form if name.endswith("seen")), None)


def text_box_in(form):
    # An amendment's text is appended, so only its title can be stale.
    boxes = [name for name, kind in form.boxes.items() if kind in ("text", "textarea", "email")]
    return "title" if "title" in boxes else next(name for name in boxes if name != "user")


def reason_for(route):
    return {"text": "A slip."} if route.endswith("/amend/") else {}


def text_for(box, word):
    return f"http://127.0.0.1/{word}" if box == "url" else f"{word}@example.org"


def test_every_edit_form_refuses_a_stale_save_and_keeps_what_was_typed(filled_forms):
    assert [route for route, _, _, form in filled_forms if not seen_in(form)] == []
    assert len(filled_forms) >= 15
    for route, path, client, form in filled_forms:
        seen = seen_in(form)
        button = {"seen": {}, "mend-seen": {"mend_name": "", "mend-why": "A slip."}}.get(seen, {"save_attributes": ""})
        box = text_box_in(form)
        button |= reason_for(route)
        with transaction.atomic():
            assert NOT_SAVED not in client.post(path, form | button).text, route
            transaction.set_rollback(True)
        with transaction.atomic():
            theirs, mine = text_for(box, "theirs"), text_for(box, "mine")
            saved = client.post(path, form | button | {box: theirs, "reason": "Why not."})
            assert 'class="errorlist' not in saved.text, route
            refused = client.post(path, form | button | {box: mine})
            assert NOT_SAVED in refused.text, route
            assert theirs in refused.text, route
            assert form_in(client.get(path), seen).get(box) != mine, route
            assert mine in refused.text, route
            assert NOT_SAVED not in client.post(path, form_in(refused, seen) | button).text, route
            transaction.set_rollback(True)


def test_a_stale_roster_form_keeps_a_newer_address_and_team(cup, organiser):
    entry = cup.roster.create(name="Ann", email="ann@old.example", team="Red")
    client, path = signed_in(organiser), f"/t/cup/manage/roster/{entry.pk}/"
    opened = form_in(client.get(path))
    client.post(path, opened | {"email": "ann@new.example", "team": "Blue"})
    refused = client.post(path, opened | {"name": "Ann Archer"})
    assert cup.roster.values_list("name", "email", "team").get() == ("Ann", "ann@new.example", "Blue")
    client.post(path, form_in(refused))
    assert cup.roster.values_list("name", "email", "team").get() == ("Ann Archer", "ann@new.example", "Blue")


def test_a_stale_rule_form_takes_over_the_boxes_that_were_ticked(cup, organiser):
    client, path = signed_in(organiser), "/t/cup/manage/rule/"
    opened = form_in(client.get(path))
    state_rule(cup, Rule(("kalshi", "manifold"), min_price=0.07))
    client.post(path, form_in(client.post(path, opened | {"count": "3"})))
    rule = cup.round_rules.last().rule
    assert (set(rule.venues), rule.min_price, rule.count) == ({"kalshi", "manifold"}, 0.07, 3)


def test_text_for_a_question_that_froze_meanwhile_is_handed_back(cup, organiser):
    question = ask(cup, criteria="Two\nlines.")
    client, path = signed_in(organiser), f"/admin/markets/question/{question.pk}/change/"
    opened = form_in(client.get(path))
    forecast("ann", question, 0.5)
    refused = client.post(path, opened | {"criteria": "A long afternoon of work."}).text
    assert refused.count("can no longer be changed") == 1
    assert "A long afternoon of work." in refused


def test_saving_in_the_admin_does_not_withdraw_a_request_to_organise(cup, organiser):
    person = forecast("ann", ask(cup), 0.5).participant
    client, path = signed_in(organiser), f"/admin/markets/participant/{person.pk}/change/"
    opened = form_in(client.get(path))
    update_participant(person, is_organiser=True)
    client.post(path, form_in(client.post(path, opened | {"disqualification": "Peeked."})))
    person.refresh_from_db()
    assert (person.is_asked_to_organise, person.disqualification) == (True, "Peeked.")


def test_of_two_saves_at_once_only_one_is_stored(committing_db, filled_forms):
    for number, (route, path, client, form) in enumerate(filled_forms):
        if seen_in(form) != "seen":
            continue
        box, start = text_box_in(form), Barrier(2)
        form = form_in(client.get(path))

        def save(who, route=route, path=path, client=client, form=form, box=box, start=start):
            tab = Client()
            tab.cookies.update(client.cookies)
            start.wait()
            try:
                return NOT_SAVED in tab.post(path, form | reason_for(route) | {box: text_for(box, who)}).text
            finally:
                connection.close()

        with ThreadPoolExecutor(2) as pool:
            assert sorted(pool.map(save, [f"first{number}", f"second{number}"])) == [False, True], route
