#!/bin/bash
case :$LD_LIBRARY_PATH: in
*/lib/nvshmem:*) ;;
*) echo "xhpl: error while loading shared libraries: libnvshmem_host.so.3" >&2; exit 127 ;;
esac
[ "${OMPI_COMM_WORLD_RANK:-0}" = 0 ] || exit 0
exec /opt/lab/node/tool linpack.nvidia_xhpl current "${OMPI_COMM_WORLD_SIZE:-1}" "${OMPI_COMM_WORLD_LOCAL_SIZE:-1}" "$1"
