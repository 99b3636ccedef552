"""The sparse-dense classifier beside the same algorithm written with scikit-learn."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import linalg
from sklearn.linear_model import orthogonal_mp_gram
from sklearn.preprocessing import normalize

from benchmarks.harness import Row, race, sized
from viewaug.methods.rgbd.classifier import SparseDenseClassifier

CLASSES = 30


def with_scikit_learn(train: np.ndarray, labels: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Algorithm 1's class scores. Both codes share one Gram matrix and one set of products."""
    atoms = normalize(train)
    gram, products = atoms @ atoms.T, atoms @ normalize(queries).T
    dense = linalg.solve(
        gram + 0.01 * np.eye(len(gram), dtype=gram.dtype), products, assume_a="pos"
    )
    sparse = orthogonal_mp_gram(gram, products, n_nonzero_coefs=50)
    return (0.35 * sparse + 0.65 * dense).T @ np.eye(labels.max() + 1)[labels]


def samples(count: int, dimensions: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Features in [0,1] whose classes overlap, so that agreement is no foregone conclusion."""
    world, draw = np.random.default_rng(0), np.random.default_rng([1, seed])
    labels = np.arange(count) % CLASSES
    causes = 0.3 * world.normal(size=(CLASSES, 128))[labels] + draw.normal(size=(count, 128))
    features = causes.astype(np.float32) @ world.standard_normal((128, dimensions), np.float32)
    features /= 64
    features += 0.25 + draw.random(features.shape, np.float32) / 2
    return features.clip(0, 1, out=features), labels


def compare(count: int, dimensions: int) -> Row:
    train, labels = samples(count, dimensions, seed=0)
    queries, _ = samples(count, dimensions, seed=1)
    found = {}

    def ours() -> None:
        found["ours"] = SparseDenseClassifier().fit(train, labels).predict(queries)

    def peer() -> None:
        found["peer"] = with_scikit_learn(train, labels, queries).argmax(axis=1)

    seconds = race({"ours": ours, "peer": peer}, rounds=3 if count <= 1000 else 1)
    return Row(
        f"Classifier: fit and predict {count:,} samples of {dimensions:,} dimensions",
        seconds["ours"],
        "Algorithm 1 in scikit-learn",
        seconds["peer"],
        note=f"{np.mean(found['ours'] == found['peer']):.1%} of labels agree",
    )


def rows(data: Path | None) -> Iterator[Row]:
    yield compare(1000, 6000)
    for size in sized([(3000, 6000), (500, 120_688)], []):
        yield compare(*size)
