"""What a vision-language model is asked."""

import hashlib
from dataclasses import dataclass

ARTICLE = "{article}"
ARTICLE_WORDS = 500
ARTICLE_CHARACTERS = 5_000  # for a script without spaces
MOST_TOKENS = 100  # of an answer
USUAL = (
    "Write a one-sentence news caption for this photo, with the names of any people you know."
    " Give only the caption."
)
_INTRODUCTION = f"This photo was published with the following article.\n\n{ARTICLE}\n\n"


@dataclass(frozen=True)
class Prompt:
    """The user's words, or else the usual ones. `{article}` stands for the headline and the text's start."""

    own: str | None
    with_article: bool

    @property
    def template(self) -> str:
        text = self.own or USUAL
        return _INTRODUCTION + text if self.with_article and ARTICLE not in text else text

    @property
    def mark(self) -> str:
        """What follows a model's name, so that the results of two prompts stand side by side."""
        is_usual = self.template == Prompt(None, self.with_article).template
        return "" if is_usual else f"+prompt-{hashlib.sha256(self.template.encode()).hexdigest()[:6]}"

    def filled(self, headline: str, text: str) -> str:
        start = " ".join(text.split(maxsplit=ARTICLE_WORDS)[:ARTICLE_WORDS])
        return self.template.replace(ARTICLE, f"{headline}\n\n{start}".strip()[:ARTICLE_CHARACTERS])

    def parameters(self) -> dict[str, object]:
        """As a result records it."""
        cut: dict[str, object] = {"article_words": ARTICLE_WORDS} if self.with_article else {}
        return {"prompt": self.template, "max_tokens": MOST_TOKENS, **cut}
