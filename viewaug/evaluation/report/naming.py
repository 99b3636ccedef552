"""Short names for the settings of a report, in the words of their command lines."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

Words = dict[str, str]
"""The part of a name that each key gives."""

# Each of these stands for all the keys that its group sets, and its value needs no label.
_CHOICES = ("data.name", "model.name", "recipe_name")


def name_settings(
    configs: Sequence[dict[str, Any]], typed: Sequence[set[str]], cameras: Sequence[object]
) -> list[Words]:
    """Name each flat config by its differences from the others.

    These are its dataset, model and recipe, the keys that were `typed`, and then only as many keys
    as it takes to tell apart the settings with the same training `cameras`.
    """
    choices = [_choices(config) for config in configs]
    names = [{k: v for k, v in own.items() if _varies(choices, k)} for own in choices]
    words = [{key: _word(key, config, configs) for key in config} for config in configs]
    keys = [key for key in dict.fromkeys(k for c in configs for k in c) if _varies(words, key)]
    keys = [key for key in keys if key not in ("method", *_CHOICES)]

    for name, own, choice in zip(names, words, choices, strict=True):
        kin = [given for given, other in zip(typed, choices, strict=True) if other == choice]
        shown = set().union(*kin) - {"data.root"}
        name |= {key: own[key] for key in keys if key in shown and key in own}
    for key in keys:
        namesakes: dict[str, list[int]] = {}
        for index, name in enumerate(names):
            namesakes.setdefault(repr((name, cameras[index])), []).append(index)
        for group in namesakes.values():
            if len({words[index].get(key) for index in group}) > 1:
                for index in (index for index in group if key in words[index]):
                    names[index][key] = words[index][key]
    return [
        name or {"recipe_name": own["recipe_name"]}
        for name, own in zip(names, choices, strict=True)
    ]


def _choices(config: dict[str, Any]) -> Words:
    choices = {key: str(config[key]) for key in _CHOICES if key in config}
    if config.get("method") != "x3d":  # The other method has no use for the model or the recipe.
        choices.pop("model.name", None)
        choices["recipe_name"] = str(config.get("method"))
    return choices


def _varies(names: Sequence[Words], key: str) -> bool:
    return len({name[key] for name in names if key in name}) > 1


def _word(key: str, config: dict[str, Any], configs: Sequence[dict[str, Any]]) -> str:
    """`key=value` as it would be typed. A path loses its folders unless they set it apart."""
    value = config[key]
    if isinstance(value, list):
        return f"{key}=[{','.join(map(str, value))}]"
    if isinstance(value, str) and (last := PurePath(value).name) != value:
        paths = {str(other.get(key)) for other in configs}
        unique = sum(PurePath(path).name == last for path in paths) == 1
        return f"{key}={last if unique else value}"
    literal = {None: "null", True: "true", False: "false"}
    return f"{key}={literal[value] if isinstance(value, bool | None) else value}"
