"""What comes before training: filling its caches, and drawing what it will see."""

from dataclasses import replace
from pathlib import Path

from viewaug import slurm
from viewaug.config.request import Request
from viewaug.config.training import TrainerSettings
from viewaug.data.cache.store import Cache
from viewaug.data.cache.together import fill_together
from viewaug.data.split import Split
from viewaug.devices import best_device, device_name, find_devices
from viewaug.jobs.dataset import Dataset
from viewaug.jobs.machine import on_machine
from viewaug.jobs.settings import resolve
from viewaug.methods.registry import find_method
from viewaug.runs.claim import claimed
from viewaug.runs.folder import FAULTS, SPLIT
from viewaug.terminal import say


def prepare(request: Request, folder: Path) -> None:
    """One of several Slurm tasks does its own share first, and then helps with what is left."""
    settings, (number, count) = resolve(request.values), slurm.share()
    folder = folder / f"task_{number}" if count > 1 else folder
    method, dataset = find_method(settings.method), Dataset(settings, settings.sources, folder)

    def fill(cache: Cache) -> None:
        split = dataset.load()
        background = dataset.background(split).chosen(cache, "rgb" in settings.sources)
        split = replace(split, train=split.train + background)
        for part in [_share(split, number % count, count), split] if count > 1 else [split]:
            fill_together(cache, products, part.train + part.val + part.test)
            method.prepare(settings, part, cache)

    with on_machine(settings.trainer):
        products = method.products(settings)
        say(_placement(settings.trainer, count))
        with claimed(folder, [], replaceable=[SPLIT, FAULTS]):
            dataset.retry_after_damage(fill)
    say(f"The caches in {settings.cache_folder} are ready.")


def _placement(trainer: TrainerSettings, tasks: int) -> str:
    device = best_device()
    gpus = len(find_devices(trainer.accelerator, trainer.devices)) if device.type == "cuda" else 1
    where = f"The caches are filled on the {device_name(device)}."
    more = f" It is one of {gpus}: to use them all, start `prepare` with `srun --ntasks={gpus}`."
    return where + more * (gpus > tasks)


def _share(split: Split, number: int, count: int) -> Split:
    """No part is left empty, which a method would not expect."""
    train, val, test, unused = (part[number::count] or part[:1] for part in split.parts.values())
    return Split(train, val, test, unused)


def preview(request: Request, folder: Path) -> list[Path]:
    """Draw a few training clips, spread over cameras and classes. Only they are cached."""
    settings = resolve(request.values)
    method, dataset = find_method(settings.method), Dataset(settings, settings.sources, folder)
    method.products(settings)
    pictures: list[Path] = []

    def draw(cache: Cache) -> None:
        ordered = sorted(dataset.load(tested=False).train, key=lambda c: (c.view, c.label))
        count = min(settings.preview_clips, len(ordered))
        clips = [ordered[(2 * i + 1) * len(ordered) // (2 * count)] for i in range(count)]
        pictures[:] = [folder / f"preview_{number + 1}.png" for number in range(count)]
        method.preview(settings, clips, cache, pictures)

    files = [SPLIT, FAULTS, "preview_*.png"]
    with on_machine(settings.trainer), claimed(folder, [], replaceable=files):
        dataset.retry_after_damage(draw)
    return pictures
