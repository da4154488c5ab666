"""Ultralytics as its own users run it. A script, because importing it patches torch."""

import sys
from pathlib import Path

import numpy as np
import torch
from ultralytics import YOLO
from ultralytics.nn.tasks import DetectionModel


def invent(file, classes):
    """Weights that stand in for pretrained ones: their boxes and scores vary from cell to cell."""
    torch.manual_seed(0)
    model = DetectionModel("yolov8n.yaml", nc=int(classes), verbose=False)
    for branch in model.model[-1].cv3:
        torch.nn.init.zeros_(branch[-1].bias)
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        model.train()(torch.nn.functional.interpolate(torch.rand(8, 3, 8, 8), 64))
    torch.save({"model": model.half(), "train_args": {}}, file)


def predict(weights, size, min_score, *pictures):
    model = YOLO(weights)
    for picture in pictures:
        (result,) = model.predict(picture, imgsz=int(size), conf=float(min_score), device="cpu")
        np.save(Path(picture).stem, result.boxes.data.numpy())


{"invent": invent, "predict": predict}[sys.argv[1]](*sys.argv[2:])
