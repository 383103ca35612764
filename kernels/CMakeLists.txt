find_library(ONEDNN dnnl REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy libhwy-contrib)

add_library(abft_kernels STATIC cpu/cpu_backend.cpp cpu/direct_convolution.cpp cpu/operand_sums.cpp
                                cpu/simd.cpp cpu/winograd.cpp)
target_compile_options(abft_kernels PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O3 -fno-trapping-math -fno-math-errno>)
target_link_libraries(abft_kernels PRIVATE PkgConfig::Highway ${ONEDNN} OpenMP::OpenMP_CXX)
# Vectors are kept in arrays, which needs their size at compile time.
target_compile_definitions(abft_kernels PRIVATE "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
# LibTorch exports parts of another version of oneDNN.
set_target_properties(abft_kernels PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

if(CMAKE_CUDA_COMPILER)
  add_library(abft_cuda STATIC cuda/cuda_backend.cu)
  set_target_properties(abft_cuda PROPERTIES CUDA_RUNTIME_LIBRARY None)
  target_compile_options(abft_cuda PRIVATE --extended-lambda --expt-relaxed-constexpr)
  target_link_libraries(abft_cuda PUBLIC CUDA::cudart_static)
endif()
