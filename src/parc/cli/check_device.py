"""`parc check-device`: does this machine compute what the CPU does in fp32, and how quickly?"""

import logging
import tempfile
from pathlib import Path

import torch

from parc.device_check.agreement import Outcome, precisions_of, run_checks
from parc.device_check.random_models import RandomModels
from parc.device_check.speed import Speeds, scoring_speeds, training_speeds
from parc.errors import ParcError
from parc.models.driver import has_gpu_driver
from parc.models.hardware import Hardware, detect, memory_explained


def show_device_check(device: str, precision: str, timing: bool) -> None:
    hardware = detect(precision, device)
    if device == "auto" and hardware.kind == "cpu" and has_gpu_driver():
        hardware = detect(precision, "cuda")  # which says why the GPU cannot be used
    logging.getLogger("parc").setLevel(logging.ERROR)
    print(f"{hardware.name} ({hardware.device}) in {hardware.precision}, with torch {torch.__version__}")
    with tempfile.TemporaryDirectory(prefix="parc-") as folder:
        models = RandomModels(Path(folder))
        _show_agreement(hardware, models)
        if timing:
            with memory_explained("the timing", "Pass --no-timing"):
                _show_speeds(hardware, models["BERT"])


def _show_agreement(hardware: Hardware, models: RandomModels) -> None:
    precisions = precisions_of(hardware)
    print("\nThe difference from the CPU's fp32, as a share of that between inputs. The weights are random.")
    _show_row("", precisions)
    passed = []
    for check, outcomes in run_checks(hardware, models):
        _show_row(check.title, [_cell(outcome) for outcome in outcomes])
        for failure in dict.fromkeys(outcome.failure for outcome in outcomes if outcome.failure):
            print(f"      {failure}")
        passed.append(all(outcome.passed for outcome in outcomes))
    if not all(passed):
        raise ParcError(
            f"{passed.count(False)} of {len(passed)} checks failed, so do not trust this device in that precision. "
            "Choose another precision or device, or install a torch that suits the driver."
        )
    print(f"All {len(passed)} checks passed." + (" No GPU was checked." if hardware.kind == "cpu" else ""))


def _cell(outcome: Outcome) -> str:
    if outcome.failure:
        return "STOPPED"
    if outcome.passed:
        return f"{outcome.error:.2%}"
    return f"{outcome.error:.1%} > {outcome.tolerance:.1%}"


def _show_speeds(hardware: Hardware, model: str) -> None:
    print(f"\nTokens a second, for a model of mBERT's size in {hardware.precision}.")
    _show_row("", ["PARC", "transformers", "ratio", "products alone"])
    _show_row("scoring", _speed_cells(scoring_speeds(model, hardware)))
    _show_row("fine-tuning", _speed_cells(training_speeds(model, hardware)))


def _speed_cells(speeds: Speeds) -> list[str]:
    ratio = speeds.parc / speeds.transformers
    limit = f"{speeds.limit:,.0f}" if speeds.limit else ""
    return [f"{speeds.parc:,.0f}", f"{speeds.transformers:,.0f}", f"{ratio:.2f}", limit]


def _show_row(title: str, cells: list[str]) -> None:
    print(f"  {title:44}" + "".join(f"{cell:>15}" for cell in cells).rstrip(), flush=True)
