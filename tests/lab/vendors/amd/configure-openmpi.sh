# The options of release 5, which has --with-prrte.
options "ucx rocm prrte pmix hwloc libevent mca-no-build mpi-fortran oshmem sphinx" "$@"
[ -z "$with_ucx" ] || [ -e "$with_ucx/lib/libucp.so" ] || fail "UCX support requested but not found.  Aborting"
[ -z "$with_rocm" ] || [ -e "$with_rocm/include/hip/hip_runtime.h" ] || fail "ROCm support requested but not found"
echo "$with_ucx" >built/ucx-home
makefile true 'mkdir -p $(TO)/lib && cp -a built/. $(TO) && ln -s /usr/lib/x86_64-linux-gnu/libmpi.so.40 $(TO)/lib/libmpi.so'
