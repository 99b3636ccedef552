"""Settings are typed, known, and taken as the user wrote them."""

import os

import pytest
import yaml

from tests.commands import ROOT, refusal, settings_of, shell, small
from tests.data import fakes
from viewaug.cli.main import main
from viewaug.config.keys import flat
from viewaug.config.overrides import as_typed
from viewaug.config.settings import Settings
from viewaug.data.split import read_table
from viewaug.errors import UserError
from viewaug.files import default_cache
from viewaug.schema import plain


@pytest.mark.parametrize("word", ["no", "off", "false", "0", "'False'"])
def test_no_means_no(word):
    assert settings_of(f"logger.pictures={word}").logger.pictures is False


def test_a_null_cache_is_the_default_one():
    assert settings_of("cache_dir=null").cache_folder == default_cache()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("+max_angel=30", "no setting max_angel. The nearest is max_angle"),
        ("max_angel=30", "no setting max_angel. The nearest is max_angle"),
        ("lr=0.1", "nearest is optim.lr"),
        ("model.drop_out=0.1", "nearest is model.dropout"),
        ("data.subject=3", "nearest is data.subjects"),
        ("logger.pictures=maybe", "logger.pictures must be"),
        ("data.skip_bad=sometimes", "data.skip_bad must be"),
        ("batch_size=true", "batch_size must be"),
        ("clips.csv", "Write KEY=VALUE"),
        ("cache_dir=", "cache_dir must be a path"),
        ("model=null", "must be a string"),
        ("max_angle=nan", "max_angle must be"),
        ("yaw=[30,-30]", "yaw must be"),
    ],
)
def test_a_wrong_key_or_value_is_refused(override, message):
    with pytest.raises(UserError, match=message):
        settings_of(override)


def test_the_root_files_repeat_no_default():
    declared = flat(plain(Settings()))
    for file in ("trainer/default", "logger/wandb", "protocol/views", "model/x3d_tiny", "train"):
        text, group = (ROOT / f"conf/{file}.yaml").read_text(), file.rpartition("/")[0]
        own = flat(yaml.safe_load(text), "" if group in ("", "model") else f"{group}.")
        assert not [key for key, value in own.items() if declared.get(key, ...) == value]


def test_the_printed_config_has_every_default(capsys):
    main(["train", "--cfg", "job", "model=timm"])
    config = yaml.safe_load(capsys.readouterr().out)
    assert (config["model"]["freeze"], config["data"]["subjects"]) == (0, 20)


@pytest.mark.parametrize(
    "name", ["José", "Videos (2)", "a,b", "it's [new]", "007", "x=1 {y}", "客厅"]
)
def test_paths_and_cameras_work_as_typed(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fakes.folders(tmp_path / name)
    camera = name.replace(",", "").replace("[", "").replace("]", "")
    (tmp_path / name / "hall").rename(tmp_path / name / camera)
    places = [f"data.root={name}", f"cache_dir={name} cache", f"hydra.run.dir={name} run"]
    main(["check", "data=folders", f"protocol.train_views=[{camera}]", *places])
    split = read_table(tmp_path / f"{name} run/split.csv")
    assert set(split.query("split == 'train'")["view"]) == {camera}
    assert (tmp_path / f"{name} cache").is_dir()


@pytest.mark.parametrize("name", ["${seed}", "a${b", "a\\${b} it's"])
def test_a_folder_whose_name_looks_like_an_interpolation(name, tmp_path, monkeypatch):
    monkeypatch.setenv("VIEWAUG_CACHE", str(tmp_path / name / "cache"))
    fakes.folders(root := tmp_path / name / "data")
    main(["check", "data=folders", f"data.root={root}", f"hydra.run.dir={tmp_path}/${{seed}}0"])
    assert read_table(tmp_path / "00/split.csv")["video"][0].startswith(str(root))
    assert (tmp_path / name / "cache").is_dir()


@pytest.mark.parametrize("sweep", [False, True])
def test_the_output_may_lie_in_such_a_folder(sweep, tmp_path):
    fakes.folders((home := tmp_path / "${home}") / "data")
    output = ["-m", f"hydra.sweep.dir={home}/out"] if sweep else [f"hydra.run.dir={home}/out/0"]
    main(["check", "data=folders", f"data.root={home}/data", f"cache_dir={home}/cache", *output])
    assert (home / "out/0/split.csv").is_file() and (home / "cache").is_dir()


def test_accents_work_under_an_ascii_locale(tmp_path):
    fakes.folders(tmp_path / "José")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    places = [f"data.root={tmp_path}/José", f"hydra.run.dir={tmp_path}/résumé"]
    shell("-m", "viewaug", "check", "data=folders", *places, env=ascii_only)
    assert "José" in read_table(tmp_path / "résumé/split.csv")["video"][0]


def test_a_sweep_checks_each_value(tmp_path, capsys):
    sweep = small("max_angle=0,wide", f"hydra.sweep.dir={tmp_path}")
    assert "max_angle must be" in refusal(capsys, "check", "-m", *sweep)
    assert [path.parent.name for path in tmp_path.glob("*/split.csv")] == ["0"]


@pytest.mark.parametrize("typed", ["logger=null", "logger=false", "logger=None", "~logger"])
def test_no_logger_means_no_wandb(typed):
    assert settings_of(as_typed(typed, sweep=False)).logger.mode == "disabled"


def test_a_folder_may_be_named_by_a_number_but_not_by_none():
    assert settings_of(as_typed("cache_dir=2024.1", sweep=False)).cache_folder.name == "2024.1"
    assert settings_of(as_typed("cache_dir=None", sweep=False)).cache_folder == default_cache()


@pytest.mark.parametrize("layout", ["folders", "dahlia"])
def test_the_built_in_data_never_stands_in_for_a_users(layout, tmp_path, capsys):
    getattr(fakes, layout)(tmp_path / "data")
    assert "Add data=manifest" in refusal(capsys, "check", *small(*fakes.places(tmp_path)))


def test_the_config_printed_for_a_resume_is_the_runs(run, capsys):
    main(["train", "--cfg", "job", f"resume={run}"])
    assert yaml.safe_load(capsys.readouterr().out)["logger"]["mode"] == "disabled"
