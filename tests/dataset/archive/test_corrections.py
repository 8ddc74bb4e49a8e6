import io
from dataclasses import replace

import pytest
from PIL import Image

from cutline.dataset import Archive, import_path
from cutline.dataset.archive import Sighting
from cutline.dataset.archive.corrections import restate_page
from cutline.dataset.archive.queue import unfetched
from cutline.workflows.removal import remove
from tests.support import photo_bytes

FEED, PAGE = "https://news.example/feed", "https://news.example/trial"


@pytest.fixture
def archive(tmp_path):
    with Archive(tmp_path / "workspace", create=True) as opened:
        yield opened


@pytest.fixture
def desk(tmp_path):
    (tmp_path / "desk").mkdir()
    for number in range(3):
        (tmp_path / "desk" / f"{number}.jpg").write_bytes(photo_bytes(number))
    return tmp_path / "desk"


def listed(archive, desk, *rows, header="image,caption,date"):
    (desk / "list.csv").write_text("\n".join([header, *rows]))
    return import_path(archive.workspace, desk / "list.csv")


def captions(archive, cutoff=None):
    return sorted(archive.photos(cutoff)["caption"])


def captioned(seed, caption):
    exif, out = Image.Exif(), io.BytesIO()
    exif[0x010E] = caption
    Image.open(io.BytesIO(photo_bytes(seed))).save(out, "JPEG", exif=exif)
    return out.getvalue()


def test_a_manifests_correction_wins_and_can_be_taken_back(archive, desk):
    listed(archive, desk, "0.jpg,Ann Lee.,2024-03-05", "1.jpg,A pier.,2024-03-05")
    first = archive.cutoff()
    report = listed(archive, desk, "0.jpg,Ana Li.,2024-03-06", "1.jpg,A pier.,2024-03-05")
    assert (report.added, report.already_there, report.corrected) == (1, 1, 1)
    second = archive.cutoff()
    assert listed(archive, desk, "0.jpg,Ann Lee.,2024-03-05").corrected == 1
    assert captions(archive) == captions(archive, first) == ["A pier.", "Ann Lee."]
    assert captions(archive, second) == ["A pier.", "Ana Li."]
    assert len(archive.photos(superseded=True)) == 4


def test_several_captions_of_one_photo_in_one_manifest_all_hold(archive, desk):
    listed(archive, desk, "0.jpg,One.", "0.jpg,Two.")
    assert listed(archive, desk, "0.jpg,One.", "0.jpg,Two.").corrected == 0
    listed(archive, desk, "0.jpg,One.", "0.jpg,Three.")
    assert captions(archive) == ["One.", "Three."]


def test_a_reused_name_another_page_and_another_source_correct_nothing(archive, desk):
    header = "image,caption,date,page url"
    listed(archive, desk, "0.jpg,Monday.,2024-03-04,", f"1.jpg,First use.,2024-03-04,{PAGE}", header=header)
    (desk / "0.jpg").write_bytes(photo_bytes(7))
    listed(archive, desk, "0.jpg,Later.,2024-03-04,", f"1.jpg,Next use.,2024-03-05,{PAGE}-2", header=header)
    (desk / "other.csv").write_text("image,caption\n1.jpg,Elsewhere.")
    import_path(archive.workspace, desk / "other.csv")
    assert captions(archive) == ["Elsewhere.", "First use.", "Later.", "Monday.", "Next use."]


def test_an_edited_embedded_caption_wins_and_a_removal_takes_both_files(archive, desk):
    for caption in ("Ann Lee speaks.", "Ana Li speaks."):
        (desk / "0.jpg").write_bytes(captioned(0, caption))
        import_path(archive.workspace, desk)
    assert captions(archive) == ["Ana Li speaks."]
    assert len(remove(archive.workspace, "0.jpg").photos) == 2
    assert not list(archive.workspace.photos.glob("*/*"))


def test_a_correction_to_a_url_needs_no_fetch_and_replaces_what_waits(archive, desk):
    fetched, waiting = "https://cdn.example/0.jpg", "https://cdn.example/1.jpg"
    source = listed(archive, desk, f"{waiting},Old words.").source
    archive.add(archive.store(photo_bytes(0)), Sighting(source=source, image_url=fetched, caption="Wrong."))
    listed(archive, desk, f"{fetched},Right.", f"{waiting},New words.")
    assert captions(archive) == ["Right."] and waiting in unfetched(archive, source)
    assert not archive.values("SELECT id FROM urls WHERE payload LIKE '%Old words%'")


def on_page(number, caption):
    return Sighting(source=FEED, page_url=PAGE, image_url=f"{PAGE}/{number}.jpg", caption=caption)


@pytest.fixture
def shown(archive):
    sightings = [on_page(0, "Ann Lee is convicted."), on_page(1, "The court.")]
    assert restate_page(archive, PAGE, sightings) == sightings
    for number, sighting in enumerate(sightings):
        archive.add(archive.store(photo_bytes(number)), sighting)
    return sightings


def test_a_pages_correction_holds_at_once_and_a_new_picture_at_its_url_follows(archive, shown):
    before, corrected = archive.cutoff(), replace(shown[0], caption="Ana Li is convicted.")
    assert restate_page(archive, PAGE, [corrected, shown[1]]) == [corrected]
    assert captions(archive) == ["Ana Li is convicted.", "The court."]
    swapped = archive.store(photo_bytes(5))
    archive.add(swapped, corrected)
    assert archive.photos().query("caption == @corrected.caption")["sha256"].tolist() == [swapped.sha256]
    assert restate_page(archive, PAGE, shown, refetch=False) == []
    assert captions(archive) == captions(archive, before) == ["Ann Lee is convicted.", "The court."]


@pytest.mark.parametrize("complete", [True, False])
def test_a_photo_that_the_page_lost_goes_unless_the_list_is_partial(archive, shown, complete):
    before, new = archive.cutoff(), on_page(2, "The judge.")
    assert restate_page(archive, PAGE, []) == []
    assert restate_page(archive, PAGE, [new, shown[1]], complete=complete) == [new]
    assert (len(archive.photos()), len(archive.photos(before))) == (2 - complete, 2)


def test_a_merge_carries_corrections_and_an_old_backup_undoes_none(archive, desk, tmp_path):
    ours = tmp_path / "ours"
    for caption in ("Ann Lee.", "Ana Li.", "Ann Lee.", "Ana Lim."):
        listed(archive, desk, f"0.jpg,{caption}")
        import_path(ours, archive.workspace)
        with Archive(ours) as merged:
            assert captions(merged) == [caption]
    with Archive(tmp_path / "backup", create=True) as backup:
        listed(backup, desk, "0.jpg,Ann Lee.")
    for other in (backup.workspace, archive.workspace):
        import_path(ours, other, recheck=True)
        import_path(tmp_path / "fresh", archive.workspace)
    for workspace in (ours, tmp_path / "fresh"):
        with Archive(workspace) as merged:
            assert captions(merged) == ["Ana Lim."]
