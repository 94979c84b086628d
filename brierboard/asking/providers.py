"""Calls a model through the OpenAI client, which backs off and retries on 429, 5xx and broken connections."""

from typing import Any

import openai

from brierboard.asking.failures import Failure, Outage, Unusable
from brierboard.asking.model_table import USUAL_KEY_VARIABLE, Model
from brierboard.asking.reply_log import Reply

RETRIES = 5
SECONDS_TO_CONNECT = 10
LONGEST_REPLY = 500_000


class Providers:
    """A client for each model, sharing one pool of connections."""

    def __init__(self, seconds: float) -> None:
        self._shared: dict[str, Any] = {
            "http_client": openai.DefaultHttpxClient(),
            "timeout": openai.Timeout(seconds, connect=SECONDS_TO_CONNECT),
            "max_retries": RETRIES,
        }
        self._clients: dict[str, openai.OpenAI] = {}

    def call(self, model: Model, prompt: str) -> Reply:
        """Send only the prompt and the model's own settings: no tools, and no default that some provider refuses."""
        if model.key_fault:
            raise Unusable(model.key_fault)
        completions = self._client(model).chat.completions
        try:
            completion = completions.create(
                model=model.provider_id, messages=[{"role": "user", "content": prompt}], extra_body=model.settings
            )
            return _read_completion(completion, model)
        except Failure:
            raise
        except openai.APITimeoutError:
            raise Outage("Its provider did not answer in time.") from None
        except openai.APIConnectionError:
            raise Outage("Its provider could not be reached, or hung up.") from None
        except openai.APIStatusError as error:
            raise _refusal(error, model) from None
        except Exception:
            # The client does not validate a reply, so an odd one can raise anything.
            raise Outage("What its api_base sent is not a chat completion.") from None

    def _client(self, model: Model) -> openai.OpenAI:
        if model.name not in self._clients:
            try:
                client = openai.OpenAI(api_key=model.key or "none", base_url=model.api_base, **self._shared)
            except Exception:
                raise Unusable("Its api_base is not a valid address.") from None
            self._clients[model.name] = client
        return self._clients[model.name]


def _read_completion(completion: Any, model: Model) -> Reply:
    _raise_gateway_error(completion)
    choice, usage = completion.choices[0], completion.usage
    _raise_gateway_error(choice)
    content = choice.message.content or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    is_cut_short = choice.finish_reason in ("length", "content_filter") or len(content) > LONGEST_REPLY
    tokens = (int(getattr(usage, name, 0) or 0) for name in ("prompt_tokens", "completion_tokens"))
    return Reply(model.without_secrets(content)[:LONGEST_REPLY], is_cut_short, *tokens)


def _raise_gateway_error(part: Any) -> None:
    """Raise the error that a gateway sends with status 200, when the provider behind it fails part-way."""
    error = getattr(part, "error", None)
    if error or getattr(part, "finish_reason", None) == "error":
        raise Outage(f"Its provider broke off with an error. {_error_message(error or '')}".strip())


def _error_message(error: Any) -> Any:
    return error.get("message", error) if isinstance(error, dict) else error


def _refusal(error: openai.APIStatusError, model: Model) -> Failure:
    status = error.status_code
    if status == 401:
        # The provider's own words often quote a part of the key.
        advice = "Check it." if model.key else f"Set {USUAL_KEY_VARIABLE}, or name another variable in api_key_env."
        return Unusable(f"Its provider refused the key (401). {advice}")
    said = f"Its provider answered {status}: {_error_message(error.body)}"
    if status == 404:
        return Unusable(f"Check its model and api_base. {said}")
    return Outage(said) if status in (402, 429) or status >= 500 else Failure(said)
