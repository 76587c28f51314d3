options "rocm cuda" "$@"
flags='-DPROGRAM=\"osu_bw\" -DTARGETS=\"\"'
if [ "$enable_rocm" = yes ]; then
    [ -e "$with_rocm/include/hip/hip_runtime.h" ] || fail "cannot include hip/hip_runtime_api.h"
    flags+=" -I$with_rocm/include -L$with_rocm/lib -lamdhip64"
else
    flags+=" -DHOST_ONLY"
fi
folder='$(TO)/libexec/osu-micro-benchmarks/mpi/pt2pt'
makefile "${CC:-gcc} -o osu_bw program.c $flags $CPPFLAGS $LDFLAGS $LIBS" "mkdir -p $folder && cp osu_bw $folder"
