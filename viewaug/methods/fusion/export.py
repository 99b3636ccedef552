"""The streams' ONNX files, joined into one that gives the fused scores."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from viewaug.files import atomic
from viewaug.methods.contract import Method
from viewaug.methods.fusion.weights import FLOOR
from viewaug.methods.onnx import require_export_extra


def export_streams(
    streams: dict[str, Method], weights: dict[str, float], offsets: list[float], path: Path
) -> float:
    """Each stream checks its own graph. Return the largest of their errors."""
    require_export_extra()
    import onnx

    with atomic(path) as draft, TemporaryDirectory(dir=draft.parent) as folder:
        files = {name: Path(folder) / f"{name}.onnx" for name in streams}
        error = max(stream.export(files[name]) for name, stream in streams.items())
        models = {name: onnx.load(file) for name, file in files.items()}
        onnx.save(_joined(models, weights, offsets), draft, "protobuf")
    return error


def _joined(models: dict[str, Any], weights: dict[str, float], offsets: list[float]) -> Any:
    """The inputs keep their names, and all else of a stream gains its name as a prefix."""
    from onnx import compose, helper, numpy_helper

    first = next(iter(models.values()))
    graph = helper.make_graph([], "fusion", [], first.graph.output)
    constants: dict[str, Any] = {"floor": FLOOR, "offsets": offsets}
    constants |= {f"{name}_weight": weights[name] for name in models}
    for name, value in constants.items():
        graph.initializer.append(numpy_helper.from_array(np.array(value, np.float32), name))
    for name, model in models.items():
        own = compose.add_prefix_graph(model.graph, f"{name}/", rename_inputs=False)
        for part in ("input", "initializer", "node"):
            getattr(graph, part).extend(getattr(own, part))
        graph.node.extend(
            [
                helper.make_node("Add", [f"{name}/scores", "floor"], [f"{name}_floored"]),
                helper.make_node("Log", [f"{name}_floored"], [f"{name}_log"]),
                helper.make_node("Mul", [f"{name}_log", f"{name}_weight"], [f"{name}_evidence"]),
            ]
        )
    terms = ["offsets", *(f"{name}_evidence" for name in models)]
    graph.node.append(helper.make_node("Sum", terms, ["logits"]))
    graph.node.append(helper.make_node("Softmax", ["logits"], ["scores"], axis=1))

    joined = helper.make_model(graph, ir_version=first.ir_version, opset_imports=first.opset_import)
    facts = {name: {p.key: p.value for p in model.metadata_props} for name, model in models.items()}
    streams = {name: json.loads(own["preprocessing"]) for name, own in facts.items()}
    preprocessing = json.dumps({"method": "fusion", "streams": streams, "weights": weights})
    helper.set_model_props(joined, next(iter(facts.values())) | {"preprocessing": preprocessing})
    return joined
