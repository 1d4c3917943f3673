"""A language model behind an OpenAI-compatible address, with its replies kept on disk."""

import contextlib
import functools
import hashlib
import ipaddress
import json
import logging
import os
import re
import threading
import urllib.parse
from collections.abc import Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from deontic_jax.data.cache import cache_dir
from deontic_jax.data.drafts import drafted
from deontic_jax.errors import InputError

log = logging.getLogger(__name__)

KEY_VARIABLE = "OPENAI_API_KEY"
_LONGEST_CAUSE, _SHORTEST_KEY = 300, 12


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


class Endpoint:
    """`options` is the `model` section of a remote task's config."""

    def __init__(self, url: str, options: ConfigDict):
        self._url, self._options, self._folder = url, options, replies_folder(url)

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
        with ThreadPool(self._options.concurrency) as pool:
            replies = dict(zip(distinct, list(pool.imap(reply, distinct)), strict=True))
        return [replies[prompt] for prompt in prompts]

    def _reply(self, prompt: str) -> str:
        options = self._options
        request = {"model": options.name, "temperature": 0, "max_tokens": options.max_tokens}
        path = self._folder / f"{_digest(json.dumps([options.api, request, prompt]))}.json"
        with contextlib.suppress(OSError, ValueError):  # Absent or damaged.
            if isinstance(kept := json.loads(path.read_bytes()), str):
                return kept
        reply = self._ask(prompt, request)
        if len(_key()) >= _SHORTEST_KEY:  # A stand-in such as "none" may also be a label.
            reply = _without_key(reply)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with drafted(path) as draft:
                draft.write_text(json.dumps(reply))
        except OSError as error:
            _warn_once(f"Replies cannot be kept in {self._folder}: {error.strerror}.")
        return reply

    def _ask(self, prompt: str, request: dict[str, Any]) -> str:
        import openai  # Slow to import.

        try:
            if self._options.api == "chat":
                messages = [{"role": "user", "content": prompt}]
                answer = self._client.chat.completions.create(messages=messages, **request)
                return (answer.choices[0].message.content or "").strip()
            answer = self._client.completions.create(prompt=prompt, **request)
            return (answer.choices[0].text or "").strip()
        except openai.APITimeoutError:
            cause = f"no reply in {self._options.timeout:g} s. Raise model.timeout"
        except openai.APIConnectionError:
            cause = "cannot connect. Check the address, and that the server is running"
        except openai.APIStatusError as error:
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
