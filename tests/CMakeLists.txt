find_package(GTest REQUIRED)

add_library(abft_test_support STATIC support/files.cpp support/tiny_language_model.cpp)
target_link_libraries(abft_test_support PUBLIC abft_core GTest::gmock)
target_compile_definitions(abft_test_support PUBLIC ABFT_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
                           ABFT_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")

add_library(abft_test_main STATIC support/main.cpp)
target_link_libraries(abft_test_main PUBLIC abft_model GTest::gmock)

# Tests are quick to run and slow to compile, so they are barely optimised.
function(abft_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;WRAPPER")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE abft_test_support ${arg_LIBRARIES})
  target_compile_options(${name} PRIVATE -O0)
  compile_by_folder(${name})
  add_test(NAME ${name} COMMAND ${arg_WRAPPER} $<TARGET_FILE:${name}>)
  # Shows in ctest's summary, and only where nothing has failed.
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  PASSED  \\] 0 tests.\n\\[  SKIPPED \\][^F]*$")
endfunction()

file(GLOB sources CONFIGURE_DEPENDS conformance/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(device|shared_data)_test\\.cpp$")
add_library(abft_conformance OBJECT ${sources})
target_link_libraries(abft_conformance PUBLIC abft_test_support abft_cuda)
target_compile_options(abft_conformance PRIVATE -O1)
compile_by_folder(abft_conformance)
abft_test(conformance_tests LIBRARIES abft_conformance abft_simulator GTest::gmock_main)

sources_in(sources unit)
abft_test(unit_tests LIBRARIES abft_figure abft_test_main SOURCES ${sources})
sources_in(sources tuning)
abft_test(tuning_tests LIBRARIES abft_paper abft_test_main SOURCES ${sources})
abft_test(shared_data_tests LIBRARIES abft_run abft_test_main SOURCES conformance/shared_data_test.cpp)
abft_test(numerics_tests LIBRARIES abft_numerics abft_test_main SOURCES numerics/numerics_test.cpp)
add_library(abft_whole_models OBJECT conformance/device_test.cpp)
target_link_libraries(abft_whole_models PUBLIC abft_test_support abft_run)
target_compile_options(abft_whole_models PRIVATE -O0)
abft_test(device_tests LIBRARIES abft_whole_models abft_test_main)
abft_test(import_tests LIBRARIES abft_model LibTorch::LibTorch abft_test_main SOURCES import/moved_program_test.cpp)
add_subdirectory(simulator)
add_test(NAME setup COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/setup/setup_test.sh)
sources_in(sources cli)
abft_test(cli_tests LIBRARIES GTest::gmock_main SOURCES ${sources})
add_dependencies(cli_tests abft)
abft_test(library_tests LIBRARIES abft_library GTest::gmock_main SOURCES library/protector_test.cpp library/integer_protector_test.cpp)
add_dependencies(library_tests abft)
add_test(NAME installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/library/installed.sh ${PROJECT_BINARY_DIR})
add_subdirectory(fuzz)

if(ABFT_GUI)
  find_package(Qt6 REQUIRED COMPONENTS Test)
  file(GLOB sources CONFIGURE_DEPENDS gui/*_test.cpp)
  abft_test(gui_tests LIBRARIES abft_ui Qt6::Test SOURCES ${sources}
            WRAPPER xvfb-run -a -s "-screen 0 1600x1000x24")
  add_dependencies(gui_tests abft)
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

add_executable(library_speed bench/library_speed.cpp)
target_link_libraries(library_speed PRIVATE abft_library abft_core)
target_compile_options(library_speed PRIVATE -O0)

add_executable(print_tokens oracle/print_tokens.cpp)
target_link_libraries(print_tokens PRIVATE abft_core)

file(GLOB oracles CONFIGURE_DEPENDS oracle/test_*.py)
list(TRANSFORM oracles REPLACE ".*/test_(.*)\\.py" "\\1")
foreach(name IN LISTS oracles)
  add_test(NAME oracle_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND sh -c "\"\${ABFT_TEST_PYTHON:-python3}\" -B -m pytest -q tests/oracle/test_${name}.py")
  set_tests_properties(oracle_${name} PROPERTIES ENVIRONMENT "ABFT=$<TARGET_FILE:abft>;OMP_NUM_THREADS=1" COST 100)
endforeach()

if(TARGET abft_python)
  foreach(name commands inject published_models)
    add_test(NAME python_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND ${ABFT_PYTHON} -B -m pytest -q tests/python/test_${name}.py)
    set_tests_properties(python_${name} PROPERTIES COST 100 ENVIRONMENT
      "ABFT=$<TARGET_FILE:abft>;PYTHONDONTWRITEBYTECODE=1;PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/oracle")
  endforeach()
endif()
