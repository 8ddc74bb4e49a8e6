"""Vision-language models, on this machine or behind an endpoint. Each answer is cached as it comes."""

import logging
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import closing
from datetime import date
from functools import cached_property
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ....common.cache import read_cached, write_cached
from ....common.errors import CutlineError, Rejected, explain
from ....common.progress import task
from ....common.text import as_text
from ....dataset.captions.prompts import MOST_TOKENS, Prompt
from ....dataset.images import open_photo
from ....models.features.encoder import EncoderError
from ....models.vision_language import VisionLanguageModel
from ...digests import digest
from ...fitting.cutoffs import Cutoff, encoder_cutoff
from ..photos import ReleasePhotos
from .captioners import Captioner
from .endpoint import LONGEST_SIDE, REFUSED, Endpoint

CACHE = "written-captions-1.sqlite"
# Beyond these the fault is not the photos'. Some servers tell of an empty account as they do of a bad photo.
FAILURES_IN_A_ROW = 10
MOST_FAILED = 0.2  # of a board's photos

log = logging.getLogger(__name__)


class Question(NamedTuple):
    path: Path
    prompt: str


Answers = Iterator[tuple[str, str | Rejected]]  # each question's key, and its caption or why it has none


class Prompted(Captioner):
    """A model that is shown each photo with a prompt."""

    pretrained = True

    def __init__(self, model: str, prompt: Prompt) -> None:
        is_folder = Path(model).is_absolute() or Path(model).expanduser().is_dir()
        self.name = (Path(model).expanduser().resolve().name if is_folder else model) + prompt.mark
        self.model, self.prompt = model, prompt

    @property
    @abstractmethod
    def identity(self) -> str:
        """Changes when the same question may get another answer."""

    @abstractmethod
    def answers(self, questions: Mapping[str, Question]) -> Answers:
        """In any order."""

    @property
    def cache_key(self) -> str:
        return digest(self.identity, self.prompt.parameters())

    def write(self, data: ReleasePhotos, photos: pd.DataFrame) -> list[str | Rejected]:
        articles = photos.reindex(columns=["headline", "text"], fill_value="")
        prompts = list(map(self.prompt.filled, articles["headline"], articles["text"]))
        keys = [  # the photo comes first, so that a take-down can find its answers
            f"{sha256}:{digest(self.identity, MOST_TOKENS, prompt)}"
            for sha256, prompt in zip(photos["sha256"], prompts, strict=True)
        ]
        path = data.workspace.cache / CACHE
        found: dict[str, str | Rejected] = {key: value.decode() for key, value in read_cached(path, keys)}
        asked = zip(keys, map(Question, photos["path"], prompts), strict=True)
        if questions := {key: question for key, question in asked if key not in found}:
            try:
                for _ in write_cached(path, self._collect(questions, found, len(keys))):
                    pass
            except CutlineError as error:
                kept = sum(isinstance(answer, str) for answer in found.values())
                resume = f". {kept:,} captions are kept, and the same command goes on from there"
                raise CutlineError(f"{error}{resume if kept else ''}") from None
        return [found[key] for key in keys]

    def _collect(
        self, questions: Mapping[str, Question], found: dict[str, str | Rejected], photos: int
    ) -> Iterator[list[tuple[str, bytes]]]:
        """Add each answer to `found`, and yield the captions, but no failure, for the cache."""
        has_worked, failures, in_a_row = bool(found), 0, 0
        with (
            closing(self.answers(questions)) as answers,  # pyright: ignore[reportArgumentType]
            task(f"Captioning ({self.name})", len(questions)) as advance,
        ):
            for key, answer in answers:
                found[key] = answer
                advance(1)
                if isinstance(answer, str):
                    has_worked, in_a_row = True, 0
                    yield [(key, answer.encode())]
                    continue
                # Refusals come in a row whenever the other photos are cached.
                failures, in_a_row = failures + 1, in_a_row + (not has_worked or answer.reason != REFUSED)
                if in_a_row >= FAILURES_IN_A_ROW or failures > MOST_FAILED * photos:
                    raise CutlineError(
                        f"{failures:,} of {photos:,} photos got no caption; the last: {answer}"
                    )


class HubCaptioner(Prompted):
    """A model from the Hugging Face hub or a folder, which runs on this machine."""

    @cached_property
    def _model(self) -> VisionLanguageModel:
        try:
            return VisionLanguageModel(self.model)
        except EncoderError as error:
            raise CutlineError(str(error)) from error

    def load(self) -> "HubCaptioner":
        _ = self._model
        return self

    @property
    def identity(self) -> str:
        return self._model.checkpoint.revision

    def training_cutoff(self, given: date | None = None) -> Cutoff:
        return super().training_cutoff(given) if given else encoder_cutoff(self._model.checkpoint)

    def described(self) -> dict[str, Any]:
        return {"inputs": "photos", "parameters": self.prompt.parameters(), "encoder_revision": self.identity}

    def answers(self, questions: Mapping[str, Question]) -> Answers:
        for key, (path, prompt) in questions.items():
            try:
                answer = as_text(self._model.answer(open_photo(path), prompt, most_tokens=MOST_TOKENS))
                yield key, answer or Rejected(REFUSED, "the answer is empty")
            except Rejected as error:
                yield key, error
            except EncoderError:
                raise
            except ValueError as error:  # as a processor's, of a photo that is too narrow for it
                yield key, Rejected(REFUSED, explain(error))


class EndpointCaptioner(Prompted):
    """A model behind an OpenAI-compatible endpoint, which is asked about several photos at once."""

    def __init__(self, model: str, prompt: Prompt, url: str, concurrency: int) -> None:
        super().__init__(model, prompt)
        self._endpoint = Endpoint(url, model, most_tokens=MOST_TOKENS, connections=concurrency)
        self._concurrency = concurrency

    @property
    def identity(self) -> str:
        return digest(self._endpoint.url, self.model, LONGEST_SIDE)

    def described(self) -> dict[str, Any]:
        """Without the address, since results are published and it may be a private one."""
        return {"inputs": "endpoint", "parameters": self.prompt.parameters() | {"longest_side": LONGEST_SIDE}}

    def answers(self, questions: Mapping[str, Question]) -> Answers:
        endpoint, errors = self._endpoint, list[CutlineError]()
        what = f"{len(questions):,} photo{'s' * (len(questions) > 1)}"
        what += " with the text of the articles" * self.prompt.with_article
        log.warning("Sending %s to %s, for %s.", what, endpoint.host, self.name)

        def ask(key: str) -> tuple[str, str | Rejected] | None:
            try:
                if not endpoint.stopped.is_set():
                    return key, endpoint.ask(open_photo(questions[key].path), questions[key].prompt)
            except Rejected as error:
                return key, error
            except CutlineError as error:
                # Not raised yet: the requests that are under way have been paid for.
                errors.append(error)
                endpoint.stopped.set()

        # Unlike an executor's threads, these do not keep the process alive after Ctrl-C.
        with ThreadPool(self._concurrency) as pool:
            try:
                endpoint.stopped.clear()
                yield from filter(None, pool.imap_unordered(ask, questions))
            finally:
                endpoint.stopped.set()
        if errors:
            raise errors[0]
