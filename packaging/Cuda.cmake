# Turns CUDA on where an nvcc is found that can build the kernels. Otherwise the build goes on for the CPU.
option(ABFT_CUDA "Build the CUDA back end, where nvcc allows" ON)
find_program(ABFT_NVCC NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc DOC "The CUDA compiler")
set(ABFT_HAS_CUDA OFF)
if(NOT ABFT_CUDA OR NOT ABFT_NVCC)
  message(STATUS "There is no nvcc, or ABFT_CUDA is off, so the CUDA back end is left out")
  return()
endif()

# CMake's own test of a compiler ends the configuration when it fails, so this one comes first.
if(NOT ABFT_NVCC_TRIED STREQUAL "${ABFT_NVCC}")
  set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/nvcc_probe)
  file(WRITE ${probe}.cu "#include <cooperative_groups/reduce.h>\n#include <span>\n#include <string>\n"
                         "__global__ void run(const __grid_constant__ int) { cooperative_groups::this_grid().sync(); }\n"
                         "int main() {}\n")
  execute_process(COMMAND ${ABFT_NVCC} -std=c++20 -arch=sm_75 -ccbin ${CMAKE_CXX_COMPILER} ${probe}.cu -o ${probe}
                  RESULT_VARIABLE failure OUTPUT_VARIABLE report ERROR_VARIABLE report)
  if(failure)
    message(WARNING "${ABFT_NVCC} cannot compile C++20 with ${CMAKE_CXX_COMPILER}, so the CUDA back end is left out:\n${report}")
    return()
  endif()
  set(ABFT_NVCC_TRIED ${ABFT_NVCC} CACHE INTERNAL "")
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  # An older nvcc lacks the newest. The last one also goes in as PTX, for cards that are newer still.
  execute_process(COMMAND ${ABFT_NVCC} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(FILTER known INCLUDE REGEX "^(75|80|90|100|120)$")
  list(SORT known COMPARE NATURAL)
  list(JOIN known "-real;" CMAKE_CUDA_ARCHITECTURES)
endif()
set(CMAKE_CUDA_COMPILER ${ABFT_NVCC})
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED GLOBAL)
# Debian 12's CMake 3.25.1 does not yet know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(ABFT_HAS_CUDA ON)
