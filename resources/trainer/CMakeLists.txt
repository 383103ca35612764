add_executable(abft-train-demo train_demo.cpp)
target_link_libraries(abft-train-demo PRIVATE abft_model abft_cuda LibTorch::LibTorch)
target_compile_options(abft-train-demo PRIVATE -fopenmp)  # As the header was precompiled.
target_precompile_headers(abft-train-demo REUSE_FROM abft_model)
set_target_properties(abft-train-demo PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(abft-train-demo PRIVATE -fPIC)
