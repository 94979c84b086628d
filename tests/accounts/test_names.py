import pytest

from accounts.models import User
from markets.people.naming import hide_name
from markets.personal_data.erasing import delete_account
from tests.harness.bundles import load
from tests.harness.factories import account, ask, forecast
from tests.harness.forms import form_in
from tests.harness.instance import PASSWORD

CYRILLIC_A, FILLER, WIDE_C, WIDE_B = "\u0430", "\u3164", "\uff23", "\uff42"
POSERS = [
    *(f"{CYRILLIC_A}lice", f"alice{FILLER}", "AIice", "a1ice", "ALICE", "rnary"),
    *(FILLER, f"new{FILLER}comer", f"{WIDE_C}rowd", f"{WIDE_B}aseline", "Cr0wd", f"{CYRILLIC_A}dmin"),
]
WELCOME = ["Мария", "李雷", "김철수", "Αλίκη", "محمد", "José", "alice2", "alicia"]


def sign_up(client, name):
    client.logout()
    return client.post("/accounts/signup/", {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def add_bot(client, name):
    client.force_login(account("alice"))
    return client.post("/accounts/me/", {"create_bot": "", "username": name})


@pytest.mark.parametrize("door", [sign_up, add_bot])
def test_no_name_passes_for_another_and_other_scripts_are_welcome(db, client, door):
    account("alice"), account("mary")
    for name in POSERS:
        assert "errorlist" in door(client, name).text, name
    for name in WELCOME:
        door(client, name)
    assert set(User.objects.values_list("username", flat=True)) == {"alice", "mary", *WELCOME}


def test_the_admin_gives_out_no_look_alike_but_still_edits_an_old_one(db, client):
    client.force_login(account("alice", is_staff=True, is_superuser=True))
    fields = {"username": f"{CYRILLIC_A}lice", "password1": PASSWORD, "password2": PASSWORD}
    assert "looks like one" in client.post("/admin/accounts/user/add/", fields).text
    old = f"/admin/accounts/user/{account('a1ice').pk}/change/"
    assert client.post(old, form_in(client.get(old))).status_code == 302


def test_a_file_cannot_bring_a_look_alike(cup):
    forecast("alice", ask(cup, key="q"), 0.5)
    names = [f"{CYRILLIC_A}lice", f"{WIDE_C}rowd", "Market price", "bob"]
    load("\n".join(["forecaster,question,forecast", *(f"{name},q,0.5" for name in names)]).encode(), "cup")
    imported = cup.participants.filter(kind="imported").order_by("id").values_list("name", flat=True)
    assert list(imported) == [*(f"{name} (imported)" for name in names[:3]), "bob"]


def test_an_account_that_already_looks_like_another_is_told_apart_on_entering(cup):
    question = ask(cup)
    names = [forecast(name, question, 0.5).participant.name for name in ("alice", "a1ice", "Crowd")]
    assert names == ["alice", "a1ice (2)", "Crowd (2)"]


def test_a_name_is_given_out_once_in_a_tournament(cup):
    question = ask(cup)
    first = forecast("alice", question, 0.5).participant
    hide_name(first)
    delete_account(account("alice"))
    assert forecast("alice", question, 0.5).participant.name == "alice (2)"
    assert cup.participants.get(pk=first.pk).name == f"Forecaster {first.pk}"
