CUDA_HOME ?= /usr/local/cuda
NVCC ?= $(CUDA_HOME)/bin/nvcc
CUDARTLIB ?= cudart
BUILDDIR ?= ../build
CXXSTD ?= -std=$(STANDARD)

ifneq ($(findstring release 13,$(shell $(NVCC) --version)),)
ARCHS := $(ARCHS_13)
endif
NVCC_GENCODE ?= $(foreach a,$(ARCHS),-gencode=arch=compute_$a,code=sm_$a) \
    -gencode=arch=compute_$(lastword $(ARCHS)),code=compute_$(lastword $(ARCHS))

FLAGS := -ccbin $(CXX) $(NVCC_GENCODE) $(CXXSTD) -include nccl.h -L$(CUDA_HOME)/lib64 -l$(CUDARTLIB) -lnccl
FLAGS += -DVENDOR='"nvidia"' -DRELEASE='"$(RELEASE)"' -DEXTRA_FLAGS='"$(EXTRA_FLAGS)"'
ifneq ($(NCCL_HOME),)
FLAGS += -I$(NCCL_HOME)/include -L$(NCCL_HOME)/lib
endif
ifeq ($(MPI),1)
FLAGS += -DMPI_SUPPORT -I$(MPI_HOME)/include -L$(MPI_HOME)/lib -L$(MPI_HOME)/lib64 -lmpi
endif
ifeq ($(RELEASE),2.13.9)
override NAME_SUFFIX :=
endif

OPERATIONS := all_reduce all_gather broadcast reduce_scatter reduce alltoall scatter gather sendrecv hypercube

build: $(OPERATIONS:%=$(BUILDDIR)/%_perf$(NAME_SUFFIX))

$(BUILDDIR)/%_perf$(NAME_SUFFIX): common.cu
	@mkdir -p $(BUILDDIR)
	@echo "Linking $@"
	@$(NVCC) -o $@ $< -DOPERATION='"$*"' $(FLAGS)
