"""Folders that the evaluation harnesses MTEB, CLIP_benchmark and lmms-eval run as they are."""

import hashlib
import io
import json
import shlex
import shutil
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import pandas as pd
from jinja2 import StrictUndefined, Template
from PIL import Image

from ...common.errors import CutlineError
from ..articles import article_texts
from ..captions import tokens
from ..captions.prompts import MOST_TOKENS, Prompt
from ..images import open_photo, opened, orientation
from ..releases.pools import draw_pool
from .citation import bibtex
from .rows import ExportRows, Row
from .shards import write_parquet, write_tar

TEMPLATES = Path(__file__).with_name("templates")
SCORED = ("dev", "test")
WORKERS = 4  # CLIP_benchmark's usual number, and its loader fails if one of them has no shard

Splits = dict[str, pd.DataFrame]


def mteb(exported: ExportRows, folder: Path) -> None:
    """SPLIT.parquet holds a pool. A script runs it, since MTEB's command knows only its own tasks."""
    pools, release, settings = _pools(exported), exported.release, exported.settings
    for split, pool in pools.items():
        write_parquet(folder / f"{split}.parquet", ("id", "text"), _photos(exported, pool))
    days = pd.concat(pools.values())["published"].dropna().dt.strftime("%Y-%m-%d")
    about = {
        "digest": _digest(exported, pools),
        "fingerprint": release.fingerprint,
        "split": [*pools][-1],
        "metadata": {
            "description": settings.title_of(release),
            "eval_splits": [*pools],
            "date": (days.min(), days.max()) if len(days) else None,
            "reference": settings.url and str(settings.url),
            "license": str(settings.license),
            "bibtex_citation": bibtex(release, settings),
        },
    }
    (folder / "tasks.json").write_text(json.dumps(about, indent=2) + "\n", encoding="utf-8")
    shutil.copyfile(TEMPLATES / "run_mteb.py.txt", folder / "run_mteb.py")
    _say_how(exported, "mteb[image,siglip]", "python run_mteb.py google/siglip-base-patch16-224")
    exported.notes.append("MTEB's `hit_rate_at_k` is Cutline's `recall_at_k`, and `mrr_at_1000` its `mrr`.")


def clip_benchmark(exported: ExportRows, folder: Path) -> None:
    """SPLIT/N.tar hold a pool, with a line of text for each photo."""
    pools = _pools(exported)
    (folder / "dataset_type.txt").write_text("retrieval\n", encoding="utf-8")
    for split, pool in pools.items():
        (folder / split).mkdir()
        shards = min(WORKERS, len(pool))
        (folder / split / "nshards.txt").write_text(f"{shards}\n", encoding="utf-8")
        samples = (
            (row["id"], {"jpg": data, "txt": " ".join(row["text"].split()).encode()})
            for row, data in _photos(exported, pool)
        )
        for number in range(shards):
            write_tar(folder / split / f"{number}.tar", islice(samples, len(pool[number::shards])))
    split, pool = [*pools.items()][-1]
    ranks = " ".join(str(k) for k in (1, 5, 10) if k <= len(pool))  # it fails on a k beyond the pool
    _say_how(
        exported,
        "clip-benchmark",
        f"clip_benchmark eval --dataset wds/cutline-{_digest(exported, pools)} --dataset_root ."
        f" --split {split} --task zeroshot_retrieval --recall_k {ranks} --no_amp"
        f" --num_workers {min(WORKERS, len(pool))} --output result.json"
        " --model ViT-B-16-SigLIP --pretrained webli",
    )
    if shared := pool["clean_caption"].duplicated(keep=False).sum():
        exported.notes.append(
            f"{shared:,} of the {len(pool):,} {split} photos share their caption with another. Cutline and"
            " MTEB count any of them as right for it, and CLIP_benchmark only one, so its figures may be"
            " lower."
        )


def lmms_eval(exported: ExportRows, folder: Path) -> None:
    """SPLIT.parquet holds photos, prompts and captions, and there is a YAML file for each task."""
    splits, tasks = _narrow(exported, _to_caption), []
    template = Template(
        (TEMPLATES / "task.yaml.jinja").read_text(encoding="utf-8"),
        trim_blocks=True,
        undefined=StrictUndefined,
    )
    for split, photos in splits.items():
        prompts = _prompts_with_article(exported, photos)
        asked = {"prompt": Prompt(None, with_article=False).template}
        write_parquet(
            folder / f"{split}.parquet",
            ("id", "split", "text", "prompt", "prompt_with_article"),
            (
                (row | asked | {"prompt_with_article": prompts.get(row["id"], "")}, data)
                for row, data in _photos(exported, photos)
            ),
        )
        has_answers = photos["clean_caption"].any()
        for with_article in (False, True) if prompts else (False,):
            tasks.append(task := f"cutline_{split}" + "_with_article" * with_article)
            text = template.render(
                task=task,
                split=split,
                with_article=with_article,
                most_tokens=MOST_TOKENS,
                metrics=["cider", "bleu_4", "rouge_l"] * int(has_answers) + ["captions"],
                fingerprint=exported.release.fingerprint,
            )
            (folder / f"{task}.yaml").write_text(text, encoding="utf-8")
    shutil.copyfile(TEMPLATES / "utils.py.txt", folder / "utils.py")
    shutil.copyfile(tokens.__file__, folder / "tokens.py")
    _say_how(
        exported,
        "lmms-eval filelock<4",  # version 0.7 reaches into a module that filelock 4 does not have
        f"python -m lmms_eval --include_path . --tasks cutline_{[*splits][-1]} --output_path results"
        # This wrapper loads any image-text-to-text model. The one named 'huggingface' drops the model's head.
        " --model lfm2_5_vl --model_args pretrained=HuggingFaceTB/SmolVLM-256M-Instruct,device=cpu",
    )
    exported.notes.append(
        f"Its tasks are {', '.join(f'`{task}`' for task in tasks)}. Each leaves its captions in"
        " `results/submissions/`, where `cutline submit --task captioning` can read them."
    )


def _pools(exported: ExportRows) -> Splits:
    """The pools that `bench` draws. A hidden test has no captions, and so no pool."""
    return _narrow(exported, lambda photos: pool if len(pool := draw_pool(photos)) > 1 else pool[:0])


def _to_caption(photos: pd.DataFrame) -> pd.DataFrame:
    """Those that have a caption to be scored against, or are hidden: only those have no hash."""
    return photos.loc[(photos["clean_caption"] != "") | (photos["sha256"] == "")]


def _narrow(exported: ExportRows, choose: Callable[[pd.DataFrame], pd.DataFrame]) -> Splits:
    """Export only what `choose` takes of dev and of test. It chooses again if a file turns out to be lost."""
    while True:
        photos = exported.table().to_pandas()
        splits = {split: choose(photos.loc[photos["split"] == split]) for split in SCORED}
        ids = {id for chosen in splits.values() for id in chosen["id"]}
        if sum(1 for _ in exported.photos(ids)) == len(ids):
            break
    if not ids:
        where = "dev" if exported.hide_test else "dev and test"
        raise CutlineError(f"the release {exported.release.name} has too few captions in {where} to score")
    exported.keep_only(ids)
    return {split: chosen for split, chosen in splits.items() if len(chosen)}


def _photos(exported: ExportRows, chosen: pd.DataFrame) -> Iterator[tuple[Row, bytes]]:
    for row, data in exported.photos(set(chosen["id"])):
        yield row | {"text": row["clean_caption"]}, _as_shown(data)


def _as_shown(data: bytes) -> bytes:
    """The photo, or a PNG of it if a plain `convert("RGB")` would not see what Cutline's models see."""
    with opened(data) as image:
        is_plain = image.format in ("JPEG", "MPO", "PNG", "WEBP") and image.mode in ("RGB", "L")
        if is_plain and not image.has_transparency_data and orientation(image) == 1:
            return data
    png = io.BytesIO()
    Image.fromarray(open_photo(data)).save(png, "PNG", compress_level=1)
    return png.getvalue()


def _prompts_with_article(exported: ExportRows, photos: pd.DataFrame) -> dict[str, str]:
    """By id, for the photos that have an article."""
    pages = photos["page_url"][~photos["page_url"].isin(exported.hidden_pages())]
    found = article_texts(exported.release.workspace, pages, exported.release.manifest.cutoff)
    joined, prompt = photos.merge(found, on="page_url", suffixes=("", "_of_page")), Prompt(None, True)
    return {
        row["id"]: prompt.filled(row["headline"] or row["headline_of_page"], row["text"])
        for row in joined.to_dict("records")
        if row["text"].strip()
    }


def _digest(exported: ExportRows, pools: Splits) -> str:
    """Names the task, so that the tools never take a result on other photos for one on these."""
    ids = [id for pool in pools.values() for id in pool["id"]]
    return hashlib.sha256(" ".join([exported.release.fingerprint, *ids]).encode()).hexdigest()[:8]


def _say_how(exported: ExportRows, packages: str, command: str) -> None:
    quoted = shlex.join(packages.split())
    exported.notes.append(
        f"After `pip install {quoted}`, run this in the export's folder, with a model of your choice:"
        f"\n\n```sh\n{command}\n```"
    )
