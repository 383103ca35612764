find_package(PkgConfig REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)

add_library(abft_kernels STATIC cpu/cpu_backend.cpp cpu/operand_sums.cpp cpu/simd.cpp)
target_compile_options(abft_kernels PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O3>)
target_link_libraries(abft_kernels PRIVATE PkgConfig::Highway)

if(CMAKE_CUDA_COMPILER)
  add_library(abft_cuda STATIC cuda/cuda_backend.cu)
  set_target_properties(abft_cuda PROPERTIES CUDA_RUNTIME_LIBRARY None)
  target_compile_options(abft_cuda PRIVATE --extended-lambda --expt-relaxed-constexpr)
  target_link_libraries(abft_cuda PUBLIC CUDA::cudart_static)
endif()
