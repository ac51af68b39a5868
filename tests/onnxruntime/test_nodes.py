"""The ONNX package's node tests for the provider's operators, and who ran each."""

import importlib
from typing import Any

import numpy as np
import onnx
import onnx.backend.test.case.node as node_cases
import pytest

import pentacl_provider

MODULES = ["conv", "groupnormalization", "instance_normalization", "resize", "trilu", "upsample"]
# Their scales and sizes are inputs. As constants, these are the ones that pentacl does exactly.
EXACT_RESIZES = {
    "test_resize_upsample_scales_nearest",
    "test_resize_upsample_scales_nearest_axes_2_3",
    "test_resize_upsample_scales_nearest_axes_3_2",
    "test_resize_downsample_scales_nearest",
    "test_resize_upsample_sizes_nearest",
    "test_resize_upsample_sizes_nearest_axes_2_3",
    "test_resize_upsample_sizes_nearest_axes_3_2",
    "test_upsample_nearest",
}


def collect() -> list[Any]:
    """Importing a module makes its cases. The package's own collector makes all, which is slow."""
    for module in MODULES:
        importlib.import_module(f"{node_cases.__name__}.{module}")
    return [case for case in node_cases._NodeTestCases if "_expanded" not in case.name]


CASES = collect()
RESIZES = [case for case in CASES if case.model.graph.node[0].op_type in ("Resize", "Upsample")]
OTHERS = [case for case in CASES if all(case is not resize for resize in RESIZES)]


def run(case: Any, constants: bool) -> tuple[Any, list[Any], dict[str, Any], bytes]:
    """Runs a case with all inputs after the first as constants, or with none."""
    source = onnx.ModelProto()
    source.CopyFrom(case.model)
    names = [value.name for value in source.graph.input]
    feed = dict(zip(names, map(np.asarray, case.data_sets[0][0]), strict=True))
    for name in names[1:] if constants else []:
        source.graph.initializer.append(onnx.numpy_helper.from_array(feed.pop(name), name))
        del source.graph.input[1]
    session = pentacl_provider.open_session(source.SerializeToString())
    return session, session.run(None, feed), feed, source.SerializeToString()


def test_the_cases_were_found() -> None:
    assert len(OTHERS) >= 28
    assert {case.name for case in RESIZES} >= EXACT_RESIZES


@pytest.mark.parametrize("constants", [False, True])
@pytest.mark.parametrize("case", OTHERS, ids=lambda case: case.name)
def test_pentacl_runs_the_case(case: Any, constants: bool) -> None:
    session, outputs, _, _ = run(case, constants)
    assert pentacl_provider.placement(session) == ([[case.model.graph.node[0].op_type]], [])
    np.testing.assert_allclose(
        outputs[0], case.data_sets[0][1][0], case.rtol, case.atol, strict=True
    )


@pytest.mark.parametrize("constants", [False, True])
@pytest.mark.parametrize("case", RESIZES, ids=lambda case: case.name)
def test_a_resize_is_taken_only_if_exact(case: Any, constants: bool) -> None:
    session, outputs, feed, source = run(case, constants)
    partitions, _ = pentacl_provider.placement(session)
    assert bool(partitions) == (constants and case.name in EXACT_RESIZES)
    on_cpu = pentacl_provider.open_cpu_session(source).run(None, feed)
    np.testing.assert_array_equal(outputs[0], case.data_sets[0][1][0] if partitions else on_cpu[0])
