cmake_minimum_required(VERSION 3.25)
project(AbftExplorer VERSION 0.1.0 LANGUAGES CXX)

option(ABFT_GUI "Build the window" ON)
option(ABFT_TESTS "Build the tests" ON)
option(ABFT_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${ABFT_WERROR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
# g++ 12 raises the last two falsely, inside std::string and std::map.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
                    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")
include_directories(${PROJECT_SOURCE_DIR})

include(packaging/LibTorch.cmake)

# The programs look for the demo and the export helper in ../share/abft-explorer.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/resources ${PROJECT_BINARY_DIR}/share/abft-explorer SYMBOLIC)

include(packaging/Cuda.cmake)
add_subdirectory(kernels)
add_subdirectory(engine)
if(ABFT_GUI)
  add_subdirectory(ui)
endif()
add_subdirectory(app)
add_subdirectory(resources/trainer)
if(ABFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
