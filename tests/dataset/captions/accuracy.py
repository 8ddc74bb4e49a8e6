"""Scores caption analysis on model-labelled real captions, beside stock spaCy.

    python -m tests.dataset.captions.accuracy DATA [test|dev] [--errors]

DATA holds the files that the labels name. Rows count from 0 below the header; spans are `start:end`.
"""

import argparse
import csv
import html
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cutline.dataset.captions import CaptionSettings, analyze, fold
from cutline.dataset.captions.lexicon import SHORT_FORMS, STATE_FORMS
from cutline.dataset.captions.model import find_model

KINDS = {"places": {"GPE", "LOC", "FAC"}, "organisations": {"ORG"}}  # with spaCy's labels
FILES = ["captions/captions.csv", "press-photos/manifest.csv"]


@dataclass(frozen=True)
class Label:
    caption: str
    first_sentence: str
    first_sentence_unmarked: str
    people: list[str]
    places: list[str]  # these two only in the test sample
    organisations: list[str]


@cache
def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def spans(field):
    return [slice(*map(int, span.split(":"))) for span in field.split()]


def labels(data, sample):
    found = []
    for row in read(Path(__file__).with_name(f"labels-{sample}.csv")):
        caption = unmarked = read(data / row["file"])[int(row["row"])]["caption"]
        for mark in spans(row["position_marks"]):
            unmarked = unmarked[: mark.start] + " " * len(caption[mark]) + unmarked[mark.stop :]
        [sentence] = spans(row["first_sentence"])
        names = ([caption[span] for span in spans(row.get(column, ""))] for column in ("people", *KINDS))
        found.append(Label(caption, caption[sentence], unmarked[sentence], *names))
    return found


def letters(text):
    """Spacing, punctuation, case and accents are not scored."""
    return re.sub(r"[\W_]", "", fold(html.unescape(text)))


def ours(captions):
    return [(one.sentences[0] if one.sentences else "", one.people) for one in analyze(captions)]


@cache
def stock_pipeline():
    import spacy

    return spacy.load(find_model(CaptionSettings()).folder)


def stock(captions):
    return [
        (next(doc.sents).text, [ent.text for ent in doc.ents if ent.label_ == "PERSON"])
        for doc in stock_pipeline().pipe(captions)
    ]


def our_names(captions):
    return [{kind: getattr(one, kind) for kind in KINDS} for one in analyze(captions)]


def stock_names(captions):
    """spaCy is given the cleaned captions, so that it is not charged for agencies and datelines."""
    return [
        {kind: [ent.text for ent in doc.ents if ent.label_ in wanted] for kind, wanted in KINDS.items()}
        for doc in stock_pipeline().pipe(one.text for one in analyze(captions))
    ]


def score_names(truth, answers, kind):
    """Precision, recall and F1 for places or organisations. "the U.S.'s" is the same as "United States"."""

    def keys(names):
        bare = (fold(re.sub(r"^[Tt]he |['’]s?$", "", name)) for name in names)
        return {letters((SHORT_FORMS | STATE_FORMS).get(name, name)) for name in bare}

    pairs = [(keys(one[kind]), keys(getattr(label, kind))) for label, one in zip(truth, answers, strict=True)]
    right = sum(len(given & expected) for given, expected in pairs)
    found, wanted = (sum(map(len, side)) for side in zip(*pairs, strict=True))
    return {"P": right / found, "R": right / wanted, "F1": 2 * right / (found + wanted), "of": wanted}


def distinct(names):
    """A surname beside its full name is one person, so that stock spaCy is not charged for repeating it."""
    keys = {fold(name) for name in names}
    return {
        letters(key) for key in keys if " " in key or not any(key in other.split() for other in keys - {key})
    }


def score(truth, answers, errors=False):
    exact = bounded = right = found = wanted = 0
    for label, (sentence, people) in zip(truth, answers, strict=True):
        same = letters(sentence) == letters(label.first_sentence_unmarked)
        exact += same
        bounded += same or letters(sentence) == letters(label.first_sentence)
        given, expected = distinct(people), {letters(name) for name in label.people}
        right, found, wanted = right + len(given & expected), found + len(given), wanted + len(expected)
        if errors and not same:
            print(f"sentence: {sentence!r}\n  wanted: {label.first_sentence_unmarked!r}")
        if errors and given != expected:
            print(
                f"people: extra {given - expected or ''} missed {expected - given or ''} in {label.caption!r}"
            )
    return {
        "first sentence": exact / len(truth),
        "its bounds": bounded / len(truth),
        "people P": right / found,
        "people R": right / wanted,
        "people F1": 2 * right / (found + wanted),
    }


def credited(data):
    """(caption, names in its credit), found without the code under test.

    The credit is the file's own column where the caption ends with it, or else a wire's usual signature.
    """
    name = r"[A-ZÀ-Þ][\w.'-]*(?: [A-ZÀ-Þ][\w.'-]+){1,2}"
    signature = re.compile(
        rf"(?:REUTERS|Reuters|Action Images|AP Photo|AFP PHOTO|VOA) ?/ ?({name})|\(({name}) ?(?:/|for VOA)"
        rf"|(?:Photo [Bb]y|Photo ?:|Photographer:|Credit ?:) ({name})"
    )
    pairs = []
    for row in (row for file in FILES for row in read(data / file)):
        caption = row["caption"]
        names = {"".join(groups) for groups in signature.findall(caption)}
        if row["credit"] and letters(caption).endswith(letters(row["credit"])):
            names.update(re.findall(name, row["credit"]))
        if names:
            pairs.append((caption, names))
    return pairs


def photographer_rate(pairs, answers, errors=False):
    """The share of credited captions in which a name from the credit comes out as a person."""
    wrong = 0
    for (caption, names), (_, people) in zip(pairs, answers, strict=True):
        leaked = [person for person in people if any(letters(name) in letters(person) for name in names)]
        wrong += bool(leaked)
        if errors and leaked:
            print(f"photographer: {leaked} in {caption!r}")
    return wrong / len(pairs)


def credits_left(pairs):
    """The share of credited captions whose cleaned text still holds a name from the credit."""
    cleaned = analyze(caption for caption, _ in pairs)
    left = [
        any(letters(name) in letters(one.text) for name in names)
        for (_, names), one in zip(pairs, cleaned, strict=True)
    ]
    return sum(left) / len(pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sample", nargs="?", default="test")
    parser.add_argument("--errors", action="store_true", help="print Cutline's mistakes")
    arguments = parser.parse_args()
    truth, pairs = labels(arguments.data, arguments.sample), credited(arguments.data)
    print(f"{len(truth)} captions with {sum(len(one.people) for one in truth)} people; {len(pairs)} credited")
    for name, system in (("Cutline", ours), ("stock spaCy", stock)):
        errors = arguments.errors and system is ours
        scores = score(truth, system([label.caption for label in truth]), errors)
        scores["photographers"] = photographer_rate(pairs, system([caption for caption, _ in pairs]), errors)
        print(f"{name}: " + ", ".join(f"{metric} {value:.3f}" for metric, value in scores.items()))
    print(f"credits left in Cutline's cleaned captions: {credits_left(pairs):.3f}")
    for name, system in (
        (("Cutline", our_names), ("stock spaCy", stock_names)) if arguments.sample == "test" else ()
    ):
        answers = system([label.caption for label in truth])
        for kind in KINDS:
            scores = score_names(truth, answers, kind)
            print(
                f"{name}, {kind}: " + ", ".join(f"{metric} {value:.3g}" for metric, value in scores.items())
            )


if __name__ == "__main__":
    main()
