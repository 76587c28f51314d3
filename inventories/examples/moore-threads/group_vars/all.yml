---
# The set of the vendor's guide to MUSA SDK rc3.1.0. docs/moore-threads.md maps its steps to these variables.
# Unzip the SDK into ./artifacts. With one SDK there and a supported kernel, none of these is needed.
musa_toolkit_version: rc3.1.0
musa_driver_version: "2.7.0"
musa_driver_kernel: 5.15.0-105-generic
