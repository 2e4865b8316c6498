"""bench_layers() against the truth, for layers that launch kernels on the simulated GPU."""

import ctypes
import importlib.util
import sys
from typing import Any

if not importlib.util.find_spec("torch"):
    print("Python, layers by replay: skipped, because torch is not installed")
    sys.exit()

import torch
from joulemark.torch import bench_layers

cuda = ctypes.CDLL("libcuda.so.1")
cuda.sim_cuda_launch.argtypes = [ctypes.c_double] * 2


class Kernel(torch.nn.Module):
    def __init__(self, seconds: float, watts: float) -> None:
        super().__init__()
        self.seconds, self.watts = seconds, watts

    def forward(self, x: Any) -> Any:
        cuda.sim_cuda_launch(self.seconds, self.watts)
        return x


cuda.sim_cuda_use_device(0)
kernels = [Kernel(0.0002, 250), Kernel(0.001, 650), Kernel(0.005, 400)]
layers = bench_layers(torch.nn.Sequential(*kernels), torch.ones(1), meter="gpu")
for kernel, layer in zip(kernels, list(layers)[1:]):
    ratio = layer.joules / (kernel.seconds * kernel.watts)
    verdict = "met" if abs(float(ratio) - 1) < 0.02 else "MISSED"
    what = f"Python, a layer of {1000 * kernel.seconds:g} ms by replay"
    print(f"{what:44} {verdict:6} {'within 2 %':16} {100 * (ratio - 1):+.1f} %")
