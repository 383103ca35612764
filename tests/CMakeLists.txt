find_package(GTest REQUIRED)

add_library(abft_test_support STATIC support/files.cpp)
target_link_libraries(abft_test_support PUBLIC abft_core GTest::gmock)
target_compile_definitions(abft_test_support PUBLIC ABFT_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
                           ABFT_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")

# Tests are quick to run and slow to compile, so they are barely optimised.
function(abft_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;WRAPPER")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE abft_test_support ${arg_LIBRARIES})
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${arg_WRAPPER} $<TARGET_FILE:${name}>)
  # Shows in ctest's summary, and only where nothing has failed.
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  PASSED  \\] 0 tests.\n\\[  SKIPPED \\][^F]*$")
endfunction()

abft_test(conformance_tests LIBRARIES GTest::gmock_main
          SOURCES conformance/convolution_test.cpp conformance/fixture.cpp
                  conformance/injection_test.cpp conformance/protection_test.cpp
                  conformance/guard_test.cpp conformance/reference.cpp conformance/reference_faults.cpp
                  conformance/shortcut_test.cpp)
target_compile_options(conformance_tests PRIVATE -O1)
if(TARGET abft_cuda)
  target_link_libraries(conformance_tests PRIVATE abft_cuda)
endif()

sources_in(sources unit)
abft_test(unit_tests LIBRARIES abft_study GTest::gmock_main SOURCES ${sources})
sources_in(sources tuning)
abft_test(tuning_tests LIBRARIES abft_paper GTest::gmock_main SOURCES ${sources})
abft_test(shared_data_tests LIBRARIES abft_study GTest::gmock_main SOURCES conformance/shared_data_test.cpp)
abft_test(numerics_tests LIBRARIES abft_numerics GTest::gmock_main SOURCES numerics/numerics_test.cpp)
abft_test(device_tests LIBRARIES abft_study GTest::gmock_main SOURCES conformance/device_test.cpp)
sources_in(sources cli)
abft_test(cli_tests LIBRARIES GTest::gmock_main SOURCES ${sources})
add_dependencies(cli_tests abft)
abft_test(library_tests LIBRARIES abft_library GTest::gmock_main SOURCES library/protector_test.cpp)
add_dependencies(library_tests abft)
add_test(NAME installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/library/installed.sh ${PROJECT_BINARY_DIR})
add_subdirectory(fuzz)

if(ABFT_GUI)
  find_package(Qt6 REQUIRED COMPONENTS Test)
  file(GLOB sources CONFIGURE_DEPENDS gui/*_test.cpp)
  abft_test(gui_tests LIBRARIES abft_ui Qt6::Test SOURCES ${sources}
            WRAPPER xvfb-run -a -s "-screen 0 1600x1000x24")
  add_dependencies(gui_tests abft)
  target_precompile_headers(gui_tests PRIVATE gui/fixture.h)
  add_executable(screenshots gui/screenshots.cpp)
  target_link_libraries(screenshots PRIVATE abft_ui Qt6::Test)
  target_compile_options(screenshots PRIVATE -O0)
  add_executable(window_latency bench/window_latency.cpp)
  target_link_libraries(window_latency PRIVATE abft_ui Qt6::Test)
endif()

foreach(name against_uniform ask_latency tuning_objective)
  add_executable(${name} bench/${name}.cpp)
  target_link_libraries(${name} PRIVATE abft_tune abft_options)
  target_compile_options(${name} PRIVATE -O0)
endforeach()

file(GLOB oracles CONFIGURE_DEPENDS oracle/test_*.py)
list(TRANSFORM oracles REPLACE ".*/test_(.*)\\.py" "\\1")
foreach(name IN LISTS oracles)
  add_test(NAME oracle_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND sh -c "\"\${ABFT_TEST_PYTHON:-python3}\" -B -m pytest -q tests/oracle/test_${name}.py")
  set_tests_properties(oracle_${name} PROPERTIES ENVIRONMENT "ABFT=$<TARGET_FILE:abft>;OMP_NUM_THREADS=1" COST 100)
endforeach()
