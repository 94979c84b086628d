"""Where a file leaves something open, the reader asks, and each thing that it suggests works when pasted."""

import re
import shlex

import pytest

from tests.harness.factories import column

# The forecasts, any questions, the words that the message must have, and the scores of the first and other offers.
ASKS = {
    "another yes or no, beside an outcome with an unknown header": (
        "date,neutral,team1,team2,elo1,elo_prob1,score1,score2,result1\n2020-01-01,0,A,B,1503.2,0.8,20,7,1\n"
        "2020-01-01,1,C,D,1488.1,0.1,3,17,0\n",
        None,
        "'neutral'",
        [[0.025]],
    ),
    "a market maker's weight": (
        "question,mechanism,p,pool.YES,pool.NO,resolution\na,cpmm-1,0.5,10,90,YES\nb,cpmm-1,0.5,90,10,NO\n",
        None,
        "'pool.YES'",
        [[0.25]],
    ),
    "a person called Chance": (
        "question,Max,Chance,outcome\na,0.8,0.6,1\n",
        None,
        "'Max'",
        [[0.16], [0.04], [0.04, 0.16]],
    ),
    "the side bought": (
        "user,question,outcome,amount,prob\nAnn,a,YES,10,0.6\n",
        None,
        "side that was bought",
        [[0.16]],
    ),
    "two outcomes": ("question,prob,outcome,resolution\na,0.8,yes,no\n", None, "'resolution'", [[0.04], [0.64]]),
    "an outcome by an unknown name": ("question,prob,Regen\na,0.8,1\nb,0.1,0\n", None, "what happened", [[0.025]]),
    "a forecast by an unknown name": ("user,question,My guess,outcome\nAnn,a,0.8,1\n", None, "'My guess'", [[0.04]]),
    "two forecasts": (
        "question,chance it's so,likelihood,confidence,outcome\na,x,0.8,0.9,yes\n",
        None,
        "'likelihood'",
        [[0.04], [0.01], [0.01, 0.04]],
    ),
    "odds": (
        "match,outcome,BookA\na,1,1.25\nb,0,5.00\nc,1,2.00\n",
        None,
        "'BookA'",
        [[0.11], [(0.9875**2 + 0.05**2 + 0.98**2) / 3]],
    ),
    "odds for each option": (
        "Date,Home,Away,FTR,B365H,B365D,B365A\n2020-01-01,A,B,H,1.6,3.2,6.4\n2020-01-02,C,D,A,6.4,3.2,1.6\n",
        None,
        "'B365H'",
        [[1 / 7]],
    ),
    "a stray percentage": (
        "question,p,outcome\na,0.8,1\nb,0.1,0\nc,80,\n",
        None,
        "row 4, column 'p'",
        [[0.025], [(0.992**2 + 0.001**2) / 2]],
    ),
    "a stray percentage in a sheet": (
        "question,Ann,Bo,outcome\na,0.8,0.6,1\nb,0.1,50,\n",
        None,
        "'Bo'",
        [[0.04], [0.04, 0.16], [0.992**2, 0.994**2]],
    ),
    "a slip in a short sheet": (
        "question,Ann,Bo,outcome\na,80,60,1\nb,10,50,0\nc,800,20,\n",
        None,
        "column 'Ann'",
        [[0.025, 0.205]],
    ),
    "horizons": (
        "model,question,horizon,forecast,outcome\nm,up,7,0.9,1\nm,up,90,0.2,1\n",
        None,
        "'horizon'",
        [[0.325], [0.01, 0.64], [0.01], [0.64]],
    ),
    "horizons at different times": (
        "model,question,horizon,time,forecast,outcome\nm,a,7,2020-01-01,0.9,1\nm,a,90,2020-01-02,0.2,1\nm,b,7,2020-01-03,0.9,1\nm,b,90,2020-01-04,0.2,1\n",
        None,
        "'horizon'",
        [[0.325], [0.01, 0.64], [0.01], [0.64]],
    ),
    "forecasters by an unknown name": (
        "Kopf,question,prob\nAnn,a,0.8\nBo,a,0.6\n",
        "question,outcome\na,1\n",
        "'Kopf'",
        [[0.04, 0.16], [0.04], [0.16]],
    ),
    "one claim with two outcomes": (
        "date,question,prob,outcome\n2024-01-01,I run,0.1,no\n2024-01-02,I run,0.8,yes\n",
        None,
        "'date'",
        [[0.025]],
    ),
    "goals beside people": (
        "question,Ann,Tore,outcome\na,80,3,1\nb,10,2,0\n",
        None,
        "'Tore'",
        [[0.025], [0.025, (0.97**2 + 0.02**2) / 2]],
    ),
    "two sides of one forecast": (
        "game,prob1,prob2,result\na,0.8,0.2,1\nb,0.1,0.9,0\n",
        None,
        "'prob1', 'prob2'",
        [[0.025], [0.725], [0.025, 0.725]],
    ),
    "goals, and a chance for each side": (
        "team1,team2,prob1,prob2,probtie,score1,score2\nA,B,0.7,0.1,0.2,3,2\nC,D,0.1,0.2,0.7,4,4\nE,F,0.3,0.3,0.4,,\n",
        None,
        "'score1', 'score2'",
        [[0.07]],
    ),
    "points, and the chance of one side": (
        "game,p_home,home_score,away_score\na,0.8,101,99\nb,0.1,98,110\nc,0.5,90,90\n",
        None,
        "'home_score', 'away_score'",
        [[0.025]],
    ),
    "odds on the winner and the loser": (
        "Winner,Loser,BookW,BookL\nA,B,1.25,5.0\nC,D,2.5,1.6666666667\n",
        None,
        "'BookW'",
        [[0.2]],
    ),
    "odds beside those on a handicap": (
        "Home,FTR,BookH,BookD,BookA,AsianH,AsianA\nA,H,1.6,3.2,6.4,1.9,1.9\nB,D,3.2,1.6,6.4,1.8,2.1\n",
        None,
        "'BookH'",
        [[1 / 7]],
    ),
    "a confidence beside a probability": (
        "game,home_win_prob,confidence,home_won\na,0.8,0.6,1\nb,0.1,0.8,0\n",
        None,
        "'confidence'",
        [[0.025], [0.4]],
    ),
    "percentages beside a named probability": (
        "question,Ann,market_prob,outcome\na,80,0.6,1\nb,10,0.5,0\n",
        None,
        "'Ann'",
        [[0.205], [0.025, 0.205]],
    ),
    "a setting beside a named probability": (
        "game,alpha,win_prob,outcome\n" + "".join(f"{game},0.5,0.8,1\n" for game in "abcdefgh"),
        None,
        "'alpha'",
        [[0.04], [0.04, 0.25]],
    ),
    "versions of a model": (
        "version,race,probability,outcome\n"
        + "".join(
            f"{version},{race},{chance if race in 'abc' else 1 - chance:.1f},{int(race in 'abc')}\n"
            for version, chance in [("lite", 0.6), ("full", 0.8)]
            for race in "abcdef"
        ),
        None,
        "'version'",
        [[0.04, 0.16], [0.1], [0.16]],
    ),
    "whose chance": ("home,away,prob,winner\nA,B,0.8,A\nC,A,0.1,A\n", None, "'winner'", [[0.025], [0.725]]),
    "confidence or chance": (
        "question,prediction,prob,outcome\na,no,0.9,no\nb,no,0.2,no\n",
        None,
        "pick=prediction",
        [[0.325], [0.425]],
    ),
    "a tie": ("question,probability,outcome\na,0.8,1\nb,0.6,0.5\n", None, "'0.5'", [[0.04], [0.2], [0.1], [0.04]]),
    "outcomes in other words": (
        "question,p,result\na,0.8,Dem win\nb,0.1,Rep win\n",
        None,
        "'result'",
        [[0.025], [0.725]],
    ),
    "outcomes by initial": ("game,p_home,p_draw,p_away,result\na,0.7,0.2,0.1,Hom\n", None, "'Hom'", [[0.07]]),
    "unplayed pairs": ("id,pred\n1_2,0.8\n1_3,0.6\n", "id,result\n1_2,1\n", "column 'id'", [[0.04]]),
    "quantiles of 0 and 1": (
        "forecaster,question,quantile,value,observed\nAnn,a,0,1,5\nAnn,a,0.25,3,5\nAnn,a,0.75,7,5\nAnn,a,1,9,5\n",
        None,
        "column 'quantile'",
        [[1]],
    ),
    "a range and a forecast": ("question,low,high,value,outcome\na,1,3,2,2\n", None, "'value'", [[0.1]]),
    "day or month": ("question,p,outcome,made on\na,0.8,yes,01/02/2024\n", None, "column 'made on'", [[0.04], [0.04]]),
    "days and months": (
        "question,p,outcome,date\na,0.8,1,13/02/2024\nb,0.1,0,02/13/2024\n",
        None,
        "both kinds",
        [[0.145], [0.13]],
    ),
    "thousands or decimals": ('question,low,high,outcome\na,1,"1,201",1\n', None, "'1,201'", [[60], [0.01005]]),
    "which list": (
        '{"a": [{"question": "x", "p": 0.8, "outcome": 1}], "b": [{"question": "y", "p": 0.1, "outcome": 0}]}',
        None,
        "which",
        [[0.04], [0.01]],
    ),
}


def suggestions_in(text):
    return [shlex.split(flags) for flags in re.findall(r", add: (.*)", text)]


@pytest.mark.parametrize("shape", ASKS)
def test_it_asks_and_each_suggestion_works(score, shape):
    forecasts, questions, named, results = ASKS[shape]
    refusal = score(forecasts, questions)
    assert (refusal.status, named in refusal.err) == (2, True), refusal.err + refusal.out
    suggestions = suggestions_in(refusal.err)
    offered = [list(column(score(forecasts, questions, *flags).json, "score").values()) for flags in suggestions]
    assert offered[0] == pytest.approx(results[0]), refusal.err
    assert all(pytest.approx(scores) in offered for scores in results), refusal.err


def test_a_replaced_forecast_is_reported_and_dates_that_are_kept_apart_are_one_group(score):
    journal = "date,question,probability,outcome\n2024-01-01,I run,0.1,yes\n2024-01-02,I run,0.9,yes\n"
    assert "1 forecast(s) were replaced" in " ".join(score(journal).json["notes"])
    board = score(journal, None, "--column=question=question", "--column=question=date").json
    assert (column(board, "score"), board["claims"]["groups"]) == ({"me": pytest.approx(0.41)}, 1)


def test_trades_take_their_outcomes_from_the_questions(score):
    trades = "userId,contractId,outcome,amount,probBefore,probAfter\nAnn,a,YES,10,0.5,0.6\n"
    board = score(trades, "id,resolution\na,NO\n", "--column", "forecast=probAfter").json
    assert column(board, "score") == {"Ann": pytest.approx(0.36)}


def test_options_and_their_outcomes_can_be_named(score):
    flags = ["--column=option:home=x", "--column=option:away=y", "--outcome=1=home", "--outcome=2=away"]
    assert column(score("game,x,y,z,result\na,0.8,0.2,0.5,1\nb,0.1,0.9,0.5,2\n", None, *flags).json, "score") == {
        "me": pytest.approx(0.025)
    }
