#!/usr/bin/env python3
"""Measures that time and memory at ten times a model's size grow no faster than the data."""

import argparse
import csv
import io
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

GROWTH = 10
# For the noise of a timing. Quadratic growth would show as a hundredfold.
TIME_SLACK = 1.5
MEMORY_SLACK = 1.05
# Peak bytes for each byte more that a case moves: tril holds more than it moves, and a convolution
# may have scratch.
PEAK_PER_BYTE = 2.0

# Operator, parameters, a shape whose {} grows, and its usual value. Both the number of planes and
# their size get their turn.
CASES = [
    ("cross_scan", "", "{}x96x56x56", 8),
    ("cross_scan", "", "1x32x{}x304", 200),
    ("cross_merge", "", "{}x96x56x56", 8),
    ("upsample_nearest2d", "out=512x512", "1x{}x256x256", 32),
    ("group_norm", "groups=32", "{}x320x64x64", 8),
    ("group_norm", "groups=32", "1x128x{}x256", 256),
    ("tril", "diagonal=0", "{}x1024x1024", 8),
    ("conv_instance_norm_relu", "cout=64;k=3;stride=1;pad=1", "{}x32x128x128", 2),
    ("conv_instance_norm_relu", "cout=64;k=3;stride=1;pad=1", "1x32x{}x256", 128),
]


@dataclass(frozen=True)
class Measurement:
    time_us: float
    copy_us: float
    moved_bytes: float
    scratch_bytes: int
    peak_kib: int  # of the process, which on a CPU holds the device's memory too


def measure(command: list[str], op: str, params: str, shape: str) -> Measurement:
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as cases:
        cases.write(f"id,op,dtype,layout,shape,params\ncase,{op},f32,nchw,{shape},{params}\n")
        cases.flush()
        with subprocess.Popen([*command, "--cases", cases.name], stdout=subprocess.PIPE) as bench:
            assert bench.stdout is not None
            table = bench.stdout.read().decode()
            _, status, usage = os.wait4(bench.pid, 0)
    if status != 0:
        sys.exit(f"pentacl bench failed on {op} {shape}")
    row = next(csv.DictReader(io.StringIO(table)))
    time_us, copy_us = float(row["time_us"]), float(row["copy_us"])
    moved_bytes = 1e3 * float(row["gb_per_s"]) * time_us
    return Measurement(time_us, copy_us, moved_bytes, int(row["scratch_bytes"]), usage.ru_maxrss)


def scales(label: str, small: Measurement, large: Measurement) -> bool:
    time = large.time_us / small.time_us
    copy = large.copy_us / small.copy_us
    # A difference, since the benchmark's own copy sets a high floor under both peaks.
    memory = 1024 * (large.peak_kib - small.peak_kib) / (large.moved_bytes - small.moved_bytes)
    # A plan may take 64 KiB of scratch whatever its size.
    scratch = large.scratch_bytes / max(small.scratch_bytes, 64 << 10)
    # A plain copy slows down too, when the data outgrows a cache.
    passed = (
        time <= TIME_SLACK * max(GROWTH, copy)
        and scratch <= MEMORY_SLACK * GROWTH
        and memory <= PEAK_PER_BYTE
    )
    print(
        f"{label:42}{time:7.1f}{copy:7.1f}{memory:7.1f}{scratch:8.1f}", "" if passed else "FAILED"
    )
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*", metavar="OP", help="default: all")
    parser.add_argument("--pentacl", default=Path(__file__).parents[2] / "build" / "pentacl")
    options = parser.parse_args()
    command = [str(options.pentacl), "bench", "--csv", "--verify"]
    print(f"{f'growth at {GROWTH} times the size':42}   time   copy peak/B scratch")
    passed = []
    for op, params, shape, size in CASES:
        if op in options.ops or not options.ops:
            small, large = (
                measure(command, op, params, shape.format(size * n)) for n in (1, GROWTH)
            )
            passed.append(scales(f"{op} {shape.format(size)}", small, large))
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
