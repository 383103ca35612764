# The kernels once more, with the address and undefined-behaviour sanitizers. They take the place of the library's.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=null,vptr,object-size -fno-sanitize-recover=all)
sources_in(sources ${PROJECT_SOURCE_DIR}/kernels/simulator)
add_library(sanitized_simulator OBJECT ${sources})
set_target_properties(sanitized_simulator PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(sanitized_simulator PUBLIC ${sanitizers} PRIVATE -O1 -g1 -fno-strict-aliasing)
target_link_options(sanitized_simulator PUBLIC ${sanitizers})
target_link_libraries(sanitized_simulator PUBLIC abft_kernels Plain::Fibers)

# Leaks are LibTorch's, and a fiber's frames have to lie on its own stack.
abft_test(simulator_tests SOURCES simulator_test.cpp
          LIBRARIES sanitized_simulator abft_conformance abft_whole_models abft_test_main
          WRAPPER ${CMAKE_COMMAND} -E env ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0
                  "GTEST_FILTER=Simulator.*:CudaBackend.*:DeviceChoice.*:*/cuda_sim:-*Published*:*TheFloor*:*Every*Site*:*ResNet*")
