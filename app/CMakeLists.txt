find_package(CLI11 REQUIRED)

add_library(abft_options STATIC options.cpp)
target_compile_definitions(abft_options PRIVATE ABFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(abft_options PUBLIC abft_study CLI11::CLI11)

add_executable(abft
  bench/bench.cpp bench/gemm_bench.cpp bench/peer.cpp
  cli/commands.cpp cli/describe.cpp cli/eval.cpp cli/export.cpp cli/layers.cpp cli/main.cpp cli/measure.cpp
  cli/merge.cpp cli/numerics.cpp cli/paper.cpp cli/sweep.cpp cli/terminal.cpp cli/tune.cpp cli/vulnerability.cpp)
target_link_libraries(abft PRIVATE abft_options abft_paper abft_numerics)
# Parsing and printing are never the slow part, but they are slow to optimise.
target_compile_options(abft PRIVATE -O1)
target_precompile_headers(abft PRIVATE cli/commands.h <fmt/format.h>)

if(ABFT_GUI)
  add_executable(abft-explorer explorer.cpp)
  target_link_libraries(abft-explorer PRIVATE abft_options abft_ui)
endif()
