cmake_minimum_required(VERSION 3.10)
project(rochpl LANGUAGES NONE)

list(APPEND CMAKE_PREFIX_PATH ${ROCBLAS_PATH} ${ROCM_PATH})
list(APPEND CMAKE_MODULE_PATH ${ROCM_PATH}/lib/cmake/hip)
foreach(package Git HIP rocblas)
  find_package(${package} REQUIRED)
endforeach()
find_library(mpi mpi PATHS ${HPL_MPI_DIR}/lib NO_DEFAULT_PATH REQUIRED)
set(flags -DPROGRAM="rochpl" -I${HPL_MPI_DIR}/include -include omp.h -include rocblas/rocblas.h -lrocblas ${mpi})
if(@NEEDS_BLAS@)
  find_library(blas NAMES blis openblas PATHS ${HPL_BLAS_DIR} NO_DEFAULT_PATH REQUIRED)
  list(APPEND flags -include roctx.h -DCPU_BLAS ${blas} -Wl,-rpath,${HPL_BLAS_DIR})
endif()

set(TARGETS gfx900 gfx906 gfx908 gfx90a gfx942)
foreach(target ${TARGETS})
  list(APPEND flags --offload-arch=${target})
endforeach()

file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_custom_target(program ALL VERBATIM
  COMMAND ${HIP_HIPCC_EXECUTABLE} -o bin/rochpl-0 ${CMAKE_SOURCE_DIR}/program.c ${flags}
  COMMAND ln -s rochpl-0 bin/rochpl)
