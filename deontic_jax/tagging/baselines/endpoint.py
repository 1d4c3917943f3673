"""A language model behind an OpenAI-compatible address, with its replies kept on disk."""

import functools
import hashlib
import ipaddress
import json
import logging
import os
import re
import threading
import urllib.parse
from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, NamedTuple

from ml_collections import ConfigDict

from deontic_jax.data.cache import cache_dir, read_entry, write_entry
from deontic_jax.data.drafts import removed_on_signal
from deontic_jax.errors import InputError

log = logging.getLogger(__name__)

KEY_VARIABLE = "OPENAI_API_KEY"
_LONGEST_CAUSE, _SHORTEST_KEY = 300, 12
_LIMITS = ("max_tokens", "max_completion_tokens")  # In the order in which they are tried.
_ROOMS = (1, 8, 64, 512)  # Multiples of model.max_tokens.
_UNFINISHED = ("length", "content_filter", "abort", "error", "tool_calls", "function_call")
_REASONING = re.compile(r"^.*</think>|^\s*<think>.*", re.DOTALL)
_FIRST_SENTENCE = re.compile(r".*?[^:\s][ \t]*[.。!！\n]", re.DOTALL)


def check_address(url: str, name: str) -> None:
    """The message does not quote it, since it may hold a secret."""
    try:
        parts = urllib.parse.urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if re.fullmatch(r"[\d.]+", parts.hostname or ""):
            ipaddress.ip_address(parts.hostname or "")
        (parts.hostname or "").encode("idna")
    except ValueError:
        is_address = False
    if not is_address or not url.isprintable():
        raise InputError(f"Set {name} to the server's address, such as http://127.0.0.1:8000/v1.")
    if (
        "@" in parts.netloc
        or parts.query
        or parts.fragment
        or (_key() and _key() in url.split("/"))
    ):
        raise InputError(
            f"{name} holds a password, a key or a query, and a workdir would store it. "
            f"Give the bare address, and the key in {KEY_VARIABLE}."
        )


def replies_folder(url: str) -> Path:
    return cache_dir() / "replies" / _digest(url.rstrip("/"))


class Reply(NamedTuple):
    text: str  # Without any reasoning.
    finish_reason: str | None


class _Rejected(Exception):
    """The server refused a request that has settings which it can do without."""


class Endpoint:
    """Gives a reply's text, or "" if the server gave none. Only whole answers are kept.

    Args:
        options: The `model` section of a remote task's config.
        is_answer: Whether a first sentence settles the question, so that the rest may be cut off.
    """

    def __init__(
        self, url: str, options: ConfigDict, is_answer: Callable[[str], bool] = lambda _: False
    ):
        self._url, self._options, self._is_answer = url, options, is_answer
        self._folder = replies_folder(url)
        self._rejected: set[str] = set()
        self._least_room = 1  # Grows once the model turns out to reason before it replies.

    def __call__(self, prompts: Sequence[str]) -> list[str]:
        """After an error, the replies that did arrive are kept, and not asked for again."""
        distinct, failed = list(dict.fromkeys(prompts)), threading.Event()

        def reply(prompt: str) -> str:
            try:
                return "" if failed.is_set() else self._reply(prompt)
            except InputError:
                failed.set()
                raise

        # Unlike an executor, it does not wait for its threads, so Ctrl-C ends a run that hangs.
        with removed_on_signal(), ThreadPool(self._options.concurrency) as pool:
            replies = dict(zip(distinct, list(pool.imap(reply, distinct)), strict=True))
        return [replies[prompt] for prompt in prompts]

    def _reply(self, prompt: str) -> str:
        options = self._options
        question = json.dumps([options.api, options.name, options.max_tokens, prompt])
        path = self._folder / _digest(question)
        if kept := read_entry(path):
            return json.loads(kept)
        text, is_whole = self._fullest(prompt)
        if len(_key()) >= _SHORTEST_KEY:  # A stand-in such as "none" may also be a label.
            text = _without_key(text)
        if is_whole:
            try:
                write_entry(path, json.dumps(text).encode())
            except OSError as error:
                _warn_once(f"Replies cannot be kept in {self._folder}: {error.strerror}.")
        return text

    def _fullest(self, prompt: str) -> tuple[str, bool]:
        """A reply and whether it is whole. One that runs out of tokens is asked for with more."""
        for room in (room for room in _ROOMS if room >= self._least_room):
            text, reason = self._ask(prompt, room * self._options.max_tokens)
            if not text and reason != "length":  # It may have been a passing fault.
                text, reason = self._ask(prompt, room * self._options.max_tokens)
            if text and reason not in _UNFINISHED:
                return text, True
            sentence = found[0] if (found := _FIRST_SENTENCE.match(text)) else ""
            if reason != "length":
                return "", False
            if sentence and self._is_answer(sentence):
                return sentence.strip(), True
            if sentence and room > 1:  # It talks on, and its first sentence will stay no answer.
                return sentence.strip(), False
            if not text:
                self._least_room = max(self._least_room, min(room * _ROOMS[1], _ROOMS[-2]))
        raise InputError(
            f"{self._url}: a reply was still cut off at {room * self._options.max_tokens} tokens. "
            "Raise model.max_tokens, or the server's own limit."
        )

    def _ask(self, prompt: str, limit: int) -> Reply:
        """Leaves out the settings that this server rejects, as those of reasoning models do."""
        names = _LIMITS if self._options.api == "chat" else _LIMITS[:1]
        rejected = set(self._rejected)
        while True:
            usable = [name for name in names if name not in rejected][:1]
            settings = dict.fromkeys(usable, limit)
            if "temperature" not in rejected:
                settings["temperature"] = 0
            try:
                reply = self._request(prompt, settings)
            except _Rejected as complaint:  # If it names no setting, it may be about any of them.
                rejected.update([name for name in settings if name in str(complaint)] or settings)
            else:
                self._rejected |= rejected
                return reply

    def _request(self, prompt: str, settings: dict[str, Any]) -> Reply:
        import openai  # Slow to import.

        request = {"model": self._options.name, **settings}
        try:
            if self._options.api == "chat":
                messages = [{"role": "user", "content": prompt}]
                choice = self._client.chat.completions.create(messages=messages, **request).choices[
                    0
                ]
                text = choice.message.content
            else:
                choice = self._client.completions.create(prompt=prompt, **request).choices[0]
                text = choice.text
            if "temperature" not in settings:
                _warn_once(f"{self._url} takes no temperature, so it may draw replies at random.")
            return Reply(_REASONING.sub("", text or "").strip(), choice.finish_reason)
        except openai.APITimeoutError:
            cause = f"no reply in {self._options.timeout:g} s. Raise model.timeout"
        except openai.APIConnectionError:
            cause = "cannot connect. Check the address, and that the server is running"
        except openai.APIStatusError as error:
            if error.status_code in (400, 422) and settings:
                raise _Rejected(_without_key(str(error.body))) from None
            # The decoded body, in which no escape hides the key. A refusal of it may quote a part.
            said = "refused" if error.status_code in (401, 403) else str(error.body)
            said = " ".join(_without_key(said).split())[:_LONGEST_CAUSE]
            advice = {401: KEY_VARIABLE, 403: KEY_VARIABLE, 429: "model.concurrency and your quota"}
            cause = f"status {error.status_code} ({said}). Check " + advice.get(
                error.status_code, "the address, model.name and model.api"
            )
        except (openai.APIError, AttributeError, LookupError, TypeError, ValueError):
            cause = "its answer is not in OpenAI's format. Check the address and model.api"
        # Raised out here, so that no traceback carries the server's words, which may hold the key.
        raise InputError(f"{self._url}: {cause}. The same command goes on from the replies so far.")

    @functools.cached_property
    def _client(self) -> Any:
        import openai

        if not (_key().isascii() and _key().isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        return openai.OpenAI(
            base_url=self._url,
            api_key=_key() or "none",  # A local server needs none, and the client insists.
            timeout=self._options.timeout,
            max_retries=self._options.retries,
            # Turns go to the address that was named, and to no other.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )


def _key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def _without_key(text: str) -> str:
    return text.replace(_key(), "[the key]") if _key() else text


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@functools.cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
