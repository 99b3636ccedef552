"""`viewaug evaluate`: score a run on another dataset or camera."""

from functools import partial
from pathlib import Path

from omegaconf import DictConfig, open_dict

from viewaug.cli.inherit import group_of, inherited, key_of
from viewaug.cli.launch import is_override, launch, outside_runs
from viewaug.errors import UserError
from viewaug.runs.config import read_config, write_config

USAGE = """usage: viewaug evaluate RUN [KEY=VALUE]...

Score a run on every clip that it did not train on. By default the data is the run's own.
  data=manifest data.root=new.csv      another dataset; classes are matched by name
  'protocol.test_views=[3]'            only these cameras
  protocol=ntu_xsub                    only a protocol's test set
  hydra.run.dir=FOLDER                 where metrics.json goes"""


def main(arguments: list[str]) -> None:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(USAGE)
        return
    run, typed = Path(arguments[0]).expanduser().absolute(), arguments[1:]
    keys = {key_of(argument) for argument in typed if is_override(argument)}
    # The model comes from its file, so only the choice of data is worth inheriting.
    own_data = not keys & {"data", "experiment"}
    wanted = ("data", "experiment", "protocol") if own_data else ()
    earlier = [override for override in inherited(run, typed) if group_of(override) in wanted]
    by_protocol = any(group_of(key) == "protocol" for key in keys - {"protocol.test_views"})
    launch(outside_runs(partial(_evaluate, run, by_protocol)), [*earlier, *typed])


def _evaluate(run: Path, by_protocol: bool, cfg: DictConfig, output: Path) -> None:
    from viewaug.cli.dataset import find_clips, make_split, report_faults
    from viewaug.cli.settings import cache_dir, plain
    from viewaug.data.names import listed
    from viewaug.inference.recognizer import StreamsRecognizer, load
    from viewaug.terminal import say
    from viewaug.training.evaluate import evaluate

    recognizer = load(run)
    with open_dict(cfg):
        cfg.method = "rgbd" if isinstance(recognizer, StreamsRecognizer) else "x3d"
        if isinstance(recognizer, StreamsRecognizer):
            cfg.streams = list(recognizer.model.streams)
    found = find_clips(cfg)
    report_faults(cfg, found.faults, output)
    clips = make_split(cfg, found, output).test if by_protocol else found.clips
    if (chosen := plain(cfg.protocol.test_views)) not in (None, "all"):
        views = set(map(str, chosen if isinstance(chosen, list) else [chosen]))
        if unknown := views - (present := {clip.view for clip in found.clips}):
            raise UserError(f"There is no camera {listed(unknown)}. There are: {listed(present)}.")
        clips = [clip for clip in clips if clip.view in views]

    same_cameras = read_config(run)["data"].get("name") == cfg.data.get("name")
    evaluate(
        recognizer, run, clips, same_cameras, output, cache_dir(cfg), cfg.batch_size, cfg.workers
    )
    write_config(output, {"run": str(run), "data": plain(cfg.data)})
    say(f"The scores are in {output}")
