"""Finding the spaCy model: a folder that the user names, an installed package, or a copy fetched once."""

import hashlib
import http.client
import importlib.util
import json
import logging
import os
import re
import shutil
import subprocess
import urllib.request
import zipfile
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs
from filelock import FileLock

from ...common.errors import CutlineError
from ...common.files import PARTIAL, file_sha256, new_folder
from ...common.progress import task
from .settings import CaptionSettings

VARIABLE = "CUTLINE_SPACY_MODEL"
SERIES = "3.8"
RELEASES = "https://github.com/explosion/spacy-models/releases/download"
OFFICIAL_NAME = re.compile(r"[a-z]{2,3}_(?:core|ent)_(?:web|news|wiki)_(?:sm|md|lg)")
SILENCE_SECONDS = 15
MICROMAMBA_SECONDS = 900
MAX_DOWNLOAD_BYTES = 2**30

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    """A folder that `spacy.load` reads, and a label for its contents that holds no path."""

    folder: Path
    label: str


def find_model(settings: CaptionSettings, base: Path = Path()) -> Model:
    """The model that `settings` ask for, without importing spaCy. A relative folder starts at `base`."""
    genre = "web" if settings.language in ("en", "zh") else "news"
    wanted = settings.spacy_model or os.environ.get(VARIABLE) or f"{settings.language}_core_{genre}_sm"
    named = [root / Path(wanted).expanduser() for root in (base, Path())]
    folder = next(filter(None, map(_model_in, named)), None) or _installed(wanted)
    if folder is None:
        if not OFFICIAL_NAME.fullmatch(wanted):
            raise CutlineError(
                f"the spaCy model '{wanted}' is neither a folder with a config.cfg nor an installed package; "
                f"check the setting 'spacy_model' and {VARIABLE}"
            )
        folder = _fetched(wanted)
    return read_model(folder, settings.language)


def read_model(folder: Path, wanted_language: str) -> Model:
    """The model that `folder` is."""
    try:
        meta = json.loads((folder / "meta.json").read_bytes())
        language, name = meta["lang"], f"{meta['lang']}_{meta['name']} {meta['version']}"
        hashes = sorted(bytes.fromhex(file_sha256(path)) for path in folder.rglob("*") if path.is_file())
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise unreadable(folder, error) from error
    if language not in (wanted_language, "xx"):
        raise CutlineError(f"the spaCy model {name} is for '{language}', but language is '{wanted_language}'")
    return Model(folder.resolve(), f"{name} ({hashlib.sha256(b''.join(hashes)).hexdigest()[:12]})")


def unreadable(folder: Path, error: Exception) -> CutlineError:
    """The error for a model whose files are damaged."""
    cause = str(error).strip().partition("\n")[0]
    return CutlineError(f"cannot read the spaCy model in {folder} ({cause}); delete or replace that folder")


def _model_in(folder: Path) -> Path | None:
    """`folder` if it is a model, or else the model in the package or unpacked release that it is."""
    for pattern in ("config.cfg", "*/config.cfg", "*/*/config.cfg"):
        if len(found := list(folder.glob(pattern))) == 1:
            return found[0].parent
    return None


def _installed(name: str) -> Path | None:
    package = importlib.util.find_spec(name) if name.isidentifier() else None
    return _model_in(Path(package.origin).parent) if package and package.origin else None


def _fetched(name: str) -> Path:
    """The model in the user's cache. The first process to need it fetches it, and the others wait."""
    folder = platformdirs.user_cache_path("cutline") / "models" / f"{name}-{SERIES}"
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                _fetch(name, folder)
    except OSError as error:
        raise CutlineError(
            f"cannot keep the spaCy model in {folder.parent} ({error}); {_advice(name)}"
        ) from error
    return folder


def _fetch(name: str, folder: Path) -> None:
    log.info("Fetching the spaCy model %s, once, into %s", name, folder.parent)
    failures = []
    for source, unpack in (("spaCy's release", _from_release), ("conda-forge", _from_conda_forge)):
        try:
            with TemporaryDirectory() as scratch, new_folder(folder, Path(f"{folder}{PARTIAL}")) as partial:
                unpack(name, Path(scratch, "unpacked"))
                config = next(Path(scratch).glob(f"unpacked/**/{name}-{SERIES}.*/config.cfg"), None)
                if config is None:
                    raise OSError("the package holds no model")
                # Copied, because micromamba may link the files to its own cache.
                shutil.copytree(config.parent, partial, dirs_exist_ok=True)
            return
        except (OSError, http.client.HTTPException, zipfile.BadZipFile, subprocess.TimeoutExpired) as error:
            failures.append(f"{source}: {error}")
    raise CutlineError(f"cannot fetch the spaCy model {name} ({'; '.join(failures)}); {_advice(name)}")


def _advice(name: str) -> str:
    return f"run `python -m spacy download {name}`, or set {VARIABLE} to a folder that holds the model"


def _from_release(name: str, target: Path) -> None:
    release = f"{name}-{SERIES}.0"
    url = f"{RELEASES}/{release}/{release}-py3-none-any.whl"
    wheel = target.with_suffix(".whl")
    with (
        urllib.request.urlopen(url, timeout=SILENCE_SECONDS) as response,
        wheel.open("wb") as file,
        task(f"Downloading {name} (bytes)", response.length) as advance,
    ):
        while chunk := response.read(2**18):
            advance(file.write(chunk))
            if file.tell() > MAX_DOWNLOAD_BYTES:
                raise OSError(f"the download is over {MAX_DOWNLOAD_BYTES:,} bytes")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(target)


def _from_conda_forge(name: str, target: Path) -> None:
    micromamba = shutil.which("micromamba")
    if micromamba is None:
        raise OSError("micromamba is not installed")
    command = [micromamba, "create", "--yes", "--quiet", "--no-deps", "--prefix", str(target)]
    command += ["--override-channels", "-c", "conda-forge", f"spacy-model-{name}={SERIES}"]
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=MICROMAMBA_SECONDS
    )
    if done.returncode:
        raise OSError(f"micromamba failed: {' '.join(done.stderr.split())[-200:]}")
