#!/usr/bin/env python3
"""Turns a photograph into a picture with an ONNX style-transfer model, run through pentacl.

The model takes and gives N,3,H,W in RGB. If it fixes its size, the photograph is scaled to fit.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

import pentacl_provider


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("photograph", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="such as picture.png")
    parser.add_argument("-d", "--device", help="P:D, cpu, gpu or part of a name")
    parser.add_argument("--precision", choices=["f32", "tf32", "f16"], default="f32")
    parser.add_argument(
        "--range", type=int, choices=[1, 255], default=255, help="the model's value for white"
    )
    arguments = parser.parse_args()
    if Image.registered_extensions().get(arguments.output.suffix.lower()) not in Image.SAVE:
        parser.error(f"{arguments.output} must end in a picture format, such as .png or .jpg")
    if not arguments.output.parent.is_dir():
        parser.error(f"the folder {arguments.output.parent} does not exist")
    return arguments


def load_photograph(path: Path) -> Any:
    """Upright and in 8-bit RGB, whatever the camera or the editor saved."""
    with Image.open(path) as file:
        photograph = ImageOps.exif_transpose(file)
    if photograph.mode.startswith("I"):  # 16-bit grey, which convert() would clip
        photograph = Image.fromarray((np.asarray(photograph) >> 8).astype(np.uint8))
    return photograph.convert("RGB")


def stylize(session: Any, photograph: Any, white: int) -> Any:
    inputs = session.get_inputs()
    shape = inputs[0].shape if len(inputs) == 1 else []
    if len(shape) != 4 or (isinstance(shape[1], int) and shape[1] != 3):
        raise ValueError(f"the model takes {[x.shape for x in inputs]}; it must take one N,3,H,W")
    sides = zip((shape[3], shape[2]), photograph.size, strict=True)
    size = tuple(fixed if isinstance(fixed, int) else own for fixed, own in sides)
    pixels = np.asarray(photograph.resize(size), np.float32).transpose(2, 0, 1)[None]
    dtype = np.float16 if inputs[0].type == "tensor(float16)" else np.float32
    feed = np.ascontiguousarray(pixels * (white / 255), dtype)

    result = session.run(None, {inputs[0].name: feed})[0].astype(np.float32)
    if result.ndim != 4 or result.shape[1] != 3:
        raise ValueError(f"the model gives {list(result.shape)}; it must give N,3,H,W")
    if not np.isfinite(result).all():
        raise ValueError("the model's result is not finite; f16 may be too narrow for it")
    levels = np.clip(np.rint(result[0] * (255 / white)), 0, 255).astype(np.uint8)
    picture = Image.fromarray(np.ascontiguousarray(levels.transpose(1, 2, 0)))
    # Strides round a size up, and the excess lies at the right and the bottom.
    if all(0 <= got - given < 32 for got, given in zip(picture.size, size, strict=True)):
        picture = picture.crop((0, 0, *size))
    return picture if size == photograph.size else picture.resize(photograph.size)


def save_whole(picture: Any, path: Path) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        picture.save(draft)
        draft.replace(path)


def main() -> None:
    arguments = parse_arguments()
    options = {"precision": arguments.precision}
    if arguments.device:
        options["device"] = arguments.device
    try:
        photograph = load_photograph(arguments.photograph)
        session = pentacl_provider.open_session(str(arguments.model), **options)
        save_whole(stylize(session, photograph, arguments.range), arguments.output)
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        sys.exit(f"stylize: {error}")
    partitions, rest = pentacl_provider.placement(session)
    print(
        f"{arguments.output}: pentacl ran {sum(map(len, partitions))} nodes, the CPU {len(rest)}",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main()
