import re
import stat

import pytest

from cutline.common.errors import CutlineError
from cutline.common.workspace import Workspace
from cutline.crawler.settings import CrawlSettings
from cutline.crawler.sources.configuration import add_sources, load_sources, source_at
from cutline.crawler.sources.starter import starter_sources, write_config
from cutline.dataset.releases import BuildSettings

A, B = "https://a.example/feed", "https://b.example/"


def configured(folder, text):
    (folder / "cutline.toml").write_bytes(text.encode())
    return folder


def urls(folder):
    return [source.url for source in load_sources(folder)]


def test_no_file_means_no_sources(tmp_path):
    assert load_sources(tmp_path) == []


def test_names_and_selectors(tmp_path):
    text = f'[[sources]]\nurl = "{A}"\nname = "A"\nselectors.caption = ".legend"\n[[sources]]\nurl = "{A}"'
    (source,) = load_sources(configured(tmp_path, text))
    assert (source.url, source.name, source.selectors.caption) == (A, "A", ".legend")


def test_a_plain_list_and_a_url_as_people_type_it(tmp_path):
    assert urls(configured(tmp_path, f'sources = [" a.example/feed ", "{B}"]')) == [A, B]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'[sources]\nurl = "{A}"', "double brackets"),
        (f'[[sources]]\nurl = "{A}"\n[[sources]]\nname = "B"', "source 2 .*'url'"),
        (f'[[sources]]\nurl = "{A}"\nnmae = "A"', "'nmae': unknown name"),
        ('sources = ["file:///feed.xml"]', "not an http"),
        ('sources = ["https://a.example:port/"]', "[Pp]ort"),
        ('sources = ["https://me:secret@a.example/"]', "holds a password"),
        (f'[[sources]]\nurl = "{A}"\nselectors.caption = "p["', "not a CSS selector"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(CutlineError, match=message):
        load_sources(configured(tmp_path, text))


@pytest.mark.parametrize(
    "before",
    [
        f'# mine\n[[sources]]\nurl = "{A}"  # the best\n[sources.selectors]\ncaption = "p"\n\n[crawl]',
        f'# mine\r\n[[sources]]\r\nurl = "{A}"  # the best',
        f'# mine\r[[sources]]\rurl = "{A}"  # the best',
        f'# mine\nsources = [\n  "{A}",  # the best\n]\n[crawl]\ndelay = 2\n',
        f'# mine\n[[sources]]\nurl = "{A}"  # the best\n[crawl]\ndelay = 2\n[[sources]]\nurl = "{A}"\n',
    ],
)
def test_adding_keeps_what_the_user_wrote(tmp_path, before):
    path = configured(tmp_path, before) / "cutline.toml"
    path.chmod(0o600)
    name = 'The "B" \\ news\n[crawl]'
    assert add_sources(tmp_path, [source_at(A), source_at(B, name)]) == [source_at(B, name)]
    after = path.read_bytes().decode()
    assert set(before.splitlines()) <= set(after.splitlines())
    assert after.count("\r\n") == (after.count("\n") if "\r\n" in before else 0)
    assert [(source.url, source.name) for source in load_sources(tmp_path)] == [(A, ""), (B, name)]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_broken_file_is_not_edited(tmp_path):
    with pytest.raises(CutlineError, match="not valid"):
        add_sources(configured(tmp_path, "[crawl"), [source_at(A)])
    assert (tmp_path / "cutline.toml").read_text() == "[crawl"


def test_the_first_file_shows_every_setting_at_its_true_default(tmp_path):
    sections = {"crawl": CrawlSettings(contact='"Ada" <ada@a.example>'), "build": BuildSettings()}
    text = write_config(tmp_path, sections, starter=False).read_text()
    assert Workspace(tmp_path).read_config() == {"crawl": {"contact": '"Ada" <ada@a.example>'}, "build": {}}

    configured(tmp_path, re.sub(r"^# (\w+ = (?!\.\.\.)|\[\[)", r"\1", text, flags=re.M))
    for section, settings in sections.items():
        assert Workspace(tmp_path).settings(section, type(settings)) == settings
        assert all(f"{name} = " in text for name in type(settings).model_fields)
    assert urls(tmp_path) == [source["url"] for source in starter_sources()]


def test_the_first_file_never_overwrites(tmp_path):
    with pytest.raises(CutlineError, match="already exists"):
        write_config(configured(tmp_path, "# mine"), {}, starter=True)
    assert (tmp_path / "cutline.toml").read_text() == "# mine"
