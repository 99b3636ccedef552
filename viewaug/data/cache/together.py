"""Making all of a clip's products from one decoding, where decoding is much of the work."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress

from filelock import Timeout
from joblib import cpu_count

from viewaug.data.cache.product import Product
from viewaug.data.cache.store import Cache, reporting_losses
from viewaug.data.clip import Clip
from viewaug.errors import UserError
from viewaug.parallel import gather, thread_map
from viewaug.perception.turns import model_threads
from viewaug.terminal import Progress, counted, say
from viewaug.video.decode import decoded_once, probe
from viewaug.video.info import time_grid

LEAST_PIXELS = 1280 * 720
MOST_BYTES = 2**30
"""Of one clip's decoded frames, which is 11 s of 1080p at 30 a second. Each core may hold half."""


def fill_together(cache: Cache, products: Sequence[Product], clips: Sequence[Clip]) -> None:
    """It only saves time. Whatever it leaves, or fails on, `Cache.get` then makes or names."""
    every = list(_with_needs(products))
    products = [product for number, product in enumerate(every) if product not in every[:number]]
    if len(products) < 2 or cache.folder is None:
        return
    absent = [[not path.exists() for path in cache.paths(product, clips)] for product in products]
    wanted = [clip for clip, *lacks in zip(clips, *absent, strict=True) if sum(lacks) > 1]
    sizes = gather(_decoded_bytes, wanted, "Measuring clips", cpu_count())
    chosen = {clip: size for clip, size in zip(wanted, sizes, strict=True) if size}
    if not chosen:
        return
    products = [product for product, lacks in zip(products, absent, strict=True) if any(lacks)]

    def make(clip: Clip) -> None:
        with suppress(UserError, OSError, Timeout), decoded_once(clip.video, clip.start, clip.end):
            for product in products:
                cache.make(product, clip)
                bar.update()

    what, size = ", ".join(product.title for product in products), counted(len(chosen), "clip")
    most = max(1, min(cpu_count(), cpu_count() * MOST_BYTES // 2 // max(chosen.values())))
    with ExitStack() as loaded, reporting_losses(list(chosen)):
        for product in products:
            loaded.callback(product.unload)
            product.load(list(chosen))
        say(f"Caching {what} of {size} in {cache.folder}")
        with (
            model_threads(list(chosen.values()), most) as threads,
            Progress("Caching", len(chosen) * len(products), size=size) as bar,
        ):
            list(thread_map(make, list(chosen), None, threads))


def _with_needs(products: Sequence[Product]) -> Iterator[Product]:
    for product in products:
        yield from _with_needs(product.needs)
        yield product


def _decoded_bytes(clip: Clip) -> int:
    """0 for a clip that is not worth holding, or too large to hold."""
    with suppress(UserError):
        if clip.video.is_file() and (info := probe(clip.video)).width * info.height >= LEAST_PIXELS:
            count = time_grid(clip.video, info, clip.start, clip.end, None).count
            size = count * info.width * info.height * 3 // 2  # Colour has a quarter of the samples.
            return size if size <= MOST_BYTES else 0
    return 0
