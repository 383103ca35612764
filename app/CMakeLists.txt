find_package(CLI11 REQUIRED)

add_library(abft_options STATIC options.cpp)
target_compile_definitions(abft_options PRIVATE ABFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(abft_options PUBLIC abft_study CLI11::CLI11)

add_executable(abft cli/bench.cpp cli/commands.cpp cli/eval.cpp cli/layers.cpp cli/main.cpp cli/paper.cpp
                    cli/sweep.cpp cli/terminal.cpp cli/tune.cpp cli/vulnerability.cpp)
target_link_libraries(abft PRIVATE abft_options abft_paper)

if(ABFT_GUI)
  add_executable(abft-explorer explorer.cpp)
  target_link_libraries(abft-explorer PRIVATE abft_options abft_ui)
endif()
