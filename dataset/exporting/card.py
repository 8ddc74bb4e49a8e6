"""What every export has beside its data: the release's card, its vocabularies, and a record of the export."""

import json
import shutil
from pathlib import Path

from .rows import ExportRows

FORMAT_VERSION = 1
RECORD = "export.json"
CARD = "README.md"

_USE = {
    "imagefolder": "Load it with `datasets.load_dataset(FOLDER)`.",
    "webdataset": "Each sample has `jpg` (the photo, in the format that `json` names), `txt` and `json`.",
    "csv": "`photos.csv` has a row for each photo. Terms are joined by `;`.",
    "croissant": "`croissant.json` describes `photos.parquet` and `images/`.",
    "urls": "It holds no photos. `cutline hydrate FOLDER` fetches them and checks each hash.",
    "qrels": "Each line has a term as the query, `0`, the id of a photo that has the term, and `1`.",
}


def write_card(exported: ExportRows, folder: Path, format: str) -> None:
    release, counts = exported.release, exported.counts()
    exported.table()  # raises if nothing was exported
    (folder / "vocabularies").mkdir()
    for name in release.vocabularies:
        terms = "".join(f"{term}\n" for term in release.vocabulary(name))
        (folder / "vocabularies" / f"{name}.txt").write_text(terms, encoding="utf-8")
    record = {
        "export_format": FORMAT_VERSION,
        "format": format,
        "release": release.name,
        "fingerprint": release.fingerprint,
        "test_hidden": exported.hide_test,
        "photos": counts,
        "left_out": exported.left_out,
    }
    (folder / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")

    about = [f"This is the `{format}` form of the release, with {_listed(counts)} photos. {_USE[format]}"]
    if format != "urls":
        about.append("The audits and `manifest.json`, named above, come with the `urls` form.")
    if exported.left_out:
        about.append(f"Photos of the release that are left out: {_listed(exported.left_out)}.")
    if exported.hide_test:
        about.append("The test photos have random ids, and no captions, labels, URLs or embedded metadata.")
    parts = [
        release.file(CARD).read_text(encoding="utf-8", errors="replace").strip(),
        "## This export",
        *about,
        *exported.notes,
    ]
    (folder / CARD).write_text(_front_matter(format, counts) + "\n\n".join(parts) + "\n", encoding="utf-8")
    for name in release.manifest.files:
        if name.endswith(".svg") and "/" not in name:  # the card's figures
            shutil.copyfile(release.file(name), folder / name)


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _front_matter(format: str, counts: dict[str, int]) -> str:
    """Hugging Face reads the splits from here. Left to itself, it renames dev and does not find gap."""
    if format not in ("imagefolder", "webdataset"):
        return ""
    splits = "".join(f"  - split: {split}\n    path: {split}/*\n" for split in counts)
    return f"---\nconfigs:\n- config_name: default\n  data_files:\n{splits}---\n\n"
