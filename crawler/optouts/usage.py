"""Preferences about use, such as "train-ai=n": the IETF's Content-Usage and Cloudflare's Content-Signal."""

FIELDS = ("content-signal", "content-usage")  # each is both a header and a rule of robots.txt

# From the narrowest term that covers training to the widest. All but the first two are from earlier drafts.
_TRAINING = ("train-ai", "ai-train", "ai", "tdm", "bots", "all")
_ALLOWS = {"y": True, "yes": True, "n": False, "no": False}


def forbids_training(statement: str) -> bool:
    """Whether a statement forbids training. A release can train models that write captions, too.

    Examples
    --------
    >>> forbids_training("search=yes, ai-train=no"), forbids_training("bots=n, train-ai=y")
    (True, False)
    """
    said = _preferences(statement)
    allows = next((said[term] for term in _TRAINING if term in said), True)
    return not (allows and said.get("train-genai", True))


def forbids_input(statement: str) -> bool:
    """Whether a statement forbids giving the content to a generative model as input."""
    said = _preferences(statement)
    return not (said.get("ai-input", True) and said.get("ai-use", True))


def _preferences(statement: str) -> dict[str, bool]:
    """People write these by hand, so case, quotes and spaces are forgiven. A term's last value holds."""
    words = (
        statement.lower().replace("=", " = ").replace(",", " ").replace(";", " ").replace('"', " ").split()
    )
    triples = zip(words, words[1:], words[2:], strict=False)
    return {term: _ALLOWS[value] for term, sign, value in triples if sign == "=" and value in _ALLOWS}
