"""`viewaug train`: one job, or a sweep of them."""

from pathlib import Path

from omegaconf import DictConfig

from viewaug.cli.inherit import inherited, resumed_run
from viewaug.cli.launch import launch


def main(arguments: list[str]) -> None:
    for argument in arguments:
        key, _, value = argument.partition("=")
        if key == "resume" and value.lower() not in ("true", "false", "null"):
            arguments = [*inherited(resumed_run(value.strip("'\"")), arguments), *arguments]
    launch(_train, arguments)


def _train(cfg: DictConfig, run: Path) -> None:
    from viewaug.cli.job import run_job  # Slow to import, and not needed for --help or --cfg.

    run_job(cfg, run)
