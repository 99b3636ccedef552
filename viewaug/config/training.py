"""The settings of the trainer, the optimiser and the logger."""

from typing import Annotated, Any, Literal

from viewaug.errors import require
from viewaug.schema import Count, Natural, OpenSection, Share, between, section


class TrainerSettings(OpenSection):
    """Arguments of Lightning's Trainer. Any other may be added, and is checked against it."""

    max_epochs: Annotated[int, between(-1, 10**9)] | None = 30
    max_steps: int = -1
    max_time: str | dict[str, float] | None = None
    """DD:HH:MM:SS for each start. A run that takes longer stops unfinished, to be resumed."""
    accelerator: str = "auto"
    devices: int | list[int] | str = 1
    num_nodes: Count = 1
    strategy: str | dict[str, Any] = "auto"
    precision: str = "auto"
    """`auto` is bf16-mixed where the hardware has bfloat16 and gains by it, and else 32-true."""
    cpu_bfloat16: bool = True
    """Whether `auto` may choose bfloat16 on a CPU. It is not one of Lightning's arguments."""
    sync_batchnorm: bool = False
    deterministic: bool | Literal["warn"] | None = None
    accumulate_grad_batches: Count = 1
    gradient_clip_val: float | None = None
    check_val_every_n_epoch: Count = 1
    limit_train_batches: int | float | None = None
    limit_val_batches: int | float | None = None
    num_sanity_val_steps: int = 0
    fast_dev_run: bool | Natural = False
    log_every_n_steps: Natural = 20
    enable_progress_bar: bool = True
    enable_model_summary: bool = False


@section
class OptimSettings:
    lr: Annotated[float, between(1e-12, 10)] = 1e-3
    """The rate at the end of the warm-up."""
    start_lr: Share = 1e-6
    warmup_epochs: Annotated[float, between(0, 1e6)] = 3.0
    decay: Share = 0.94
    """The rate is multiplied by this over each later epoch."""
    weight_decay: Annotated[float, between(0, 1e12)] = 0.05
    label_smoothing: Share = 0.0
    muon: bool = False
    """Whether weight matrices take Muon's steps, and not AdamW's."""

    def __post_init__(self) -> None:
        most = 1 / self.lr
        require(
            self.weight_decay <= most, "optim.weight_decay", f"at most {most:g}", self.weight_decay
        )

    def rate(self, epochs: float) -> float:
        """The learning rate after a fractional number of epochs.

        The run's length plays no part, so a run can be extended and equal a longer one.
        """
        if epochs < self.warmup_epochs:
            return self.start_lr + (self.lr - self.start_lr) * epochs / self.warmup_epochs
        return self.lr * self.decay ** (epochs - self.warmup_epochs)


@section
class LoggerSettings:
    """Of the W&B run."""

    project: str = "viewaug"
    entity: str | None = None
    group: str | None = None
    """A sweep's jobs share one."""
    name: str | None = None
    mode: Literal["online", "offline", "disabled"] | None = None
    """None follows W&B's own settings when logged in, and is offline otherwise."""
    pictures: bool = False
    """Whether pictures of the footage may leave the run folder."""
