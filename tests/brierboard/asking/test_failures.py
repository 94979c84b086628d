"""A provider that is slow, refuses, rambles and dies, and a run that is killed."""

import json
import os
import signal
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from brierboard.asking import providers
from brierboard.asking.reply_log import locked_log
from tests.harness.instance import COMMAND
from tests.harness.providers import HANG_UP, completion, refusing, saying, sensible
from tests.harness.services import wait_until

KEY = "sk-0123456789abcdef"


def forecasts_by(lab):
    return Counter(row["forecaster"] for row in lab.answers() if row["forecaster"] != "Market price")


def calls_to(provider, model):
    return sum(call.model == model for call in provider.calls)


def test_it_waits_as_it_is_told_and_tries_again(lab):
    lab.write_questions(1)
    arrivals = []

    def flaky(call):
        arrivals.append(time.monotonic())
        faults = [HANG_UP, refusing(429, **{"Retry-After": "1.5"}), refusing(500), refusing(503)]
        return [*faults, sensible(call)][call.number - 1]

    lab.provider.behaviours["ada"] = flaky
    asked = lab.ask()
    assert (asked.status, forecasts_by(lab)) == (0, {"Ada": 1, "Bob": 1})
    assert arrivals[2] - arrivals[1] >= 1.5
    assert "Ada: 1 answered, 0 gaps. 1 call, 100 tokens in and 20 out." in asked.out


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (refusing(401, "Incorrect API key provided: sk-01***ef."), "refused the key (401)"),
        (refusing(404, "The model does not exist."), "Check its model and api_base."),
        (refusing(429, "You exceeded your current quota."), "429: You exceeded your current quota."),
        (refusing(503), "503"),
        (HANG_UP, "could not be reached, or hung up"),
        ((200, {"Content-Type": "text/html"}, "<h1>Welcome</h1>"), "is not a chat completion"),
        ((200, {}, '{"error": {"message": "Upstream is down."}}'), "an error. Upstream is down."),
        ((200, {}, '{"choices": [{"message": {}, "error": {"code": 502, "message": "Down."}}]}'), "an error. Down."),
        (completion(saying(0.5), finish_reason="error"), "broke off with an error."),
        ((200, {}, '{"choices": ['), "is not a chat completion"),
        ((200, {}, "[" * 100_000), "is not a chat completion"),
    ],
    ids=["key", "model", "quota", "down", "dead", "html", "error", "in a choice", "broken off", "half", "deep"],
)
def test_a_failing_model_is_given_up_while_the_rest_go_on_and_is_asked_again_next_time(lab, monkeypatch, reply, cause):
    monkeypatch.setattr(providers, "RETRIES", 0)
    lab.provider.behaviours["ada"] = lambda call: reply
    asked = lab.ask("--concurrency", "2")
    assert (asked.status, forecasts_by(lab)) == (1, {"Bob": 10})
    assert "Ada failed. " in asked.err and cause in asked.err
    assert "sk-01" not in asked.err
    assert calls_to(lab.provider, "ada") <= 4

    del lab.provider.behaviours["ada"]
    assert (lab.ask().status, forecasts_by(lab)) == (0, {"Ada": 10, "Bob": 10})
    assert calls_to(lab.provider, "bob") == 10


def test_refused_questions_do_not_keep_a_model_from_the_others(lab):
    flagged = refusing(400, "The prompt was flagged.")
    lab.provider.behaviours["ada"] = lambda call: flagged if call.question["title"] < "Will 6" else sensible(call)
    asked = lab.ask("--concurrency", "1")
    assert (asked.status, forecasts_by(lab)["Ada"]) == (1, 4)
    assert "Ada: 4 answered, 0 gaps, 6 failed." in asked.out


def test_a_model_that_hangs_holds_only_its_share_of_a_bounded_number_of_calls(lab):
    lab.provider.latency, bob_is_done, held = 0.02, threading.Event(), []

    def hanging(call):
        assert bob_is_done.wait(60)
        return sensible(call)

    def counting(call):
        if calls_to(lab.provider, "bob") == 10 and not held:
            held.append(calls_to(lab.provider, "ada"))
            bob_is_done.set()
        return sensible(call)

    lab.provider.behaviours = {"ada": hanging, "bob": counting}
    assert lab.ask("--concurrency", "4").status == 0
    assert lab.provider.most_in_flight == 4
    assert held[0] <= 3


def test_a_reply_that_never_comes_is_a_failure(lab, monkeypatch):
    monkeypatch.setattr(providers, "RETRIES", 0)
    lab.write_questions(1)
    lab.provider.behaviours["ada"] = lambda call: time.sleep(3) or HANG_UP
    asked = lab.ask("--timeout", "1")
    assert (asked.status, "Ada failed. Its provider did not answer in time." in asked.err) == (1, True)


def test_the_median_is_of_the_samples_that_can_be_read_and_none_is_paid_for_again(lab):
    lab.write_questions(1)
    parts = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": saying(0.2, "Middle.")}]
    samples = [saying(0.9), completion(saying(0.9), "length"), completion(parts), completion(None), saying(0.1)]
    lab.provider.behaviours = {"ada": lambda call: samples[call.number - 1], "bob": lambda call: "Well now. " * 100}
    lab.ask("--samples", "2")
    for _ in range(2):
        asked = lab.ask("--samples", "5")
        [answer] = [row for row in lab.answers() if row["forecaster"] != "Market price"]
        assert (answer["forecast"], answer["rationale"], answer["attribute:samples"]) == ("0.2", "Middle.", "5")
        assert (asked.status, len(lab.provider.calls)) == (0, 10)
        assert "Bob: 0 answered, 1 gap." in asked.out and "Could not read 2 of its replies." in asked.out


def test_a_changed_prompt_or_question_is_asked_again(lab):
    lab.ask()
    questions = Path("questions.csv")
    questions.write_text(questions.read_text().replace("Will 3", "Might 3").replace(",yes", ",no"))
    lab.ask()
    assert len(lab.provider.calls) == 22
    lab.ask("--show-price")
    assert len(lab.provider.calls) == 42


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_after_a_kill_it_pays_only_for_what_it_had_not_received(lab, stop):
    go_on = threading.Event()

    def pausing(call):
        assert lab.provider.calls.index(call) < 7 or go_on.wait(60)
        return sensible(call)

    lab.provider.behaviours = {"ada": pausing, "bob": pausing}
    command = [*COMMAND, *lab.arguments(), "--concurrency", "2"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: len(lab.provider.calls) == 9, "two calls in flight")
        process.send_signal(stop)
        assert stop == signal.SIGKILL or "Waiting for the replies" in process.stderr.readline()
        go_on.set()
        process.communicate()
    assert process.returncode == (-stop if stop == signal.SIGKILL else 130)
    with Path("a.replies").open("a") as log:
        log.write('\n{"id": "half a li')

    for _ in range(2):
        assert (lab.ask().status, forecasts_by(lab)) == (0, {"Ada": 10, "Bob": 10})
        assert len(lab.provider.calls) == (22 if stop == signal.SIGKILL else 20)


def test_two_runs_cannot_overlap(lab):
    with locked_log(Path("a.replies")):
        asked = lab.ask()
    assert (asked.status, "Another run" in asked.err, lab.provider.calls) == (2, True, [])


def test_no_key_or_token_is_written_or_shown_even_if_the_provider_repeats_it(lab, monkeypatch):
    monkeypatch.setenv("ADA_KEY", f"{KEY}\r")
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}bob")
    rows = ["Ada,ada,2024,ADA_KEY,bb_0123456789", "Bob,bob,2024,,", "Cy,cy,2024,gsk_0123456789,"]
    Path("models.csv").write_text("\n".join(["name,model,cutoff,api_key_env,token", *rows]))
    lab.provider.behaviours = {
        "ada": lambda call: saying(0.5, f"{call.key} or {call.key}").replace("sk-", r"sk\u002D", 1),
        "bob": lambda call: refusing(400, f"Bad header: Bearer {call.key}"),
    }
    asked = lab.ask()

    assert {call.model: call.key for call in lab.provider.calls} == {"ada": KEY, "bob": f"{KEY}bob"}
    assert "Cy failed. Its api_key_env must name a variable that is set" in asked.err
    written = [path.read_text() for path in Path().iterdir() if path.name != "models.csv"]
    assert not any(text in each for each in (asked.out, asked.err, *written) for text in ("0123456789", "ADA_KEY"))
    assert lab.provider.api_base not in json.dumps(lab.answers())


@pytest.mark.parametrize("column", ["api_key", "notes"])
def test_a_key_in_the_table_is_refused_and_not_repeated(lab, monkeypatch, column):
    monkeypatch.setitem(os.environ, "OPENAI_API_KEY", KEY)
    Path("models.csv").write_text(f"name,cutoff,{column}\nAda,2024,{KEY}\n")
    asked = lab.ask()
    assert (asked.status, KEY in asked.out + asked.err) == (2, False)


@pytest.mark.parametrize("address", ["http://127.0.0.1:port/v1", "http://127.0.0.999/v1"])
def test_a_mistyped_address_stops_only_its_model(lab, address):
    Path("models.csv").write_text(f"name,cutoff,api_base\nAda,2024,{address}\nBob,2024,\n")
    asked = lab.ask()
    assert (asked.status, forecasts_by(lab)) == (1, {"Bob": 10})
    assert "Ada failed. Its api_base is not a valid address." in asked.err


def test_a_model_that_fails_on_resuming_keeps_the_answers_that_it_had_given(lab):
    lab.provider.behaviours["ada"] = lambda call: refusing(400) if "Will 0" in call.prompt else sensible(call)
    lab.ask()
    lab.provider.behaviours["ada"] = lambda call: refusing(401)
    assert (lab.ask("--concurrency", "1").status, forecasts_by(lab)) == (1, {"Ada": 9, "Bob": 10})


def test_a_reply_that_a_filter_cut_short_is_a_gap(lab):
    lab.provider.behaviours["ada"] = lambda call: completion(f"{saying(0.9)} No, wait", "content_filter")
    assert "Ada: 0 answered, 10 gaps." in lab.ask().out
