---
argument_specs:
  main:
    short_description: Install the CUDA toolkit, NCCL and nccl-tests
    description: A toolkit that fits the driver is kept, and an existing C(/usr/local/cuda) is never changed.
    options:
      cuda_nccl_cuda_version:
        description: Such as C("12.9"), in quotes. Unset, it is the installed one, else the newest that fits driver and GPUs.
        type: str
      cuda_nccl_runfile:
        description: The address, path or file name of a CUDA runfile, to install the toolkit from instead of the repository.
        type: str
      cuda_nccl_runfile_sha256:
        description: The runfile's SHA-256.
        type: str
      cuda_nccl_nccl_version:
        description: Such as C(2.27.5). Unset, it is the installed one, else the newest that is built for that CUDA.
        type: str
      cuda_nccl_nccl_home:
        description: A folder on the nodes with C(include/nccl.h) and C(lib), to use instead of NCCL's packages.
        type: str
      cuda_nccl_tests_version:
        description: The release of nccl-tests.
        type: str
        default: 2.19.6
      cuda_nccl_tests_source:
        description: The address, path or file name of a source archive of nccl-tests, instead of that release's.
        type: str
      cuda_nccl_tests_sha256:
        description: That archive's SHA-256.
        type: str
