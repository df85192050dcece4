"""Prints how large each channel gets in the detector's layers that run on bytes: models/detector-ranges.tsv."""

import argparse
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from PIL import Image

STEM_LAYERS = 4
SIDE = 480
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]  # of the blue, green and red inputs


def as_input(path: Path) -> np.ndarray:
    bgr = np.asarray(Image.open(path).convert("RGB").resize((SIDE, SIDE)))[..., ::-1] / 255
    return ((bgr - MEAN) / DEVIATION).transpose(2, 0, 1)[None].astype(np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detector", type=Path, help="PP-OCRv6_det_small.onnx")
    parser.add_argument("pictures", type=Path, nargs="+", help="a few dozen varied photos of text")
    args = parser.parse_args()
    model = onnx.load(args.detector)
    rectified, joined = ([n.output[0] for n in model.graph.node if n.op_type == kind] for kind in ("Relu", "Concat"))
    names = rectified[:STEM_LAYERS] + joined[-1:] + rectified[-2:]
    del model.graph.output[:]
    model.graph.output.extend(onnx.helper.make_empty_tensor_value_info(name) for name in names)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    runs = (session.run(names, {"x": as_input(path)}) for path in args.pictures)
    largest = [[np.abs(output).max((0, 2, 3)) for output in outputs] for outputs in runs]
    for name, seen in zip(names, zip(*largest, strict=True), strict=True):
        print(name, " ".join(f"{max(value, 0.1):.3g}" for value in np.max(seen, 0)), sep="\t")


if __name__ == "__main__":
    main()
