#!/usr/bin/env python3
"""Run pentacl and PyTorch on the same cases, and write report.md and chart.svg.

The measurements are saved beside them, as pentacl.csv, clblast.csv and peers.csv. Give such files
back with --ours, --clblast and --peers to make the report without running anything.
"""

import argparse
import importlib.util
import json
import math
import subprocess
import sys
from pathlib import Path

import chart
import markdown_report
from comparison import compare
from tables import CONV, Case, Table, TableError, default_cases, read_cases, read_table

HERE = Path(__file__).parent
BUILD = HERE.parent.parent / "build"
BENCH_COLUMNS = ["variant", "time_us", "copy_us"]
# TFLOP/s of mma.sync and of f32 FMA, measured from OpenCL.
KNOWN_PEAKS = {"H200": {"f16": 634.0, "bf16": 634.0, "tf32": 317.0, "f32": 65.0}}


def parse_peaks(text: str) -> dict[str, float]:
    peaks = {name: float(value) for name, value in (item.split("=") for item in text.split(","))}
    if not set(peaks) <= {"f32", "tf32", "f16", "bf16"}:
        raise argparse.ArgumentTypeError("the types are f32, tf32, f16 and bf16")
    if not all(0 < peak < math.inf for peak in peaks.values()):
        raise argparse.ArgumentTypeError("a peak must be above 0")
    return peaks


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("pattern", nargs="?", default="", help="regular expression on case ids")
    add("--cases", type=Path, help="a case list (default: the project's for the device)")
    add("-d", "--device", help="pentacl's device; PyTorch takes the CPU or its first GPU to match")
    add("--out", type=Path, default=BUILD / "report", help="folder (default: build/report)")
    add("--program", type=Path, default=BUILD / "pentacl", help="default: build/pentacl")
    add("--ours", type=Path, help="saved output of `pentacl bench --csv`")
    add("--clblast", type=Path, help="the same with `--variant clblast`")
    add("--peers", type=Path, help="saved output of peers.py; it may add a column `original`")
    add("--no-compile", action="store_true", help="leave out torch.compile")
    add("--peak", type=parse_peaks, help="the device's TFLOP/s, as f16=634,tf32=317,f32=65")
    add("--title", help="default: the device and PyTorch's version")
    return parser.parse_args()


def pentacl(arguments: argparse.Namespace, *words: str) -> list[str]:
    device = ["--device", arguments.device] if arguments.device else []
    return [str(arguments.program.absolute()), words[0], *device, *words[1:]]


def chosen_device(arguments: argparse.Namespace) -> dict[str, str]:
    """The properties of the device that pentacl will use."""
    survey = json.loads(subprocess.check_output(pentacl(arguments, "info", "--json")))
    devices = [device for platform in survey["devices"] for device in platform["online"]]
    return dict(max(devices, key=lambda device: "PENTACL_DEFAULT_DEVICE" in device))


def write_whole(path: Path, text: str) -> None:
    partial = path.with_name(path.name + ".partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def measure(command: list[str], path: Path) -> Path:
    """Rows reach the file as they are measured, so a failure or an interrupt keeps them."""
    print(f"measuring {path}", file=sys.stderr)
    with path.open("wb") as rows:
        status = subprocess.run(command, check=False, stdout=rows).returncode
    if status != 0 and path.stat().st_size == 0:
        raise subprocess.CalledProcessError(status, command)
    return path


def measure_missing(arguments: argparse.Namespace) -> None:
    """Take the measurements that were not given, and set their paths in the arguments."""
    if not arguments.peers and importlib.util.find_spec("torch") is None:
        raise TableError("the peers need PyTorch: `pip install torch`, or give --peers")
    device = chosen_device(arguments)
    on_cpu = "CL_DEVICE_TYPE_CPU" in device["CL_DEVICE_TYPE"]
    arguments.cases = arguments.cases or default_cases(on_cpu)
    cases = read_cases(arguments.cases, arguments.pattern)
    selection = ["--cases", str(arguments.cases), "--", arguments.pattern]
    if not arguments.ours:
        bench = pentacl(arguments, "bench", "--csv", "--verify")
        arguments.ours = measure([*bench, *selection], arguments.out / "pentacl.csv")
        if not arguments.clblast and device["PENTACL_CLBLAST"].startswith("on"):
            arguments.clblast = measure_clblast(bench, cases, arguments)
    if not arguments.peers:
        peers = [sys.executable, str(HERE / "peers.py"), "--device", "cpu" if on_cpu else "cuda"]
        peers += ["--no-compile"] if arguments.no_compile else []
        arguments.peers = measure([*peers, *selection], arguments.out / "peers.csv")


def measure_clblast(
    bench: list[str], cases: list[Case], arguments: argparse.Namespace
) -> Path | None:
    names = [case.id for case in cases if case.op == CONV and case.dtype == "f32"]
    if not names:
        return None
    literals = ["".join(f"\\{c}" if c in r".[\()*+?{|^$" else c for c in name) for name in names]
    selection = ["--cases", str(arguments.cases), f"^({'|'.join(literals)})$"]
    return measure([*bench, "--variant", "clblast", *selection], arguments.out / "clblast.csv")


def peaks_of(peers: Table) -> dict[str, float]:
    return next((peaks for name, peaks in KNOWN_PEAKS.items() if name in peers.title), {})


def write_report(arguments: argparse.Namespace) -> None:
    peers = read_table(arguments.peers, ["eager"])
    results = compare(
        read_cases(arguments.cases or default_cases("CPU" in peers.title), arguments.pattern),
        read_table(arguments.ours, BENCH_COLUMNS),
        peers,
        read_table(arguments.clblast, BENCH_COLUMNS) if arguments.clblast else None,
        arguments.peak or peaks_of(peers),
    )
    title = arguments.title or peers.title or "pentacl and its peers"
    tables = markdown_report.render(title, results)
    write_whole(arguments.out / "report.md", tables)
    write_whole(arguments.out / "chart.svg", chart.render(title, results))
    print(tables, end="")
    print(f"wrote report.md and chart.svg in {arguments.out}", file=sys.stderr)


def main() -> None:
    arguments = parse_arguments()
    try:
        arguments.out.mkdir(parents=True, exist_ok=True)
        if not (arguments.ours and arguments.peers):
            measure_missing(arguments)
        write_report(arguments)
    except (TableError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"report.py: {error}")


if __name__ == "__main__":
    main()
