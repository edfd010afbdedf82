# Finds libtorch in a conda environment or in the `torch` folder of a pip installation, and defines
#   LibTorch::LibTorch, LibTorch_INCLUDE_DIR, LibTorch_VERSION and LibTorch_HAS_CUDA.
# Set LibTorch_ROOT to choose one. Torch's own CMake package is not used: with a CUDA build it
# demands nvcc and a whole toolkit, where the workload needs only headers.

include(FindPackageHandleStandardArgs)

find_path(LibTorch_INCLUDE_DIR torch/csrc/distributed/c10d/reducer.hpp)
find_library(LibTorch_CPU_LIBRARY torch_cpu)
if(LibTorch_INCLUDE_DIR)
  file(GLOB headers "${LibTorch_INCLUDE_DIR}/torch/headeronly/version.h"
                    "${LibTorch_INCLUDE_DIR}/torch/csrc/api/include/torch/version.h")
  foreach(header IN LISTS headers)
    file(READ "${header}" text)
    if(text MATCHES "TORCH_VERSION_MAJOR ([0-9]+).*TORCH_VERSION_MINOR ([0-9]+)")
      set(LibTorch_VERSION "${CMAKE_MATCH_1}.${CMAKE_MATCH_2}")
    endif()
  endforeach()
endif()
find_package_handle_standard_args(LibTorch
  REQUIRED_VARS LibTorch_CPU_LIBRARY LibTorch_INCLUDE_DIR
  VERSION_VAR LibTorch_VERSION
  REASON_FAILURE_MESSAGE
    "Set LibTorch_ROOT to the folder of a torch package (for ./dev: STRESSRIG_TORCH=2.10.0 fetches one), \
or STRESSRIG_WORKLOAD=OFF to build the harness alone.")
if(NOT LibTorch_FOUND)
  return()
endif()

get_filename_component(lib "${LibTorch_CPU_LIBRARY}" DIRECTORY)
add_library(LibTorch::LibTorch INTERFACE IMPORTED)
target_include_directories(LibTorch::LibTorch INTERFACE
  "${LibTorch_INCLUDE_DIR}" "${LibTorch_INCLUDE_DIR}/torch/csrc/api/include")
target_compile_definitions(LibTorch::LibTorch INTERFACE USE_DISTRIBUTED USE_C10D_GLOO)
target_link_libraries(LibTorch::LibTorch INTERFACE "${LibTorch_CPU_LIBRARY}" "${lib}/libc10.so")
# libtorch's own dependencies are the loader's business; some, like the driver, may be absent here.
target_link_options(LibTorch::LibTorch INTERFACE -Wl,--allow-shlib-undefined)

set(LibTorch_HAS_CUDA OFF)
if(NOT EXISTS "${lib}/libtorch_cuda.so")
  return()
endif()

# The CUDA that torch was installed with: conda's targets/, or the wheels beside pip's torch.
file(GLOB cuda_homes "${lib}/../targets/*" "${lib}/../../nvidia/*")
list(APPEND cuda_homes "${lib}/..")
set(cuda_includes "")
foreach(header cuda_runtime_api.h cusparse.h cublas_v2.h cusolverDn.h nccl.h crt/host_config.h nv/target)
  string(MAKE_C_IDENTIFIER "LibTorch_DIR_OF_${header}" variable)
  # No wheel that torch needs has crt/, except Triton's. Before torch 2.16 none may have nv/: that
  # is in nvidia-cuda-cccl-cu12, which may be installed beside torch or in LibTorch_CCCL.
  find_path(${variable} ${header}
    HINTS ${cuda_homes} "${lib}/../../triton/backends/nvidia" ${LibTorch_CCCL}
          ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
    PATH_SUFFIXES include include/cccl NO_CMAKE_PATH)
  if(NOT ${variable})
    message(WARNING "libtorch has CUDA, but ${header} was not found, so the workload will use only "
                    "CPUs. Set CUDA_HOME to a CUDA toolkit to change that.")
    return()
  endif()
  list(APPEND cuda_includes "${${variable}}")
endforeach()
find_library(LibTorch_CUDART_LIBRARY NAMES libcudart.so.13 libcudart.so.12 cudart NAMES_PER_DIR
  HINTS ${cuda_homes} ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
  PATH_SUFFIXES lib lib64 NO_CMAKE_PATH REQUIRED)

set(LibTorch_HAS_CUDA ON)
list(REMOVE_DUPLICATES cuda_includes)
target_include_directories(LibTorch::LibTorch INTERFACE ${cuda_includes})
target_compile_definitions(LibTorch::LibTorch INTERFACE USE_C10D_NCCL)
target_link_libraries(LibTorch::LibTorch INTERFACE
  "${lib}/libtorch_cuda.so" "${lib}/libc10_cuda.so" "${LibTorch_CUDART_LIBRARY}")
