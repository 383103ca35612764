find_package(Boost REQUIRED)
find_package(CURL REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
plain_library(Jpeg turbojpeg.h turbojpeg)
plain_library(Mpfr mpfr.h mpfr gmp)
plain_library(NLopt nlopt.h nlopt)
plain_library(Png spng.h spng)
plain_library(Zip zip.h zip)
target_link_libraries(Plain::Zip INTERFACE z)  # By name, as OpenMP is: PyTorch brings its own.

# All that needs no LibTorch.
sources_in(sources common config data learn protection)
add_library(abft_core STATIC ${sources} model/card.cpp model/card_timm.cpp model/card_transformers.cpp
            model/import/hub.cpp model/import/locate.cpp model/product_memory.cpp)
target_link_libraries(abft_core
  PUBLIC abft_kernels fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE CURL::libcurl OpenSSL::Crypto Plain::Jpeg Plain::Png Plain::Zip)

sources_in(sources model)
list(FILTER sources EXCLUDE REGEX "/(card.*|hub|locate|product_memory)\\.cpp$")
add_library(abft_model STATIC ${sources})
target_link_libraries(abft_model PUBLIC abft_core PRIVATE abft_cuda abft_simulator LibTorch::LibTorch)
# LibTorch exports parts of another oneDNN. Ours has to load first, or it binds to those and its GEMM fails.
target_link_options(abft_model INTERFACE "LINKER:--push-state,--no-as-needed,${dnnl_LIBRARY},--pop-state")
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
if(ABFT_GUI)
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
