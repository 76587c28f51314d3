# Stand-in for HPC-X's script. As there, it needs bash, and paths change only once hpcx_load is called.
HPCX_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

hpcx_load() {
    export HPCX_DIR HPCX_HOME=$HPCX_DIR HPCX_MPI_DIR=$HPCX_DIR/ompi
    export OMPI_HOME=$HPCX_MPI_DIR MPI_HOME=$HPCX_MPI_DIR OPAL_PREFIX=$HPCX_MPI_DIR
    export PATH=$HPCX_MPI_DIR/bin:$PATH
    export LD_LIBRARY_PATH=$HPCX_MPI_DIR/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
