"""The classes' names, as directions among X-CLIP's video embeddings."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import normalize

from viewaug.data.cache.stamp import model_stamp
from viewaug.data.cache.store import Cache
from viewaug.models.towers.loading import OPTION, family_of, load_model
from viewaug.models.towers.xclip import XClip
from viewaug.perception.hub import from_pretrained, pinned

PROMPTS = ("a video of a person {}", "a person doing {}")


def words_of(label: str) -> str:
    """`A017` has none, and `03_sitDown` has "sit down"."""
    parts = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z\d])", " ", label))
    return " ".join(part for part in parts if part.isalpha() and len(part) > 1).lower()


def name_embeddings(model: str, classes: Sequence[str], cache: Cache) -> np.ndarray | None:
    """Unit rows (classes, D), with zeros for a name without words. None if they can say nothing."""
    phrases = [words_of(label) for label in classes]
    if family_of(model) is not XClip or len(set(phrases)) < 2:
        return None

    @functools.cache
    def reader() -> tuple[Any, Any]:
        from transformers import AutoTokenizer

        return from_pretrained(AutoTokenizer, model, OPTION), load_model(model)

    def embed(phrase: str) -> bytes:
        tokenizer, xclip = reader()
        longest = xclip.config.text_config.max_position_embeddings
        texts = [prompt.format(phrase) for prompt in PROMPTS]
        options = {"padding": True, "truncation": True, "max_length": longest}
        tokens = tokenizer(texts, return_tensors="pt", **options)
        with torch.no_grad():
            each = xclip.get_text_features(tokens["input_ids"], tokens["attention_mask"])
        return normalize(normalize(each.pooler_output).mean(0), dim=0).numpy().tobytes()

    stamp = model_stamp(pinned(model, OPTION))
    rows = [
        cache.once("class_names", (stamp, PROMPTS, phrase), functools.partial(embed, phrase))
        for phrase in phrases
    ]
    embeddings = np.stack([np.frombuffer(row, np.float32) for row in rows])
    return embeddings * np.array(list(map(bool, phrases)))[:, None]
