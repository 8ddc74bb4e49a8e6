"""Running batches on an existing Dask cluster whose workers see the workspace at the same path.

What the batches share, such as a fitted model, goes through a file in the workspace. So a task depends on
nothing that a worker holds, and Dask simply runs it again elsewhere if its worker dies.
"""

import hashlib
import logging
import pickle
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .errors import CutlineError
from .files import file_sha256
from .workspace import Workspace, WorkspaceLike

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 600  # a cluster that scales on demand gets this long to start a worker
POLL_SECONDS = 5
TASKS_A_THREAD = 3  # in flight: enough to hide the round trip, and a bound on the results that wait
_CODE_AND_DATA = (".py", ".toml", ".npz")
_LIBRARIES = (
    "beautifulsoup4",
    "ftfy",
    "numba",
    "numpy",
    "pillow",
    "py3langid",
    "pystemmer",
    "scikit-image",
    "scikit-learn",
    "scipy",
    "spacy",
)

log = logging.getLogger(__name__)

_current: "Cluster | None" = None
_loading = threading.Lock()


def current_cluster() -> "Cluster | None":
    return _current


@contextmanager
def use_cluster(scheduler: str | None, workspace: WorkspaceLike) -> Iterator[None]:
    """Within the block, analyse captions, describe photos and score models on the scheduler's workers.

    With no scheduler, it changes nothing.
    """
    global _current
    if scheduler is None:
        yield
        return
    if not find_spec("distributed"):
        raise CutlineError("a scheduler needs Dask: run pip install '.[cluster]' in Cutline's folder")
    from distributed import Client

    if not scheduler.strip():  # Dask would start a cluster of its own
        raise CutlineError("the scheduler's address is empty; give one such as tcp://HOST:8786")
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False, name="cutline")
    except (OSError, ValueError, TypeError) as error:
        raise CutlineError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    before, _current = _current, Cluster(client, scheduler, Workspace(workspace))
    try:
        try:
            client.run_on_scheduler(version, "cutline")
            client.run(version, "cutline")
        except PackageNotFoundError:
            raise CutlineError(f"install Cutline for the scheduler {scheduler} and its workers") from None
        yield
    finally:
        _current = before
        client.close()


class Cluster:
    def __init__(self, client: "Client", address: str, workspace: Workspace) -> None:
        self.client, self.address, self.workspace = client, address, workspace

    def map(self, work: Callable[[Any], Any], batches: Iterable[Any]) -> Iterator[Any]:
        """Yield `work(batch)` for each batch, in order."""
        waiting: deque[Future] = deque()
        with self._published(work) as (path, digest), self._connection():
            try:
                for batch in batches:
                    # As bytes, so that Dask does not search a batch for the names of other tasks.
                    arguments = (path, digest, _software(), pickle.dumps(batch))
                    waiting.append(self.client.submit(cutline_batch, *arguments, pure=False))
                    while len(waiting) >= TASKS_A_THREAD * max(self._threads(), 1):
                        yield self._result(waiting.popleft())
                while waiting:
                    yield self._result(waiting.popleft())
            finally:
                for future in waiting:
                    future.release()

    @contextmanager
    def _published(self, work: Callable[[Any], Any]) -> Iterator[tuple[str, str]]:
        """A file that holds `work`, and its hash."""
        import cloudpickle

        self.workspace.cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="cluster-", dir=self.workspace.cache) as folder:
            Path(folder).chmod(self.workspace.cache.stat().st_mode)  # workers may run as another user
            path, modules = Path(folder, "work"), _loose_modules((Path.cwd(), self.workspace.root))
            for module in modules:
                cloudpickle.register_pickle_by_value(module)
            try:
                with path.open("wb") as file:
                    cloudpickle.dump(work, file)
            finally:
                for module in modules:
                    cloudpickle.unregister_pickle_by_value(module)
            yield str(path), file_sha256(path)

    @contextmanager
    def _connection(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm.core import CommClosedError

        resume = "what was finished is kept, so run the command again"
        try:
            yield
        except KilledWorker as error:
            raise CutlineError(
                f"one batch killed every worker that took it, perhaps for want of memory; {resume}"
            ) from error
        except (CancelledError, ClosedClientError, CommClosedError) as error:
            raise CutlineError(f"lost the Dask scheduler at {self.address}; {resume}") from error

    def _threads(self) -> int:
        return sum(self.client.nthreads().values())  # pyright: ignore

    def _result(self, future: "Future") -> Any:
        last_worker = time.monotonic()
        while True:
            with suppress(TimeoutError):
                future.exception(POLL_SECONDS)
            if future.done():
                return future.result()
            if self._threads():
                last_worker = time.monotonic()
            elif (idle := time.monotonic() - last_worker) > WORKERLESS_SECONDS:
                raise CutlineError(f"the Dask scheduler at {self.address} has had no worker for {idle:.0f} s")
            elif idle < 2 * POLL_SECONDS:
                log.info("Waiting for a worker to join %s.", self.address)


def cutline_batch(path: str, digest: str, software: dict[str, str], batch: bytes) -> Any:
    """What a worker runs. Results are cached under the client's versions, so the worker's must match."""
    for name, wanted in software.items():
        if (found := _software().get(name)) != wanted:
            raise CutlineError(f"a Dask worker has {name} {found}, not {wanted}; install the same everywhere")
    with _loading:
        work = _loaded(path, digest)
    return work(pickle.loads(batch))


@lru_cache(maxsize=1)
def _loaded(path: str, digest: str) -> Callable[[Any], Any]:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise CutlineError(
            f"a Dask worker does not see the workspace at {Path(path).parents[2]}: {error.strerror}"
        ) from None
    if hashlib.sha256(data).hexdigest() != digest:  # unpickling runs code, and the disk is shared
        raise CutlineError(f"{path} changed on its way to a Dask worker")
    return pickle.loads(data)


@cache
def _software() -> dict[str, str]:
    """The versions that decide what workers compute. Cutline's is a hash, since a checkout has no number."""
    packages = (found.parent for found in Path(__file__).parents[1].glob("*/__init__.py"))
    files = (path for package in packages for path in package.rglob("*") if path.suffix in _CODE_AND_DATA)
    code = hashlib.sha256("".join(sorted(map(file_sha256, files))).encode()).hexdigest()[:8]
    return {"Cutline": f"{version('cutline')}+{code}"} | {name: version(name) for name in _LIBRARIES}


def _loose_modules(folders: Iterable[Path]) -> list[ModuleType]:
    """The user's own modules in these folders, whose code travels, so that no worker runs an old copy."""
    places = {
        name: vars(module).get("__path__") or [vars(module).get("__file__")]
        for name, module in list(sys.modules.items())
        if "." not in name and name not in ("__main__", "cutline") and isinstance(module, ModuleType)
    }
    return [
        sys.modules[name]
        for name, paths in places.items()
        if any(path and Path(path).parent in folders for path in paths)
    ]
