ROCM_PATH ?= /opt/rocm
ROCM_HOME ?= /opt/rocm
GPU_TARGETS ?= gfx906 gfx908 gfx90a

FLAGS += -include rccl/rccl.h -DVENDOR='"amd"' -DRELEASE='"$(RELEASE)"' -DEXTRA_FLAGS='""' -lrccl
ifeq ($(MPI),1)
FLAGS += -DMPI_SUPPORT -I$(MPI_HOME)/include -L$(MPI_HOME)/lib -lmpi
endif
OPERATIONS := all_reduce all_gather broadcast reduce_scatter reduce alltoall scatter gather sendrecv

all: $(OPERATIONS:%=build/%_perf)

build/%_perf: common.cu
	@mkdir -p build
	@$(HIPIFY) $<
	@$(HIPCC) -o $@ $< -DOPERATION='"$*"' $(FLAGS)
