options "rocm verbs rdmacm cuda knem java go mt logging debug" "$@"
[ "$with_verbs" != yes ] || [ -e /usr/include/infiniband/verbs.h ] || fail "libibverbs not found"
libraries=lib/libucp.so
if [ -e "${with_rocm:-/opt/rocm}/include/hsa/hsa.h" ]; then
    libraries+=" lib/ucx/libuct_rocm.so"
else
    echo "configure: WARNING: ROCm not found" >&2
fi
makefile true "mkdir -p \$(TO)/lib/ucx && cd \$(TO) && touch $libraries"
