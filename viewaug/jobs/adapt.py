"""A new run that suits a new camera, from footage without labels."""

from collections.abc import Iterable
from pathlib import Path

from viewaug.data.clip import Clip
from viewaug.devices import running_on
from viewaug.errors import require, require_count
from viewaug.jobs.examples import LEAST_CLIPS, find_examples
from viewaug.jobs.run import Place, Run, load
from viewaug.methods.registry import find_settings
from viewaug.runs.adapted import adapted_run, require_copyable, require_derivable
from viewaug.runs.config import read_config
from viewaug.runs.model import save_model
from viewaug.schema import parse
from viewaug.terminal import counted, duration, say

STEPS = 200


def adapt(
    run: Place,
    videos: Place | Iterable[Place],
    output: Place,
    steps: int = STEPS,
    seed: int = 0,
    fps: float | None = None,
    device: str | None = None,
) -> Run:
    """Make `output` from `run`, which is never changed. `videos` are files, folders or globs."""
    parent, output = Path(run).expanduser(), Path(output).expanduser().absolute()
    require_count("steps", steps)
    require(type(seed) is int and 0 <= seed < 2**32, "seed", "from 0 to 4294967295", seed)
    require_derivable(parent, output)
    opened = load(parent, device=device)
    require_copyable(parent)
    config = read_config(parent)
    settings = parse(find_settings(config["method"]), config)
    found = opened.find(videos if isinstance(videos, list | tuple) else [videos])
    paths = list(dict.fromkeys(path.resolve() for path in found))
    clips = [Clip(path, "", "", fps=opened.rate_for(path, fps)) for path in paths]
    with running_on(opened.device):
        opened.model.require_adaptable()
        examples = find_examples(opened.recogniser, clips, seed)
        found_in = f"{counted(examples.events, 'event')} in {duration(examples.seconds)} of footage"
        say(f"Found {found_in}, and took {counted(len(examples.clips), 'clip')} from it.")
        facts = {"events": examples.events, "clips": len(examples.clips)}
        if len(examples.clips) >= LEAST_CLIPS:
            facts |= opened.model.adapt(settings, examples.clips, steps, seed)
        else:
            say(
                f"Warning: adapting needs {LEAST_CLIPS} clips, so the new run has the old one's "
                "weights. Give footage of people doing the run's activities."
            )
    origin = {"videos": list(map(str, paths)), "steps": steps, "seed": seed}
    with adapted_run(parent, output, origin | facts):
        save_model(output, settings.method, opened.model.state())
    return Run(output, device=opened.device)
