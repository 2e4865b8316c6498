"""For PyTorch: a model's modules as regions, and each layer's energy by replay."""

from ._layers import Layer, Layers
from ._marks import Marks, mark
from ._replay import bench_layers

__all__ = ["Layer", "Layers", "Marks", "bench_layers", "mark"]
