add_executable(abft abft.cpp)
target_link_libraries(abft PRIVATE abft_commands)

if(ABFT_GUI)
  add_executable(abft-explorer explorer.cpp)
  target_link_libraries(abft-explorer PRIVATE abft_options abft_ui)
endif()
