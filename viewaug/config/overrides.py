"""From what users type, or pass from Python, to overrides in Hydra's grammar."""

import re
from collections.abc import Collection, Iterator, Mapping
from os import PathLike, fspath
from os.path import expanduser, lexists
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from viewaug.config.keys import key_of
from viewaug.errors import UserError

_NAMES = re.compile(r"_views$|_subjects$")
_TEXT = re.compile(r"(root|dir|weights|resume|mocap|name|group|project|pattern|output)$")
_NO_LOGGER = re.compile(r"~logger(=.*)?|logger=(none|null|false|no|off|disabled)", re.IGNORECASE)


def is_fixed(override: str) -> bool:
    """Whether it gives every job of a sweep the same value."""
    parsed = _parsed(as_typed(override, sweep=True).partition("=")[2])
    return not (parsed and parsed.is_sweep_override())


def as_typed(override: str, sweep: bool) -> str:
    """Quote the paths and names that Hydra would refuse, or would read as something else."""
    if _NO_LOGGER.fullmatch(override):
        return "logger=none"
    key, equals, value = override.partition("=")
    if value == "None" and _TEXT.search(key):  # As a Python script writes null.
        return f"{key}=null"
    names = bool(_NAMES.search(key))
    if not equals or not (names or _TEXT.search(key) or _parsed(value) is None):
        return override

    def one(text: str) -> str:
        if names and (inside := re.fullmatch(r"\[(.*)\]", text.strip())):
            return f"[{','.join(_name(name.strip()) for name in _split(inside[1]) if name)}]"
        return _text(text) if _is_path_with_dollars(text) else _name(text)

    if sweep and (whole := _parsed(value)) and whole.is_sweep_override() and value.endswith(")"):
        return override  # Such as range(3) or choice(a,b).
    return f"{key}={','.join(map(one, _split(value) if sweep else [value]))}"


def forced(override: str, groups: Collection[str], declared: Collection[str]) -> str:
    """Have Hydra take any key, so that the settings judge it and suggest the nearest."""
    key = key_of(override)
    if "=" not in override and not override.startswith("~"):
        raise UserError(f"{override!r} is no setting. Write KEY=VALUE, as in data.root=clips.csv.")
    if override.startswith(("~", "++")) or re.split("[@/]", key)[0] in groups:
        return override
    if key.startswith(("hydra.", "hydra/")) or (key in declared and override[0] != "+"):
        return override
    return f"++{override.removeprefix('+')}"


def from_values(values: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """`{"trainer": {"max_epochs": 5}}` -> `trainer.max_epochs=5`."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from from_values(value, f"{prefix}{key}.")
        elif (text := literal(value)) is None:
            raise UserError(f"{prefix}{key} must be text, a number or a list, not {value!r}.")
        else:
            yield f"{prefix}{key}={text}"


def literal(value: Any) -> str | None:
    """The value in Hydra's grammar, or None for an object that has no such form."""
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers and arrays.
    if isinstance(value, str | PathLike):
        return _text(fspath(value))
    if isinstance(value, bool | None):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, Mapping):
        items = [(text := literal(item)) and f"{key}:{text}" for key, item in value.items()]
        return "{" + ",".join(filter(None, items)) + "}" if all(items) else None
    if isinstance(value, list | tuple | range):
        items = list(map(literal, value))
        return f"[{','.join(filter(None, items))}]" if all(items) else None
    return None


def uninterpolated(text: str) -> str:
    """What OmegaConf reads as this very text. Before `${`, it also takes two backslashes as one."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def _text(text: str) -> str:
    return _name(uninterpolated(text), text_only=True)


def _is_path_with_dollars(text: str) -> bool:
    """Whether its last `${` is in the name of something that exists, and so is no interpolation."""
    named = re.match(r".*\$\{[^/]*", text)
    return named is not None and lexists(expanduser(named[0]))  # noqa: PTH111


def _name(text: str, text_only: bool = False) -> str:
    """`text` itself if Hydra reads it as it is written, and else in quotes."""
    if (parsed := _parsed(text)) and not parsed.is_sweep_override():
        value = parsed.value()
        written = isinstance(value, bool | None) or str(value) == text or text[:1] in "'\""
        if text and (value == text if text_only else written and not isinstance(value, list)):
            return text
    return QuotedString(text, Quote.single).with_quotes()


def _parsed(value: str) -> Any:
    try:
        return OverridesParser.create().parse_overrides([f"key={value}"])[0]
    except HydraException:
        return None


def _split(text: str) -> list[str]:
    """At the commas outside brackets and quotes."""
    return re.findall(r"""(?:\[[^\]]*\]|\([^)]*\)|"[^"]*"|(?<!\w)'[^']*'|[^,])+""", text)
