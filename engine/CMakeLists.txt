find_package(Boost REQUIRED)
find_package(CURL REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
plain_library(Icu unicode/uchar.h icuuc)
plain_library(Jpeg turbojpeg.h turbojpeg)
plain_library(Mpfr mpfr.h mpfr gmp)
plain_library(NLopt nlopt.h nlopt)
plain_library(Pcre pcre2.h pcre2-8)
plain_library(Png spng.h spng)
plain_library(XxHash xxhash.h xxhash)
plain_library(Zip zip.h zip)
target_link_libraries(Plain::Zip INTERFACE z)  # By name, as OpenMP is: PyTorch brings its own.

# Not through pkg-config, which would need the headers of all its formats on a bare GPU node too.
plain_library(Vips vips/vips.h vips gobject-2.0 glib-2.0)
find_path(GLIB_INCLUDE glib.h PATH_SUFFIXES glib-2.0 REQUIRED)
cmake_path(GET glib-2.0_LIBRARY PARENT_PATH glib_folder)
target_include_directories(Plain::Vips INTERFACE ${GLIB_INCLUDE} ${glib_folder}/glib-2.0/include)
include(${PROJECT_SOURCE_DIR}/packaging/Arrow.cmake)
include(${PROJECT_SOURCE_DIR}/packaging/Onnx.cmake)

# All that needs no LibTorch.
set(without_torch "/model/(.*/)?(card.*|checkpoint_contents|hub.*|locate|product_memory|blocks|weight_files)\\.cpp$")
sources_in(of_models model)
list(FILTER of_models INCLUDE REGEX ${without_torch})
sources_in(sources common config data hardware learn protection text)
if(TARGET Arrow::Parquet)
  list(FILTER sources EXCLUDE REGEX "/no_parquet\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/parquet(_text)?\\.cpp$")
endif()
add_library(abft_core STATIC ${sources} ${of_models})
set_source_files_properties(data/resize.cpp PROPERTIES COMPILE_OPTIONS -O3)  # For its loops' vectors.
target_link_libraries(abft_core
  PUBLIC abft_kernels fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE CURL::libcurl OpenSSL::Crypto Plain::Icu Plain::Jpeg Plain::Pcre Plain::Png Plain::Zip Plain::Vips
          Plain::XxHash $<TARGET_NAME_IF_EXISTS:Arrow::Parquet>)

sources_in(sources model)
list(FILTER sources EXCLUDE REGEX ${without_torch})
add_library(abft_model STATIC ${sources})
target_link_libraries(abft_model PUBLIC abft_core PRIVATE abft_cuda abft_simulator onnx_schema LibTorch::LibTorch)
# LibTorch exports parts of another oneDNN. Ours has to load first, or it binds to those and its GEMM fails.
target_link_options(abft_model INTERFACE "LINKER:--push-state,--no-as-needed,${dnnl_LIBRARY},--pop-state")
target_compile_options(abft_model PRIVATE -fopenmp)  # LibTorch has its parallel_for in a header.
target_precompile_headers(abft_model PRIVATE model/torch.h)

sources_in(sources tasks measures run results)
add_library(abft_run STATIC ${sources})
target_link_libraries(abft_run PUBLIC abft_model PRIVATE Boost::headers)

sources_in(sources tune)
add_library(abft_tune STATIC ${sources})
target_link_libraries(abft_tune PUBLIC abft_run Eigen3::Eigen PRIVATE Plain::NLopt)

# PDF and PNG take desktop libraries, which a build for a cluster does without.
sources_in(sources figure)
add_library(abft_figure STATIC)
target_link_libraries(abft_figure PUBLIC abft_run)
if(ABFT_GUI OR SKBUILD)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(Rsvg REQUIRED IMPORTED_TARGET GLOBAL librsvg-2.0>=2.52)
  target_link_libraries(abft_figure PRIVATE PkgConfig::Rsvg Plain::Png)
  list(FILTER sources EXCLUDE REGEX "/no_conversion\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/conversion\\.cpp$")
endif()
target_sources(abft_figure PRIVATE ${sources})
target_compile_options(abft_figure PRIVATE -O1)

sources_in(sources paper)
add_library(abft_paper STATIC ${sources})
target_link_libraries(abft_paper PUBLIC abft_tune abft_figure)

sources_in(sources numerics)
add_library(abft_numerics STATIC ${sources})
target_link_libraries(abft_numerics PUBLIC abft_run PRIVATE Boost::headers Plain::Mpfr abft_cuda)

# libabft links the rest of that folder, and should not need libzip for it.
set_source_files_properties(common/zip_archive.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
compile_by_folder(abft_core abft_model abft_run abft_tune abft_figure abft_paper abft_numerics)
