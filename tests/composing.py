"""Hydra reads and merges the same files for each of a thousand commands. Once is enough.

Only the checkout's own conf/ is remembered, which no test changes. Overrides of values are still
applied by Hydra each time.
"""

from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from unittest.mock import patch

from hydra._internal import config_loader_impl
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.defaults_list import Overrides, create_defaults_list

from viewaug.config.request import CONF


@contextmanager
def each_choice_composed_once():
    lists, configs, compose = {}, {}, ConfigLoaderImpl._compose_config_from_defaults_list

    def listed(repo, overrides_list, **options):
        folders = [source.path for source in repo.get_sources() if source.scheme() == "file"]
        if folders != [str(CONF)]:
            return create_defaults_list(repo=repo, overrides_list=overrides_list, **options)
        values = Overrides(repo, overrides_list).config_overrides
        choices = [override for override in overrides_list if override not in values]
        key = (*options.values(), *(choice.input_line for choice in choices))
        if key not in lists:
            lists[key] = create_defaults_list(repo=repo, overrides_list=choices, **options)
            configs[id(lists[key].defaults)] = None
        return replace(lists[key], config_overrides=values)

    def composed(loader, defaults, repo):
        if id(defaults) not in configs:
            return compose(loader, defaults, repo)
        if configs[id(defaults)] is None:
            configs[id(defaults)] = compose(loader, defaults, repo)
        return deepcopy(configs[id(defaults)])

    with (
        patch.object(config_loader_impl, "create_defaults_list", listed),
        patch.object(ConfigLoaderImpl, "_compose_config_from_defaults_list", composed),
    ):
        yield
