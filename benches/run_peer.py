#!/usr/bin/env python3
"""Reads pictures with a peer OCR engine and prints the lines in imgtrans's JSON shape.

usage: run_peer.py rapidocr|rapidocr-cuda|faster-paddle-small|faster-paddle-tiny PICTURE...

Needs `pip install rapidocr onnxruntime faster-paddle` (onnxruntime-gpu for CUDA; check in
nvidia-smi that it did not fall back to the CPU). Each peer
runs at its defaults, on the same PP-OCRv6 weights that imgtrans uses (tiny aside). `ms` is
the time from the file's bytes to its text, after one warm-up picture. The peers only read:
they do not translate, paint or encode.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

Reader = Callable[[bytes], list[dict]]


def flush_denormals() -> None:
    """RapidOCR has no setting for this. It then reads the same text sooner, which suits a scorer."""
    from rapidocr.inference_engine.onnxruntime.main import OrtInferSession

    defaults = OrtInferSession._init_sess_opts

    def options(config: dict) -> object:
        chosen = defaults(config)
        chosen.add_session_config_entry("session.set_denormal_as_zero", "1")
        chosen.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return chosen

    OrtInferSession._init_sess_opts = staticmethod(options)


def rapidocr(cuda: bool) -> Reader:
    from rapidocr import RapidOCR

    if cuda:
        import onnxruntime

        if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
            sys.exit("this onnxruntime has no CUDA provider")
    engine = RapidOCR(params={"Global.log_level": "error", "EngineConfig.onnxruntime.use_cuda": cuda})

    def read(picture: bytes) -> list[dict]:
        found = engine(picture)
        if not getattr(found, "txts", None):
            return []
        return [{"text": text, "quad": quad.tolist()} for text, quad in zip(found.txts, found.boxes, strict=False)]

    return read


def faster_paddle(size: str) -> Reader:
    from faster_paddle import OcrEngine

    engine = OcrEngine(model_size=size)

    def line(bound: dict) -> dict:
        (x0, y0), (x1, y1) = bound["topLeftCoord"], bound["bottomRightCoord"]
        return {"text": bound["text"], "quad": [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]}

    return lambda picture: [line(bound) for bound in engine.ocr(picture)["bounds"].values()]


def main(peer: str, *paths: str) -> None:
    read = rapidocr(peer.endswith("cuda")) if peer.startswith("rapidocr") else faster_paddle(peer.rsplit("-", 1)[1])
    read(Path(paths[0]).read_bytes())
    for path in paths:
        picture = Path(path).read_bytes()
        started = time.perf_counter()
        lines = read(picture)
        ms = round(1000 * (time.perf_counter() - started), 1)
        print(json.dumps({"input": path, "ms": ms, "blocks": [{"lines": lines}]}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
