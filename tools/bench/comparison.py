"""pentacl's time for each case beside its peers' times and the device's limit."""

import math
from dataclasses import dataclass

from tables import CONV, Case, Table, TableError

PEER_NAMES = {"eager": "PyTorch eager", "compiled": "torch.compile", "original": "original kernel"}
FAMILIES = {
    "upsample_nearest2d": "upsample",
    "group_norm": "group norm",
    "tril": "tril",
}


@dataclass(frozen=True)
class Result:
    """Times are in microseconds."""

    case: Case
    variant: str
    time: float
    copy_time: float
    teraflops: float | None
    peak_teraflops: float | None
    launches: str
    peers: dict[str, float]
    """By the keys of PEER_NAMES; only those that ran."""
    eager_wall: float | None
    clblast: float | None

    @property
    def family(self) -> str:
        if self.case.op == CONV:
            return "conv, f32" if self.case.math == "f32" else "conv, f16 / bf16 / TF32"
        return FAMILIES.get(self.case.op, "scan and merge")

    @property
    def limit(self) -> float | None:
        """The least time that memory and arithmetic allow; None if the peak is not known."""
        if self.case.op != CONV:
            return self.copy_time
        if self.teraflops is None or self.peak_teraflops is None:
            return None
        return max(self.copy_time, self.time * self.teraflops / self.peak_teraflops)

    @property
    def share(self) -> float | None:
        """Of the copy limit; for a convolution, of the arithmetic peak."""
        if self.case.op != CONV:
            return self.copy_time / self.time
        return ratio(self.teraflops, self.peak_teraflops)

    @property
    def speedup(self) -> float | None:
        """Over the fastest peer."""
        return ratio(min(self.peers.values(), default=None), self.time)


def ratio(top: float | None, bottom: float | None) -> float | None:
    return None if top is None or bottom is None else top / bottom


def positive(table: Table | None, case: Case, column: str) -> float | None:
    """A cell's number; None if it is absent, zero or marked as failed."""
    text = table.rows.get(case.id, {}).get(column, "") if table else ""
    if text in ("", "failed"):
        return None
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise TableError(f"{case.id}: {column} is '{text}', which is not a measurement")
    return value or None


def compare(
    cases: list[Case], ours: Table, peers: Table, clblast: Table | None, peaks: dict[str, float]
) -> list[Result]:
    results = []
    for case in cases:
        time = positive(ours, case, "time_us")
        if time is None:
            raise TableError(f"pentacl has no time for '{case.id}'; leave it out by a pattern")
        peer_times = {peer: positive(peers, case, peer) for peer in PEER_NAMES}
        results.append(
            Result(
                case=case,
                variant=ours.rows[case.id]["variant"].partition(":")[0],
                time=time,
                copy_time=positive(ours, case, "copy_us") or 0.0,
                teraflops=positive(ours, case, "tflop_per_s"),
                peak_teraflops=peaks.get(case.math),
                launches=ours.rows[case.id].get("launches", ""),
                peers={peer: value for peer, value in peer_times.items() if value is not None},
                eager_wall=positive(peers, case, "eager_wall"),
                clblast=positive(clblast, case, "time_us"),
            )
        )
    return results


def bulk_families(results: list[Result]) -> dict[str, list[Result]]:
    families: dict[str, list[Result]] = {}
    for result in results:
        if not result.case.small:
            families.setdefault(result.family, []).append(result)
    return families
