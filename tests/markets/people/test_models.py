"""Entrants that an organiser runs."""

import pytest

from markets.domain.errors import Refused
from markets.models import Question
from markets.people.model_entrants import enter_models
from markets.people.participants import update_participant
from markets.personal_data.erasing import delete_account
from markets.tournaments.running import create_tournament
from scoring.pipeline.snapshot import unranked_in
from tests.harness.factories import account, ask, column, forecast, rescored, settle


def entered(tournament, name="gpt-4o (zero shot)", **attributes):
    [(model, _)] = enter_models(tournament, account("organiser"), [{"name": name, "attributes": attributes}])
    return model


def test_models_are_ranked_if_the_first_came_before_any_forecast_and_outlast_their_organiser(cup, organiser):
    question, first = ask(cup), entered(cup)
    forecast("ann", question, 0.6)
    later = entered(cup, "Claude 3.5/Sonnet")
    forecast(first.user, question, 0.9)
    forecast(later.user, question, 0.1)
    settle(question)
    delete_account(organiser, may_abandon=True)
    ranks = column(rescored(cup), "rank")
    assert ranks.keys() == {"gpt-4o (zero shot)", "ann", "Claude 3.5/Sonnet"}
    assert None not in ranks.values()


def test_once_models_compete_the_seal_holds_for_organisers_and_superusers(cup, organiser):
    question, root = ask(cup), account("root", is_superuser=True)
    assert list(Question.objects.with_forecasts_visible_to(organiser)) == [question]
    model = entered(cup)
    for viewer in (organiser, root, model.user):
        assert not Question.objects.with_forecasts_visible_to(viewer).exists()


def test_whoever_could_read_a_sealed_forecast_cannot_enter_a_ranked_model(cup):
    forecast("ann", ask(cup, weight=0, weight_reason="Practice."), 0.6)
    model = entered(cup)
    cup.refresh_from_db()
    assert not cup.models_compete
    assert unranked_in(cup)[model.pk] == "late_model"


def test_a_model_acts_only_in_its_own_tournament_and_never_organises(cup, organiser):
    other = create_tournament(organiser, slug="other", title="Other", public=True)
    model, namesake = entered(cup), entered(other)
    assert model.name == namesake.name
    with pytest.raises(Refused, match="no question"):
        forecast(model.user, ask(other), 0.5)
    with pytest.raises(Refused, match="cannot organise"):
        update_participant(model, is_organiser=True)


@pytest.mark.parametrize("name", ["ORGANISER", "0rganiser", "Crowd", "Market  price", "market", " ", "a\u200bb", "a\0"])
def test_no_name_passes_for_another(cup, organiser, name):
    with pytest.raises(Refused) as refused:
        enter_models(cup, organiser, [{"name": "fine"}, {"name": name}])
    assert (refused.value.item, refused.value.field) == (1, "name")
    cup.refresh_from_db()
    assert not cup.models_compete
    assert not cup.model_entrants.exists()
