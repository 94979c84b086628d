import pytest

from markets.people.model_entrants import enter_models
from markets.people.participants import add_member
from tests.harness.factories import account, ask, days

MANAGE = "/t/cup/manage/"


@pytest.fixture
def boss(client, cup, organiser):
    client.force_login(organiser)
    return client


def test_the_steps_come_before_what_few_need(boss):
    page = boss.get(MANAGE).text
    parts = ["1. Ask", "2. Invite", "Set teams", "3. Resolve", "4. Finish", "/webhook/?of=cup", "Enter models"]
    assert sorted(parts, key=page.index) == parts


def test_the_box_for_models_is_folded_until_it_is_used(boss, cup, organiser):
    unfolded = '<details id="models" open>'
    assert unfolded not in boss.get(MANAGE).text
    assert unfolded in boss.post(MANAGE, {"models": "", "enter_models": ""}).text
    enter_models(cup, organiser, [{"name": "a model"}])
    assert unfolded in boss.get(MANAGE).text


@pytest.mark.parametrize("search", ["archer", "007", "dragon"])
def test_people_are_found_as_the_roster_lists_them(boss, cup, search):
    cup.roster.create(name="Ann Archer", external_id="007", participant=add_member(cup, account("dragon")))
    add_member(cup, account("other"))
    assert [person.name for person in boss.get(MANAGE, {"q": search}).context["page"]] == ["dragon"]


def test_a_copy_of_a_rounds_question_is_not_in_the_round(boss, cup):
    drawn = cup.rounds.create(number=1, is_hand_picked=True, scheduled_at=days(0))
    question = ask(cup, tags=["weather", drawn.tag])
    cup.questions.update(round=drawn)
    assert boss.get(f"{MANAGE}questions/new/?copy={question.pk}").context["form"].initial["tags"] == ["weather"]
