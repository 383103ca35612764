find_package(CLI11 REQUIRED GLOBAL)

add_library(abft_options STATIC options.cpp)
target_compile_definitions(abft_options PRIVATE ABFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(abft_options PUBLIC abft_run CLI11::CLI11)

sources_in(sources ${CMAKE_CURRENT_SOURCE_DIR})
list(FILTER sources EXCLUDE REGEX "/options\\.cpp$")
add_library(abft_commands STATIC ${sources})
target_link_libraries(abft_commands PUBLIC abft_options abft_paper abft_numerics)
# Parsing and printing are never the slow part, but they are slow to optimise.
target_compile_options(abft_commands PRIVATE -O1)
target_precompile_headers(abft_commands PRIVATE commands.h <fmt/format.h>)
compile_by_folder(abft_commands)
