"""PyTorch's FP64 LU factorisation, the yardstick of the per-GPU Linpack. It needs a GPU with 60 GB."""

import time

import torch

N = 57344

torch.linalg.lu_factor(torch.rand(4096, 4096, dtype=torch.float64, device="cuda"))
matrix = torch.rand(N, N, dtype=torch.float64, device="cuda").sub_(0.5)
for _ in range(3):
    torch.cuda.synchronize()
    began = time.perf_counter()
    torch.linalg.lu_factor(matrix)
    torch.cuda.synchronize()
    tflops = (2 / 3 * N**3 + 3 / 2 * N**2) / (time.perf_counter() - began) / 1e12
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, N={N}: {tflops:.2f} TFLOPS")
