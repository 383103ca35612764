# Defines LibTorch::LibTorch from the LibTorch or PyTorch under ABFT_TORCH_ROOT. PyTorch's own package
# file is not used: it rewrites the CUDA flags of the whole project, and needs protobuf's.
set(ABFT_TORCH_ROOT "" CACHE PATH "The folder that holds LibTorch's include and lib")
find_path(TORCH_INCLUDE ATen/ATen.h HINTS ${ABFT_TORCH_ROOT}/include REQUIRED)
find_library(TORCH_CPU torch_cpu HINTS ${ABFT_TORCH_ROOT}/lib REQUIRED)
cmake_path(GET TORCH_CPU PARENT_PATH TORCH_LIBRARY_DIR)
find_library(TORCH_C10 c10 PATHS ${TORCH_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_library(TORCH_CUDA torch_cuda PATHS ${TORCH_LIBRARY_DIR} NO_DEFAULT_PATH)

add_library(LibTorch::LibTorch INTERFACE IMPORTED)
target_include_directories(LibTorch::LibTorch INTERFACE ${TORCH_INCLUDE} ${TORCH_INCLUDE}/torch/csrc/api/include)
target_link_libraries(LibTorch::LibTorch INTERFACE ${TORCH_CPU} ${TORCH_C10})
# A conda prefix brings the newer libstdc++ that its LibTorch needs.
target_link_directories(LibTorch::LibTorch INTERFACE ${TORCH_LIBRARY_DIR})
# A wheel has to load with a CPU build of PyTorch too. Python, or _abft_start.py, loads the GPU's library.
if(TORCH_CUDA AND NOT SKBUILD)
  # No symbol of it is named, yet it has to load in order to register the GPU's operators.
  target_link_libraries(LibTorch::LibTorch INTERFACE
                        "-Wl,--push-state,--no-as-needed,${TORCH_CUDA},--pop-state")
  # It loads the NVIDIA libraries that came with it, but the linker would check it against the toolkit's older ones.
  target_link_options(LibTorch::LibTorch INTERFACE LINKER:--allow-shlib-undefined)
endif()
