"""Retrieval beside MTEB and CLIP_benchmark.

Whole commands, from photos to recall, with SigLIP base and no embedding cached. Cutline also scores captions
with names masked, and settles near ties in 32 bits; the tools mask none. Mixed precision is CLIP_benchmark's
faster setting only on a processor with bfloat16. "Differs by" is the largest gap in recall, and with MTEB
also in MRR and nDCG. MTEB gets the small pool only.
"""

import csv
import json
import re
import shlex
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download

from cutline.dataset import Release, build, export, import_path
from cutline.dataset.captions import analyze
from cutline.models.features.encoder import Encoder
from speed.harness import Given, Row, Target
from speed.harness.given import PEERS_OFFLINE
from speed.harness.topics import FOLDER
from speed.timing import Timing, timed_command, timed_cutline

MODEL = "google/siglip-base-patch16-224"
TOOLS = FOLDER.parent / ".venv-harnesses/bin"
QUIET = PEERS_OFFLINE | {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
OTHERS = 20  # photos in train and in dev, which an encoder does not look at
TOLERANCE = 0.005
RANKS = (1, 5, 10)


def make_release(given: Given, workspace: Path, pool: int) -> Release:
    with given.photos.open(encoding="utf-8-sig", newline="") as file:
        photos = [row for row in csv.DictReader(file) if row["caption"]]
    photos = photos[:: max(1, len(photos) // (2 * (pool + OTHERS)))]
    texts = [analysis.text for analysis in analyze(row["caption"] for row in photos)]
    photos = [row for text, row in dict(zip(texts, photos, strict=True)).items() if text]
    splits = ["train", "dev"] * (OTHERS // 2) + ["test"] * pool
    manifest = workspace.with_suffix(".csv")
    with manifest.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(("image", "caption", "split"))
        for number, (row, split) in enumerate(zip(photos, splits, strict=False)):
            photo = shutil.copy(given.photos.parent / row["image"], manifest.with_name(f"{number}.jpg"))
            table.writerow((Path(photo).name, row["caption"], split))
    import_path(workspace, manifest)
    return build(workspace, split="given")


def open_clip_folder() -> tuple[str, str]:
    """The README's weights as a folder. By name, they fail behind a mirror, as they have no config.json."""
    files = ["*.json", "*.model", "open_clip_model.safetensors"]
    return "--model", f"local-dir:{snapshot_download('timm/ViT-B-16-SigLIP', allow_patterns=files)}"


def tool(folder: Path, *more: str, without: str = "") -> Timing:
    """The command that the export's README prints."""
    (line,) = re.findall(r"^```sh\n(.*)\n```", (folder / "README.md").read_text(encoding="utf-8"), re.M)
    program, *arguments = (word for word in shlex.split(line) if word != without)
    env = QUIET | {"HF_DATASETS_CACHE": str(folder / "cache")}
    return timed_command(TOOLS / program, *arguments, *more, cwd=folder, env=env)


def clip_benchmark_figures(folder: Path) -> dict[str, float]:
    scores = json.loads((folder / "result.json").read_text())["metrics"]
    return {
        f"{direction}_recall_at_{k}": scores[f"{found}_retrieval_recall@{k}"]
        for direction, found in (("photo", "image"), ("caption", "text"))
        for k in RANKS
    }


def mteb_figures(folder: Path) -> dict[str, float]:
    names = {f"recall_at_{k}": f"hit_rate_at_{k}" for k in RANKS}
    names |= {"mrr": "mrr_at_1000", "ndcg_at_10": "ndcg_at_10"}
    figures = {}
    for direction, category in (("photo", "T2I"), ("caption", "I2T")):
        (path,) = folder.glob(f"results/**/*{category}Retrieval.json")
        (scores,) = json.loads(path.read_text())["scores"]["test"]
        figures |= {f"{direction}_{ours}": scores[theirs] for ours, theirs in names.items()}
    return figures


def rows(given: Given) -> Iterator[Row]:
    if not TOOLS.exists():
        raise SystemExit(f"{TOOLS} is missing: `make .venv-harnesses/installed` makes it")
    encoder = Encoder(MODEL)  # its first use converts the weights
    encoder.embed([np.zeros((8, 8, 3), np.uint8)])
    encoder.embed_text(["snow"])
    release = make_release(given, workspace := given.scratch / "workspace", given.pick(20, 150))
    ours = timed_cutline(workspace, "bench", "--task", "retrieval", "--encoder", MODEL, "--json")
    (result,) = json.loads(ours.output)
    row = partial(Row, "`cutline bench --task retrieval`", f"{result['test_photos']} photos", ours)

    def checked(name: str, theirs: Timing, figures: dict[str, float]) -> Row:
        gap = max(abs(result["metrics"][metric] - value) for metric, value in figures.items())
        target = Target(faster=2, also={f"within {TOLERANCE}": round(gap, 6) <= TOLERANCE})
        return row(name, theirs, target, f"differs by {gap:.4f}")

    clip = export(release, given.scratch / "clip", "clip-benchmark").folder
    mixed = tool(clip, *open_clip_folder(), without="--no_amp")
    yield row("CLIP_benchmark, mixed precision", mixed, Target(faster=2))
    yield checked("CLIP_benchmark", tool(clip, *open_clip_folder()), clip_benchmark_figures(clip))
    if not given.large:
        mteb = export(release, given.scratch / "mteb", "mteb").folder
        yield checked("MTEB", tool(mteb), mteb_figures(mteb))
