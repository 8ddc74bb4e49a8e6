import io
import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from PIL import ExifTags, Image

from cutline.dataset import Archive, import_path
from cutline.dataset.archive import Sighting
from cutline.dataset.archive.articles import Article, compress_page, store_article, stored_page, stored_pages
from cutline.dataset.archive.captures import capture_dates
from cutline.dataset.archive.signals import Signal, opt_outs, record_signals, signals_at
from cutline.dataset.articles import article_texts
from cutline.workflows.removal import remove
from cutline.workflows.verification import verify
from tests.support import photo_bytes

FEED, URL = "https://news.example/feed", "https://www.news.example/pier"
CAPTION = "Ana Ruiz cuts the ribbon on the new pier."
ARTICLE = Article(
    URL, FEED, "The pier opens", "en", fetched_at=datetime(2024, 3, 5, tzinfo=UTC), listed=CAPTION
)


def opted_out(archive, cutoff=None):
    """The publishers that reserve their whole site."""
    return {name for name, said in opt_outs(archive, cutoff).items() if not all(each.path for each in said)}


def page(subject="pier"):
    prose = "".join(
        f"<p>The council paid for part {n} of the {subject}, as the pilots had long asked.</p>"
        for n in range(8)
    )
    return (
        f"<html><body><nav>Home</nav><article><p>{CAPTION} (Wire)</p>{prose}</article></body></html>".encode()
    )


@pytest.fixture
def archive(tmp_path):
    with Archive(tmp_path / "workspace", create=True) as opened:
        headers = [("Content-Type", "text/html"), ("Set-Cookie", "visitor=7")]
        store_article(opened, ARTICLE, compress_page(page(), headers))
        opened.add(opened.store(photo_bytes(0)), Sighting(source=FEED, page_url=URL, caption=CAPTION))
        yield opened


def test_a_page_comes_back_without_its_cookie_and_is_stored_once(archive):
    stored = stored_page(archive, URL)
    assert (stored.article, stored.body, stored.headers) == (ARTICLE, page(), [("Content-Type", "text/html")])
    assert not store_article(
        archive, replace(ARTICLE, fetched_at=None), compress_page(page(), [("Age", "9")])
    )
    for each in stored_pages(archive, [FEED]):
        assert store_article(archive, replace(each.article, headline="Read again"))
    assert [(each.article.headline, each.body) for each in stored_pages(archive)] == [("Read again", page())]
    assert not list(stored_pages(archive, ["another"]))


def test_text_and_headline_are_those_of_the_cutoff_and_give_no_caption_away(archive):
    first = archive.cutoff()
    store_article(archive, replace(ARTICLE, headline="The jetty opens"), compress_page(page("jetty")))
    for cutoff, subject in ((0, "pier"), (first, "pier"), (None, "jetty")):
        ((url, headline, text),) = article_texts(archive.workspace, [URL, URL, "", FEED], cutoff).to_numpy()
        assert (url, headline) == (URL, f"The {subject} opens")
        assert text.count(f"of the {subject},") == 8 and "Ruiz" not in text and "Home" not in text
    assert archive.photos(first)[["publisher", "headline"]].to_numpy().tolist() == [
        ["news.example", "The pier opens"]
    ]


def test_a_caption_is_cut_from_a_longer_paragraph_and_a_name_is_not(archive):
    story = "Ana Ruiz said that the pilots had asked for it for years, and that the council had paid at last."
    html = f"<article><p>Gallery. {CAPTION.upper()} {story} {CAPTION}</p><p>Ana Ruiz</p></article>".encode()
    store_article(
        archive, ARTICLE, compress_page(page().replace(b"<article>", html.removesuffix(b"</article>")))
    )
    archive.add(archive.store(photo_bytes(1)), Sighting(source=FEED, page_url=URL, caption="Ana Ruiz"))
    text = article_texts(archive.workspace, [URL])["text"][0]
    assert text.startswith(f"Gallery. {story}\nThe council paid")


def test_a_damaged_page_is_named_and_mended_from_a_merged_copy_or_a_new_version(archive, tmp_path):
    import_path(tmp_path / "backup", archive.workspace)
    assert import_path(tmp_path / "backup", archive.workspace).added == 0
    for mend in (
        lambda: import_path(archive.workspace, tmp_path / "backup", recheck=True),
        lambda: store_article(archive, replace(ARTICLE, source=URL), compress_page(page("jetty"))),
    ):
        archive.run("UPDATE pages SET body = substr(body, 1, 40)")
        assert [(each.kind, each.item) for each in verify(archive.workspace).damage] == [
            ("damaged-page", URL)
        ]
        assert stored_page(archive, URL) is None
        assert "damaged there" in import_path(tmp_path / "third", archive.workspace, recheck=True).notes[0]
        mend()
        assert not verify(archive.workspace).damage and stored_page(archive, URL)


@pytest.mark.parametrize("others", [0, 1])
def test_a_removed_photos_page_goes_and_is_not_kept_again(archive, others):
    for number in range(1, 1 + others):
        archive.add(
            archive.store(photo_bytes(number)), Sighting(source=FEED, page_url=URL, caption="A gull.")
        )
    article_texts(archive.workspace, [URL])
    remove(archive.workspace, archive.photos()["sha256"][0])
    assert list(archive.photos()["headline"]) == ["The pier opens"] * others
    store_article(archive, ARTICLE, compress_page(page()))
    assert stored_page(archive, URL) is None and not archive.values("SELECT 1 FROM pages")
    files = [path for path in archive.workspace.root.rglob("*") if path.is_file()]
    assert not [path for path in files if b"Ana Ruiz" in path.read_bytes()]


def test_a_manifest_brings_publisher_headline_and_text(tmp_path):
    rows = [
        {"source": "Harbour Wire", "title": "One", "text": "First.\n\nSecond  part.", "page_url": URL},
        {"source": "www.quay.example", "title": "Two", "text": ["No", "address."]},
        {"source": "https://aggregator.example/feed", "text": "N/A", "page_url": f"{URL}/3"},
    ]
    for number, row in enumerate(rows):
        (tmp_path / f"{number}.jpg").write_bytes(photo_bytes(number))
        row |= {"image": f"{number}.jpg", "caption": "A pier."}
    (tmp_path / "list.json").write_text(json.dumps(rows))
    for _ in range(2):
        import_path(tmp_path, tmp_path / "list.json")
    with Archive(tmp_path) as archive:
        photos = archive.photos()
        assert archive.cutoff() == 5
    assert list(photos["publisher"]) == ["Harbour Wire", "quay.example", "news.example"]
    assert list(photos["headline"]) == ["One", "Two", ""]
    assert list(article_texts(tmp_path, photos["page_url"])["text"]) == [
        "First.\nSecond part.",
        "No\naddress.",
    ]


def test_a_capture_date_is_read_once_and_waits_for_no_writer(archive):
    exif, out = Image.Exif(), io.BytesIO()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2011:05:02 10:00:00"
    Image.new("RGB", (64, 64)).save(out, "JPEG", exif=exif)
    archive.add(file := archive.store(out.getvalue()), Sighting(source=FEED))
    hashes, expected = list(archive.photos()["sha256"]), {file.sha256: datetime(2011, 5, 2, 10, tzinfo=UTC)}
    with Archive(archive.workspace) as writer, writer.transaction():
        assert capture_dates(archive, hashes) == expected
    capture_dates(archive, hashes)
    archive.path(file.sha256).unlink()
    assert capture_dates(archive, hashes) == expected


def test_an_opt_out_holds_from_its_cutoff_and_crosses_a_merge_without_the_permission(archive, tmp_path):
    def merged():
        import_path(tmp_path / "other", archive.workspace)
        with Archive(tmp_path / "other") as other:
            return opted_out(other)

    before, reserved = archive.cutoff(), Signal("tdm-reserved", binding=True)
    record_signals(
        archive, "a.example", [replace(reserved, path="/paid/"), Signal("rsl")], origin="robots.txt"
    )
    for _ in range(2):
        record_signals(archive, "news.example", [reserved], origin="tdmrep.json")
    assert (archive.cutoff(), opted_out(archive, before), opted_out(archive)) == (
        before + 2,
        set(),
        {"news.example"},
    )
    record_signals(archive, "news.example", [Signal("permission", "By letter")], origin="cutline.toml")
    assert (opted_out(archive), merged()) == (set(), {"news.example"})
    record_signals(archive, "news.example", [], origin="tdmrep.json")
    assert signals_at(archive)["news.example"] == [Signal("permission", "By letter")] and not merged()
