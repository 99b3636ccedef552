"""The steps of a fit: features, the head in closed form, and then any gradient descent."""

from typing import TYPE_CHECKING

from torch import Tensor

from viewaug.data.cache.store import Cache
from viewaug.data.split import Split
from viewaug.methods.hf.features import Features, gathered
from viewaug.methods.hf.names import name_embeddings
from viewaug.methods.hf.settings import HfSettings
from viewaug.methods.hf.tuning import Tuning
from viewaug.methods.linear.head import Head
from viewaug.methods.linear.ridge import Choice, fit_head, labels_and_folds

if TYPE_CHECKING:
    from viewaug.training.context import FitContext

MIXES = (
    {"look": 0.7, "course": 0.25, "place": 0.05},
    {"look": 0.35, "course": 0.4, "place": 0.25},
    {"look": 0.1, "course": 0.6, "place": 0.3},
)
"""Each group's share of the head: for actions that their setting tells, and for bare gestures."""


def prepare(features: Features, settings: HfSettings, split: Split, cache: Cache) -> None:
    """Trained layers score from the pixels, so their test clips need only boxes."""
    if not settings.model.train_layers:
        cache.get(features, split.train + split.test)
    else:
        cache.get(features, split.train)
        for need in features.needs:
            cache.get(need, split.test)
    if settings.tunes:
        Tuning(features, settings).datasets(split, cache)


def fit(
    features: Features, settings: HfSettings, split: Split, context: "FitContext"
) -> tuple[Head, dict[str, Tensor], Choice]:
    """The head, the weights of any trained layers, and what held-out clips chose."""
    cache, names = context.cache, None
    if settings.model.class_names:
        names = name_embeddings(features.name, split.classes, cache)
    if settings.tunes:
        context.trainer()  # Its options are checked before the caches are filled.
    prepare(features, settings, split, cache)

    descriptor, owners = gathered(cache.get(features, split.train))
    labels, folds = labels_and_folds(split)
    head, choice = fit_head(descriptor, labels[owners], folds[owners], MIXES, names)
    trained = Tuning(features, settings).train(head, split, context) if settings.tunes else {}
    return head, trained, choice
