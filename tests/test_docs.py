"""The manual is true: its commands and examples run, and its links lead somewhere.

A command on the built-in data runs in miniature. One that needs a dataset or a download has the
settings of each of its jobs built, and so checked.
"""

import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser

from tests.annotations import exports
from tests.commands import ROOT, SMALL, settings_of, train
from tests.rgbd.test_experiments import TINY as SMALL_RGBD
from viewaug.cli.main import main
from viewaug.config.keys import flat
from viewaug.config.overrides import as_typed
from viewaug.data.split import read_table
from viewaug.jobs.run import Run
from viewaug.schema import plain

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OTHER_PROGRAMS = {"cd", "export", "git", "pip", "source", ".", "wandb"}
PRETRAINED = ("hf", "skeleton", "flow", "fusion")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


class Reader:
    """Follows a page in the working folder, making the files that the page takes for granted."""

    def __init__(self, run):
        self.run = run
        self.tested = read_table(run / "predictions.csv")

    def follow(self, text):
        names = {}
        for language, code in BLOCK.findall(text):
            if language == "python":
                for name in re.findall(
                    r"""(?:load\(|predict\(|video[(=]|data=|source = )["'](.+?)["']""", code
                ):
                    self.provide(name)
                exec(code, names)
            elif language == "sh":
                for line in re.split(r"\n|&&", code.replace("\\\n", " ")):
                    if words := shlex.split(line, comments=True):
                        self.enter(words)

    def enter(self, words):
        match [words[0].removeprefix(".venv/bin/"), *words[1:]]:
            case ["python", "train.py", *arguments]:
                self.viewaug("train", arguments)
            case ["viewaug", command, *arguments]:
                self.viewaug(command, arguments)
            case ["python", "-m", module, *_]:
                path = ROOT / module.replace(".", "/")
                assert path.is_dir() or path.with_suffix(".py").is_file()
            case [variable, *command] if "=" in variable:
                self.enter(command)
            case ["pytest", *arguments]:
                assert all((ROOT / name).exists() for name in arguments if name.startswith("tests"))
            case ["make", target, *_]:
                assert f"\n{target}:" in (ROOT / "Makefile").read_text()
            case [program, *_]:
                assert program in OTHER_PROGRAMS, f"Nothing checks this command: {words}"

    def viewaug(self, command, arguments):
        if {"-h", "--help"} & {command, *arguments}:
            try:
                main([command, *arguments])
            except SystemExit as stop:
                assert not stop.code
        elif command in ("train", "check", "prepare", "preview"):
            self.configured(command, arguments)
        elif command == "watch":  # A file stands in for the camera.
            self.provide(arguments[0]), self.provide("clip.mp4")
            main([command, arguments[0], "clip.mp4", *arguments[2:]])
        elif command == "cache":
            main([command, *arguments])
        else:
            outputs = ("--annotate", "--output", "-o", "--metric", "--window", "--top", "--format")
            for before, argument in zip(["", *arguments], arguments, strict=False):
                if before not in outputs and not re.match(r"-|.*=|.*\.onnx$", argument):
                    self.provide(argument)
                elif argument.startswith("data.root="):
                    self.provide(argument.removeprefix("data.root="))
            if command == "adapt":  # It takes more than one clip.
                arguments = [arguments[0], *self.tested["video"], *arguments[1:]]
            main([command, *arguments])

    def configured(self, command, arguments):
        overrides = [argument for argument in arguments if re.match(r"[^-].*=|~", argument)]
        options = [argument for argument in arguments if argument not in overrides]
        parsed = OverridesParser.create().parse_overrides([as_typed(o, True) for o in overrides])
        (jobs,) = BasicSweeper.split_arguments(parsed, None)
        assert len(jobs) == 1 or {"-m", "--multirun"} & set(options), "A sweep needs -m."
        cfg = settings_of(*jobs[-1])
        # A few jobs that hold each value of each key stand for the whole sweep.
        unchecked = set().union(*jobs) - set(jobs[-1])
        while unchecked:
            job = max(jobs, key=lambda job: len(unchecked.intersection(job)))
            settings_of(*job)
            unchecked -= set(job)
        if isinstance(cfg.resume, Path):
            self.provide(str(cfg.resume.relative_to(Path.cwd())))
        if command == "check" and cfg.data.name == "manifest":
            self.provide(str(cfg.data.root.relative_to(Path.cwd())))
            main([command, *arguments])
        elif is_built_in(cfg) and not any("hydra/launcher" in o for o in overrides):
            main([command, *options, *shrunk(cfg, jobs[-1])])

    def provide(self, name):
        path = Path(name.replace("**", "day").replace("*", "a"))
        assert not path.is_absolute(), f"Give a relative path, so that this can be run: {name}"
        if path.exists():
            return
        if path.suffix == ".csv":
            self.tested.query("view < '3'").assign(
                view=lambda rows: rows["view"].replace({"2": "kitchen", "1": "hall"})
            ).to_csv(path, columns=["video", "label", "view", "subject"], index=False)
        elif path.suffix == ".eaf":
            self.provide("footage")
            exports.put(path, exports.eaf({"actions": [(0, 500, "wave")]}))
        elif path.suffix or not re.search("run|outputs", name, re.IGNORECASE):
            video = path if path.suffix else path / "a.mp4"
            video.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.tested["video"][0], video)
        else:
            shutil.copytree(self.run, path)


def is_built_in(cfg):
    files = ("model.weights", "nktm.weights", "pose_model.weights", "mocap")
    named = [name for key in files if (name := flat(plain(cfg)).get(key))]
    at_hand = all(not Path(name).is_absolute() and Path(name).exists() for name in named)
    downloads = cfg.crop.detector or cfg.depth.source == "midas" or cfg.method in PRETRAINED
    return cfg.data.name == "synthetic" and at_hand and not downloads


def shrunk(cfg, overrides):
    """Later overrides win."""
    rgbd = [*SMALL_RGBD, "data.subjects=2"]
    own = {"x3d": [], "pretrain": ["motions=8"]}.get(cfg.method, rgbd)
    return [*overrides, *SMALL, *own, "trainer.devices=1"]


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("manual") / "run")


@pytest.fixture
def reader(first_run, exported, small_codebooks, tmp_path, monkeypatch):
    def export(_, path):
        """Tracing is slow, so the pages share the suite's real export."""
        shutil.copy(exported, path)
        return 0.0

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Run, "export", export)
    return Reader(first_run)


@each_page
def test_commands_and_examples_run(page, reader):
    reader.follow(page.read_text())


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sh", "viewaug train max_angel=20"),
        ("sh", "viewaug train block=9"),
        ("sh", "python train.py seed=0,1"),
        ("sh", "python train.py -m +experiment=ntu depth.size=128,256"),
        ("sh", "viewaug predict RUN clip.mp4 --jsn"),
        ("sh", "veiwaug train"),
        ("sh", "make dmeo"),
        ("python", "import viewaug; viewaug.lode"),
    ],
)
def test_a_wrong_example_is_caught(language, code, reader):
    with pytest.raises((Exception, SystemExit)):
        reader.follow(f"```{language}\n{code}\n```")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_files_and_headings(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)(.+?)\)", BLOCK.sub("", page.read_text())):
        name, _, anchor = unquote(link).partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken
