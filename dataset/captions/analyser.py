"""The steps from a caption to its `Analysis`, with the spaCy model that they share."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import spacy
from spacy.language import Language
from spacy.tokens import Span

from ...common.errors import CutlineError
from .lexicon import DESK_STOP_WORDS, Dictionary
from .model import Model, unreadable
from .names.kinds import KINDS, Name
from .names.recognition import find_names
from .names.spellings import fold, full_names
from .recipe import Recipe
from .record import Analysis
from .settings import CaptionSettings
from .text.casing import recase
from .text.cleaning import is_desk_note, without_furniture
from .text.language import LanguageCheck
from .text.positions import without_positions
from .text.sentences import sentence_spans
from .text.typography import one_line, respace, without_markup
from .words import Words

_UNUSED = ["tagger", "morphologizer", "attribute_ruler", "trainable_lemmatizer"]
_ONE_AT_A_TIME = threading.Lock()  # a spaCy pipeline adds to its vocabulary as it reads

# A sentence as written, the form of it that words are read from, and its names.
_Sentence = tuple[str, str, list[Name]]


class Analyser:
    """English captions go through rules made for them and spaCy's NER; other languages, through spaCy."""

    def __init__(self, model: Model, settings: CaptionSettings) -> None:
        self._clean = settings.clean
        self._english = settings.language == "en"
        self._nlp = _load(model, self._english)
        self._words = Words(settings, stop_words(settings.language, clean=settings.clean))
        self._dictionary = Dictionary.of(self._nlp) if self._english else Dictionary()
        self._in_language = LanguageCheck(settings.language, self._dictionary)

    def __call__(self, captions: Sequence[str]) -> list[Analysis]:
        """Analyse `captions`. Each result depends on its own caption alone."""
        texts = [self._prepare(caption) for caption in captions]
        read = self._read_english if self._english else self._read_other
        return [self._analysis(sentences) for sentences in read(texts)]

    def _prepare(self, caption: str) -> str:
        text = one_line(caption)
        if not self._clean:
            return respace(text)
        return without_furniture(respace(one_line(without_markup(text))), self._dictionary)

    def _read_english(self, texts: list[str]) -> Iterator[list[_Sentence]]:
        captions = []
        for text in texts:
            cased = recase(text, self._dictionary)
            pairs = [(text[start:end], cased[start:end]) for start, end in sentence_spans(cased)]
            captions.append([pair for pair in pairs if not (self._clean and is_desk_note(pair[0], text))])
        sentences = [[cased for _, cased in pairs] for pairs in captions]
        names = iter(find_names(sentences, self._nlp, self._dictionary))
        for pairs in captions:
            yield [(written, cased, next(names)) for written, cased in pairs]

    def _read_other(self, texts: list[str]) -> Iterator[list[_Sentence]]:
        for doc in self._nlp.pipe(texts, batch_size=64):
            yield [
                (
                    sentence.text,
                    " ".join(token.text for token in sentence),
                    [_name(entity) for entity in sentence.ents if entity.label_ in KINDS],
                )
                for sentence in doc.sents
                if not (self._clean and is_desk_note(sentence.text, doc.text))
            ]

    def _analysis(self, sentences: list[_Sentence]) -> Analysis:
        people = full_names(
            [name.spelling for _, _, names in sentences for name in names if name.kind == "person"]
        )
        if self._clean:
            texts = {text for written, readable, _ in sentences for text in (written, readable)}
            unmarked = {text: without_positions(text) for text in texts}
            sentences = [
                (unmarked[one], unmarked[other], names) for one, other, names in sentences if unmarked[one]
            ]
        written = [sentence for sentence, _, _ in sentences]
        words = [
            self._words(text, _whole(names, people) if self._clean else ()) for _, text, names in sentences
        ]
        named = [name for _, _, names in sentences for name in names]
        first = sentences[0][2] if sentences else []
        return Analysis(
            text=" ".join(written),
            sentences=written,
            people=_each_once(people.get(name.spelling) for name in named if name.kind == "person"),
            first_sentence_people=_each_once(
                people.get(name.spelling) for name in first if name.kind == "person"
            ),
            places=_each_once(name.spelling for name in named if name.kind == "place"),
            organisations=_each_once(name.spelling for name in named if name.kind == "organisation"),
            words=tuple(word for found in words for word, _ in found),
            stems=tuple(stem for found in words for _, stem in found),
            first_sentence_words=len(words[0]) if words else 0,
            in_language=self._in_language(" ".join(readable for _, readable, _ in sentences)),
        )


def _whole(names: list[Name], people: dict[str, str]) -> list[tuple[str, str]]:
    """The names that count as one word each: as written, and as counted. `people` gives their full names."""
    full = {person.rpartition(" ")[2]: person for person in people.values()} | people
    return [
        (
            name.written,
            name.spelling
            if name.kind in ("place", "organisation")
            else full.get(name.spelling, name.spelling),
        )
        for name in names
    ]


def _name(entity: Span) -> Name:
    return Name(
        entity.start_char, " ".join(token.text for token in entity), entity.text, KINDS[entity.label_]
    )


def _each_once(names: Iterable[str | None]) -> list[str]:
    spelled: dict[str, str] = {}
    for name in filter(None, names):
        spelled.setdefault(fold(name), name)
    return list(spelled.values())


def analyse(recipe: Recipe, captions: Sequence[str]) -> list[Analysis]:
    """Analyse `captions` in this process. Safe on any thread."""
    with _ONE_AT_A_TIME:
        return _analyser(recipe)(captions)


@lru_cache(maxsize=2)
def _analyser(recipe: Recipe) -> Analyser:
    """This process's analyser, which takes a second or two to make."""
    return Analyser(recipe.local_model(), recipe.settings)


def stop_words(language: str, *, clean: bool = True) -> set[str]:
    """spaCy's stop words, and with cleaning those that English picture desks add."""
    try:
        words = spacy.util.get_lang_class(language).Defaults.stop_words
        return words | DESK_STOP_WORDS if clean and language == "en" else words
    except ImportError:
        raise CutlineError(f"spaCy does not know the language '{language}'") from None


def _load(model: Model, english: bool) -> Language:
    """The model with only the parts that are used switched on."""
    try:
        nlp = spacy.load(
            model.folder, exclude=[*_UNUSED, *(["parser", "senter"] if english else ["lemmatizer"])]
        )
    except Exception as error:  # a damaged file fails in whichever library reads it
        raise unreadable(model.folder, error) from error
    if "ner" not in nlp.pipe_names or "person" not in map(KINDS.get, nlp.pipe_labels["ner"]):
        raise CutlineError(f"the spaCy model {model.label} does not recognise people")
    if english:
        if "lemmatizer" not in nlp.pipe_names:
            raise CutlineError(f"the spaCy model {model.label} has no lemmatizer, whose dictionary is needed")
        nlp.disable_pipe("lemmatizer")
    elif not {"parser", "senter", "sentencizer"}.intersection(nlp.pipe_names):
        nlp.add_pipe("sentencizer", first=True)
    # The shared encoder is half of the cost, and the NER of spaCy's own models has one of its own.
    if "tok2vec" in nlp.pipe_names:
        listeners = getattr(nlp.get_pipe("tok2vec"), "listening_components", ["ner"])
        if not set(listeners).intersection(nlp.pipe_names):
            nlp.disable_pipe("tok2vec")
    return nlp
