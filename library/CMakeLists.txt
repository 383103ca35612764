# libabft: the protector alone, for other programs' GEMMs.
add_library(abft_library SHARED exported_layer.cpp integer_protector.cpp protector.cpp)
set_target_properties(abft_library PROPERTIES OUTPUT_NAME abft EXPORT_NAME abft VERSION ${PROJECT_VERSION} SOVERSION 0
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(abft_library PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:include>)
target_compile_features(abft_library INTERFACE cxx_std_17)
target_link_libraries(abft_library PRIVATE abft_core abft_cuda)
target_link_options(abft_library PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL LINKER:--no-undefined)
