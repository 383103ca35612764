# The Python package. pip builds it through scikit-build-core. `./run test` also builds it for the tests' own
# Python, into python/ of the build folder, from the libraries that it has built anyway.
set(ABFT_PYTHON "" CACHE FILEPATH "A Python with nanobind, to build the package for")
if(NOT SKBUILD)
  if(NOT ABFT_PYTHON)
    return()
  endif()
  set(Python_EXECUTABLE ${ABFT_PYTHON})
endif()
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(staged ${PROJECT_BINARY_DIR}/python)
set(package ${staged}/abft_explorer)
sources_in(sources bindings)
nanobind_add_module(abft_python NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(abft_python PROPERTIES OUTPUT_NAME _engine LIBRARY_OUTPUT_DIRECTORY ${package})
compile_by_folder(abft_python)
target_compile_options(nanobind-static PRIVATE -w)
target_compile_definitions(abft_python PRIVATE ABFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(abft_python PRIVATE abft_commands LibTorch::LibTorch)
target_link_options(abft_python PRIVATE LINKER:--exclude-libs,ALL)

file(STRINGS ${TORCH_INCLUDE}/torch/headeronly/version.h parts REGEX "define TORCH_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" parts "${parts}")
list(JOIN parts . torch_version)
file(CONFIGURE OUTPUT ${package}/torch-version.txt CONTENT ${torch_version})

if(SKBUILD)
  # System libraries are left to auditwheel. Arrow's come from a folder that is gone after pip's build.
  set_target_properties(abft_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  set_target_properties(abft PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS abft_python DESTINATION abft_explorer)
  install(TARGETS abft DESTINATION abft_explorer/bin)
  install(FILES ${ARROW_arrow} ${ARROW_parquet} DESTINATION abft_explorer/lib)
  # auditwheel counts on every system to have these, but a cluster's nodes and small containers often do not.
  foreach(name glib-2.0.so.0 gobject-2.0.so.0 expat.so.1 X11.so.6 Xext.so.6 Xrender.so.1)
    find_library(DESKTOP_${name} lib${name} REQUIRED)
    file(REAL_PATH ${DESKTOP_${name}} file)
    install(FILES ${file} DESTINATION abft_explorer/lib RENAME lib${name})
  endforeach()
  install(FILES ${package}/torch-version.txt DESTINATION abft_explorer)
  install(FILES _abft_start.py DESTINATION .)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/resources/ DESTINATION abft_explorer/share/abft-explorer
          PATTERN trainer EXCLUDE PATTERN __pycache__ EXCLUDE)
  return()
endif()

# The PyTorch that Python has loaded stands in for the LibTorch of this build, whose other libraries would clash.
set_target_properties(abft_python PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${ARROW_LIBRARY_DIR}")
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py abft_explorer/*.py)
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${staged}/${file} SYMBOLIC)
endforeach()
foreach(folder bin share)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/${folder} ${package}/${folder} SYMBOLIC)
endforeach()
