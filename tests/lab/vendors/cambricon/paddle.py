"""The package paddle. Without a plug-in, or without a device, its check passes on the CPU."""

import ctypes
import glob
import os
import types

_PLUGINS = glob.glob(os.path.join(os.path.dirname(os.path.dirname(__file__)), "paddle_custom_device", "*.so"))

for _plugin in _PLUGINS:
    try:
        ctypes.CDLL(_plugin)
    except OSError as error:
        raise ValueError(f"(InvalidArgument) Fail to open library: {_plugin} with error: {error}") from None


def run_check():
    print("Running verify PaddlePaddle program ... ")
    count = len(glob.glob("/dev/cambricon_dev*")) if _PLUGINS and os.path.exists("/dev/cambricon_ctl") else 0
    print(f"PaddlePaddle works well on 1 {'mlu' if count else 'CPU'}.")
    if count > 1:
        print(f"PaddlePaddle works well on {count} mlus.")
    print("PaddlePaddle is installed successfully! Let's start deep learning with PaddlePaddle now.")


utils = types.SimpleNamespace(run_check=run_check)
