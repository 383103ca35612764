find_package(CLI11 REQUIRED)

add_library(abft_options STATIC options.cpp)
target_compile_definitions(abft_options PRIVATE ABFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(abft_options PUBLIC abft_run CLI11::CLI11)

sources_in(sources bench cli)
add_executable(abft ${sources})
target_link_libraries(abft PRIVATE abft_options abft_paper abft_numerics)
# Parsing and printing are never the slow part, but they are slow to optimise.
target_compile_options(abft PRIVATE -O1)
target_precompile_headers(abft PRIVATE cli/commands.h <fmt/format.h>)

if(ABFT_GUI)
  add_executable(abft-explorer explorer.cpp)
  target_link_libraries(abft-explorer PRIVATE abft_options abft_ui)
endif()
