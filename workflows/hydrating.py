"""`hydrate`: installing a shared release, and having the crawler fetch what it lacks."""

import os
from collections.abc import Sequence

from ..common.workspace import WorkspaceLike
from ..dataset.hydration import Hydration


def hydrate(
    workspace: WorkspaceLike,
    folder: str | os.PathLike[str],
    name: str | None,
    delay: float | None,
    allow: Sequence[str],
    articles: bool | None,
) -> Hydration:
    """Install the release in `folder` and fetch its absent photos and pages. `coverage()` counts them."""
    hydration = Hydration(workspace, folder, name, articles=articles)
    if hydration.queued:
        from ..crawler import fetch_wanted

        fetch_wanted(workspace, delay=delay, allow=allow, source=hydration.source)
    return hydration
