import re

import pytest
from django.test import Client

from tests.harness.factories import ask, forecast

MANAGE = "/t/cup/manage/"


@pytest.fixture
def boss(organiser):
    client = Client()
    client.force_login(organiser)
    return client


def enter(boss, text):
    return boss.post(MANAGE, {"models": text, "enter_models": ""}, follow=True)


def tokens_in(page):
    return re.findall("bb_[0-9a-f]{48}", page.text)


def is_live(token):
    return Client().get("/api/v1/forecasts/", headers={"Authorization": f"Bearer {token}"}).status_code == 200


def test_pasted_names_get_tokens_that_are_shown_once(cup, boss):
    assert "will be ranked if you enter the first now" in boss.get(MANAGE).text
    page = enter(boss, "gpt-4o (zero shot, v2)\r\n\r\n<b>bold</b>\r\n")
    assert [is_live(token) for token in tokens_in(page)] == [True, True]
    assert "<b>bold" not in page.text
    assert "no-store" in page["Cache-Control"]
    assert [model.name for model in cup.model_entrants] == ["gpt-4o (zero shot, v2)", "<b>bold</b>"]
    assert not tokens_in(boss.get(MANAGE))


def test_a_pasted_table_brings_attributes_and_a_fault_keeps_what_was_typed(cup, boss):
    assert "row 3" in enter(boss, "name\tcost\na\t1\nb\tdear").text
    assert "no &#x27;name&#x27; column" in enter(boss, "a\tAcme\nb\tShed").text
    assert "a\nCrowd</textarea>" in enter(boss, "a\nCrowd").text
    assert not cup.model_entrants.exists()
    enter(boss, "Model,Organization\na,Acme")
    assert cup.model_entrants.get().attributes == {"organisation": "Acme"}


def test_the_page_says_beforehand_that_late_models_are_not_ranked(cup, boss):
    forecast("ann", ask(cup), 0.5)
    assert "Models will be scored, but not ranked" in boss.get(MANAGE).text


def test_a_models_page_corrects_it_and_replaces_its_token_and_each_form_leaves_the_rest(cup, boss):
    [lost] = tokens_in(enter(boss, "name,cost,size\na,2,small"))
    page = f"{MANAGE}people/{cup.model_entrants.get().pk}/"
    boss.post(page, {"disqualification": "It looked up answers.", "is_organiser": "on"})
    typed = dict(re.findall(r'name="(attribute-\w+)" value="(.*?)"', boss.get(page).text))
    assert "is a date" in boss.post(page, typed | {"attribute-knowledge_cutoff": "May", "save_attributes": ""}).text
    boss.post(page, typed | {"attribute-knowledge_cutoff": "2024-05", "attribute-cost": "", "save_attributes": ""})
    [fresh] = tokens_in(boss.post(page, {"replace_token": ""}, follow=True))
    assert (is_live(lost), is_live(fresh)) == (False, True)
    model = cup.model_entrants.get()
    assert model.attributes == {"size": "small", "knowledge_cutoff": "2024-05"}
    assert (model.disqualification, model.is_organiser) == ("It looked up answers.", False)
