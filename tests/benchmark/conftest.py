import csv
import shutil

import pytest

from cutline.benchmark import bench
from cutline.dataset import build, import_path
from cutline.workflows.newsroom import synthetic_stories

HOSTILE = ' <img src=x onerror="document.title=1"> </script><script>document.title=1</script>'


@pytest.fixture(scope="session")
def newsroom_folder(tmp_path_factory):
    """Synthetic photos, and a manifest whose credits hold markup."""
    folder = tmp_path_factory.mktemp("photos")
    with (folder / "manifest.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "caption", "published", "credit", "page_url"])
        for number, story in enumerate(synthetic_stories(280)):
            (folder / f"{number}.jpg").write_bytes(story.photo())
            page = f"https://news.invalid/{number}"
            writer.writerow([f"{number}.jpg", story.caption, story.published.isoformat(), HOSTILE, page])
    return folder


@pytest.fixture(scope="session")
def benched(tmp_path_factory, newsroom_folder):
    """A workspace with a release and results. Tests that write take `workspace`, a copy."""
    root = tmp_path_factory.mktemp("benched")
    import_path(root, newsroom_folder / "manifest.csv")
    build(root, "first")
    assert not bench(root, ["frequency", "crm", "pwdd-unweighted"]).failures
    return root


@pytest.fixture
def workspace(benched, tmp_path):
    return shutil.copytree(benched, tmp_path / "workspace")
