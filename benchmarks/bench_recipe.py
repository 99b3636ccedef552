"""What `recipe=robust` costs beside `recipe=baseline`, in training and in inference."""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import torch

from benchmarks.harness import Row, race
from viewaug.cli.main import main
from viewaug.jobs.run import load

RECIPES, LENGTHS = ("robust", "baseline"), (1, 6)


def rows(data: Path | None) -> Iterator[Row]:
    """An epoch is the difference between a longer and a shorter run."""
    settings = ["logger=none"]
    if data:
        settings += [
            "+experiment=ixmas",
            f"data.root='{data / 'ixmas'}'",
            "protocol.test_views=[1]",
        ]
        settings += ["protocol.train_subjects=[apu,engin,mustafa,tola]"]
    with TemporaryDirectory() as folder:
        runs = {}

        def train(recipe: str, epochs: int) -> None:
            runs[recipe] = Path(folder, str(uuid4()))
            own = (
                f"recipe={recipe}",
                f"trainer.max_epochs={epochs}",
                f"hydra.run.dir={runs[recipe]}",
            )
            with redirect_stdout(io.StringIO()):
                main(["train", *settings, *own])

        seconds = race({str(job): partial(train, *job) for job in product(RECIPES, LENGTHS)}, 2)
        networks = {recipe: load(run).model for recipe, run in runs.items()}
    short, long = LENGTHS
    ours, peer = (
        (seconds[str((r, long))] - seconds[str((r, short))]) / (long - short) for r in RECIPES
    )
    yield Row("One epoch with recipe=robust", ours, "recipe=baseline", peer)

    clip = networks["robust"].format
    for batch in (1, 16):
        frames = torch.randint(256, (batch, clip.frames, *clip.size, 3), dtype=torch.uint8)
        taken = race({r: partial(networks[r].score_frames, frames) for r in RECIPES}, 100)
        ours, peer = (1e3 * taken[recipe] for recipe in RECIPES)
        yield Row(f"Scoring a batch of {batch} with it", ours, "recipe=baseline", peer, "ms")
