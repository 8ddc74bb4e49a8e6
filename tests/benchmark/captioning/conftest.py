import csv
import shutil

import pytest
from PIL import Image

from cutline.dataset import build, import_path
from cutline.workflows.newsroom import synthetic_stories


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """A release of synthetic photos whose files hold their captions. All but each fifth has an article."""
    root = tmp_path_factory.mktemp("reported")
    with (root / "manifest.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "caption", "published", "page_url", "headline", "text"])
        for number, story in enumerate(synthetic_stories(90)):
            path = root / f"{number}.jpg"
            path.write_bytes(story.photo())
            Image.open(path).copy().save(path, comment=story.caption)
            person = story.caption.partition(",")[0]
            text = (
                f"By our staff\n{person} spoke at event {number}. Zoe Quill was absent. <image> {{article}}"
            )
            article = [f"Event {number}", text] if number % 5 else ["", ""]
            page = f"https://{'other' if number % 9 == 0 else 'news'}.invalid/{number}"
            writer.writerow([path.name, story.caption, story.published.isoformat(), page, *article])
    import_path(root / "workspace", root / "manifest.csv")
    build(root / "workspace", "first")
    return root / "workspace"


@pytest.fixture
def workspace(reported, tmp_path):
    return shutil.copytree(reported, tmp_path / "workspace")
