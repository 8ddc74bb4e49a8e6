"""Text that stays text in a LaTeX document."""

_NAMED = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"\\text{name}{{}}" for sign, name in _NAMED.items()}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # which the `\\` that ends the row before would take as its own
    | {"–": "--", "†": r"\dag{}", "‡": r"\ddag{}"}
)


def latex_text(text: str) -> str:
    return text.translate(_ESCAPES)
