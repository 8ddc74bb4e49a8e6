import csv

from cutline.benchmark.reproduction import reproduce
from cutline.workflows.newsroom import synthetic_stories
from cutline.workflows.newsroom.synthetic import GROUNDS, SUBJECTS


def test_every_table_is_measured_without_touching_the_archive(tmp_path):
    with (tmp_path / "words.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["image", "keywords", "split"])
        for number, story in enumerate(synthetic_stories(100)):
            (tmp_path / f"{number}.jpg").write_bytes(story.photo())
            words = [name for name, (text, *_) in (GROUNDS | SUBJECTS).items() if text in story.caption]
            rows.writerow([f"{number}.jpg", ";".join(words), "test" if number % 4 == 0 else "train"])
    voting, positions, regions = reproduce(tmp_path / "w", tmp_path / "words.csv")
    assert [path.name for path in (tmp_path / "w").iterdir()] == ["cache"]
    assert [row[0] for row in voting.rows[1:4]] == [f"voting, window {size}" for size in (100, 200, 300)]
    assert float(voting.rows[0][1].split()[0]) > 0.7  # five words of twelve recall 0.42 by chance
    assert voting.rows[0][1].split()[0] == positions.rows[1][2]
    assert [row[0] for row in regions.rows] == ["translation", "pwdd", "pwdd-unweighted"]
    assert regions.columns[1:3] == ("12 tested words", "all 12 words")
