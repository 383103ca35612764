find_package(OpenMP REQUIRED COMPONENTS CXX)
plain_library(Fibers boost/context/fiber.hpp boost_context)
plain_library(Highway hwy/highway.h hwy hwy_contrib)
plain_library(OneDnn oneapi/dnnl/dnnl.hpp dnnl)
plain_library(Random123 Random123/philox.h)

sources_in(sources cpu)
add_library(abft_kernels STATIC ${sources} self_check.cpp)
target_compile_options(abft_kernels PRIVATE -O3 -fno-trapping-math -fno-math-errno)
# Vectors are kept in arrays, which needs their size at compile time. AVX3_DL adds nothing that we use.
target_compile_definitions(abft_kernels PRIVATE
                           "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV|HWY_AVX3_DL)")
# OpenMP goes by name: PyTorch has a libgomp too, and with a path CMake warns of that for each program.
target_link_libraries(abft_kernels PUBLIC Plain::Random123 PRIVATE Plain::Highway Plain::OneDnn ${OpenMP_CXX_LIB_NAMES})
# LibTorch exports parts of another version of oneDNN.
set_target_properties(abft_kernels PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

sources_in(sources simulator)
add_library(abft_simulator STATIC ${sources})
target_link_libraries(abft_simulator PUBLIC abft_kernels Plain::Fibers)
# The kernels read floats as packs, and a tally as an array.
target_compile_options(abft_simulator PRIVATE -fno-strict-aliasing)

if(ABFT_HAS_CUDA)
  add_library(abft_cuda STATIC cuda/cuda_device.cu cuda/operators.cu)
  set_target_properties(abft_cuda PROPERTIES CUDA_RUNTIME_LIBRARY None)
  target_compile_options(abft_cuda PRIVATE --expt-relaxed-constexpr --threads=0)
  # Where warnings are errors, a kernel that spills registers fails the build.
  set_source_files_properties(cuda/cuda_device.cu PROPERTIES COMPILE_OPTIONS -Xptxas=--warn-on-spills)
  target_compile_definitions(abft_cuda INTERFACE ABFT_CUDA)
  target_link_libraries(abft_cuda PUBLIC CUDA::cudart_static)
else()
  add_library(abft_cuda STATIC cuda/no_cuda_device.cpp)
endif()
target_link_libraries(abft_cuda PUBLIC abft_kernels)
