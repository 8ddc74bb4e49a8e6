"""What every export has beside its data: the release's card, its vocabularies, and a record of the export."""

import json
import shutil
from pathlib import Path

from .citation import IN_COPYRIGHT, bibtex
from .croissant import TABLE
from .rows import ExportRows

FORMAT_VERSION = 1
RECORD = "export.json"
CARD = "README.md"

_USE = {
    "imagefolder": "Load it with `datasets.load_dataset(FOLDER)`.",
    "webdataset": "Each sample has `jpg` (the photo, in the format that `json` names), `txt` (the cleaned"
    " caption) and `json`.",
    "csv": "`photos.csv` has a row for each photo. Terms are joined by `;`.",
    "croissant": "`croissant.json` describes `photos.parquet` and `images/`.",
    "urls": "It holds no photos. `cutline hydrate FOLDER` fetches them and checks each hash.",
    "qrels": "Each line has a term as the query, `0`, the id of a photo that has the term, and `1`.",
    "mteb": "They are the retrieval pools, for MTEB.",
    "clip-benchmark": "They are the retrieval pools, for CLIP_benchmark.",
    "lmms-eval": "They are to be captioned, in lmms-eval.",
}


def write_card(exported: ExportRows, folder: Path, format: str) -> None:
    from ..releases.card import literal  # which loads all that builds a release

    release, counts = exported.release, exported.counts()
    exported.table()  # raises if nothing was exported
    (folder / "vocabularies").mkdir()
    content, is_withheld = release.content(), (exported.withheld != "").to_numpy()
    for name in release.vocabularies:
        terms = "".join(
            f"{term}\n" for term in content.terms_withholding(name, is_withheld)["term"].to_pylist()
        )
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
    settings, card = exported.settings, release.file(CARD).read_text(encoding="utf-8", errors="replace")
    names = ", ".join(map(literal, [*settings.authors, *settings.organisations]))
    parts = [
        f"# {literal(settings.title_of(release), 300)}",
        names and f"By {names}.",
        settings.url and f"Published at <{settings.url}>.",
        settings.license != IN_COPYRIGHT and f"Its makers give the licence <{settings.license}>.",
        card.removeprefix("# Dataset card").strip(),
        "## This export",
        *about,
        *exported.notes,
        "## Citing",
        f"```bibtex\n{bibtex(release, settings)}\n```",
    ]
    front = _front_matter(settings.title_of(release), format, counts)
    (folder / CARD).write_text(front + "\n\n".join(part for part in parts if part) + "\n", encoding="utf-8")
    for name in release.manifest.files:
        if name.endswith(".svg") and "/" not in name:  # the card's figures
            shutil.copyfile(release.file(name), folder / name)


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _front_matter(title: str, format: str, counts: dict[str, int]) -> str:
    """Hugging Face reads the splits from here. Left to itself, it renames dev and does not find gap."""
    if format in ("imagefolder", "webdataset"):
        paths = {split: f"{split}/*" for split in counts}
    elif format == "urls":  # where it would take the release's other tables for more rows
        paths = {"photos": TABLE}
    else:
        return ""
    splits = "".join(f"  - split: {split}\n    path: {path}\n" for split, path in paths.items())
    about = f"pretty_name: {json.dumps(title, ensure_ascii=False)}\nlicense: other\n"
    return f"---\n{about}configs:\n- config_name: default\n  data_files:\n{splits}---\n\n"
