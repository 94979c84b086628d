"""A forecasting-tools bot with no language model. Only its environment says where it forecasts."""

import asyncio
import json
import os
import sys


def stay_on_loopback(event, arguments):
    """The library and its dependencies know many hosts. Anything but the test's server is stopped and fails the run."""
    host = {"socket.getaddrinfo": lambda: arguments[0], "socket.connect": lambda: arguments[1][0]}.get(event)
    if host and host() != "127.0.0.1":
        print(f"Tried to reach {host()}", file=sys.stderr, flush=True)
        os._exit(3)


sys.addaudithook(stay_on_loopback)

from forecasting_tools import (  # noqa: E402
    ForecastBot,
    MetaculusClient,
    PredictedOption,
    PredictedOptionList,
    ReasonedPrediction,
)


class Bot(ForecastBot):
    async def run_research(self, question):
        return "No research."

    async def _run_forecast_on_binary(self, question, research):
        return ReasonedPrediction(prediction_value=0.8, reasoning="Dark clouds. " * 3000)

    async def _run_forecast_on_multiple_choice(self, question, research):
        chances = zip(question.options, (0.7, 0.2, 0.1), strict=True)
        options = [PredictedOption(option_name=name, probability=p) for name, p in chances]
        return ReasonedPrediction(prediction_value=PredictedOptionList(predicted_options=options), reasoning="Form.")

    async def _run_forecast_on_numeric(self, question, research):
        raise AssertionError("Numeric questions are not offered to this client")


client = MetaculusClient(sleep_seconds_between_requests=0, sleep_jitter_seconds=0)
bot = Bot(
    publish_reports_to_metaculus=True,
    skip_previously_forecasted_questions=True,
    enable_summarize_research=False,
    llms=dict.fromkeys(["default", "summarizer", "researcher", "parser"]),
    metaculus_client=client,
)
rounds = [asyncio.run(bot.forecast_on_tournament(MetaculusClient.AIB_FALL_2025_ID)) for _ in range(2)]
again = client.get_question_by_post_id(rounds[0][0].question.id_of_post)
print(
    json.dumps(
        {
            "rounds": [len(each) for each in rounds],
            "user": client.get_current_user_id(),
            "known": again.already_forecasted,
        }
    )
)
