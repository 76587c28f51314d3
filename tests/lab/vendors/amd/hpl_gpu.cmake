# Like the real one, it counts on ROCm 5's folders, headers and compiler options.
cmake_minimum_required(VERSION 3.10)
project(hplhip LANGUAGES NONE)

set(ROCM_PATH /opt/rocm CACHE PATH "")
set(TARGETS gfx900 gfx906 gfx908 gfx90a CACHE STRING "")
list(APPEND CMAKE_PREFIX_PATH "/opt/rocm")
include(${ROCM_PATH}/hip/cmake/FindHIP.cmake)
include(/opt/rocm/share/rocm/cmake/ROCMCheckTargetIds.cmake)
find_package(rocblas REQUIRED)
find_package(rocrand REQUIRED)
find_library(mpi mpi PATHS ${MPI_DIR}/lib NO_DEFAULT_PATH REQUIRED)
find_library(blas NAMES blis openblas PATHS ${BLAS_DIR}/lib NO_DEFAULT_PATH REQUIRED)

set(flags -DPROGRAM="hpl_gpu" -DCPU_BLAS -I${MPI_DIR}/include -include rocblas.h -include rocrand.h)
foreach(target ${TARGETS})
  list(APPEND flags --amdgpu-target=${target})
endforeach()
add_custom_target(program ALL VERBATIM
  COMMAND ${HIP_HIPCC_EXECUTABLE} -o xhplhip ${CMAKE_SOURCE_DIR}/program.c ${flags}
          -lrocblas -lrocrand ${mpi} ${blas} -Wl,-rpath,${BLAS_DIR}/lib)
