import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cutline.benchmark import bench
from cutline.benchmark.results.history import history
from cutline.benchmark.results.leaderboard import leaderboards
from cutline.benchmark.tasks.annotation.categories import VISUAL_FROM, read_categories
from cutline.benchmark.tasks.annotation.visualness import visualness
from cutline.dataset import CutlineError, load


def test_one_storys_look_alikes_do_not_make_a_word_visual():
    random = np.random.default_rng(0)
    day = np.repeat(np.arange(14), 30)
    place = np.arange(420) % 30
    words = {
        "snow": place < 3,  # every day, and it shows
        "summit": (day == 5) & (place >= 10),  # one day's look-alikes
        "trial": (day >= 2) & (day < 11) & (place >= 7) & (place < 10),  # a story that runs for nine days
        "peace": random.random(420) < 0.15,
    }
    regions = random.normal(size=(420, 25, 23))
    captions = np.array([f"item{n} thing{n}" for n in range(420)], object)
    captions[words["trial"]] = "Defendant Smith arrives for the fraud trial"
    for feature, name in enumerate(["snow", "summit", "trial"]):
        regions[words[name], :, feature] += 4
    published = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(day, "D")
    photos = pd.DataFrame({"sha256": map(str, range(420)), "page_url": "", "published": published})
    labels = {"words": sparse.csr_array(np.column_stack(list(words.values())))}

    scores = visualness(regions, labels, photos.assign(clean_caption=captions))["words"]
    assert scores[0] > 0.7
    assert (scores[1:] < 0.1).all()
    blind = photos.assign(clean_caption="", published=published.where(day < 0))
    assert (visualness(regions, labels, blind)["words"][:3] > VISUAL_FROM).all()


def test_visual_words_score_higher_and_every_model_gets_the_same(workspace):
    (result,) = bench(workspace, ["crm"], ["first-sentence"]).results
    space = load(workspace).workspace
    category = result.table(space, "words").set_index("term")["category"]
    assert (category["grass"], category["Maria Keller"]) == ("visual", "person")
    assert category["Lisbon"] != "visual"
    seen, unseen = (result.metrics[name] - result.chance[name] for name in ("map_visual", "map_non-visual"))
    assert seen > 2 * unseen
    for visual in bench(workspace, ["crm", "frequency"], ["visual"]).results:
        assert visual.table(space, "words")["term"].tolist() == category.index[category == "visual"].tolist()


def test_a_users_categories_override_ours_on_a_board_of_their_own(workspace):
    bench(workspace, ["crm"], ["visual"])
    (workspace / "mine.csv").write_text("My words\n\nWord;Category\nLISBON;Visual\nlawns;non visual\n")
    (workspace / "cutline.toml").write_text('[bench]\ncategories = "mine.csv"\n')
    (result,) = bench(workspace, ["frequency"], ["visual"]).results
    terms = set(result.table(load(workspace).workspace, "words")["term"])
    assert {"Lisbon", "grass"} <= terms and "lawn" not in terms
    assert len({board.title for board in leaderboards(load(workspace)) if board.vocabulary == "visual"}) == 2
    assert len({edition.title for edition in history(load(workspace)).of("visual")}) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word,category\nsky,blue", "line 2: 'blue' is not one of"),
        ("word,category\nsky,visual\nSky,person", "line 3: 'sky' is already"),
        ("sky,visual", "needs a header"),
    ],
)
def test_a_bad_category_file_is_explained(tmp_path, text, message):
    (tmp_path / "c.csv").write_text(text)
    with pytest.raises(CutlineError, match=message):
        read_categories(tmp_path / "c.csv")
