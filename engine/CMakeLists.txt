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
add_library(abft_core STATIC
  abft/error_map.cpp abft/overhead.cpp abft/settings.cpp
  common/error.cpp common/files.cpp common/journal.cpp common/json.cpp common/text.cpp common/zip_archive.cpp
  config/command_line.cpp config/config.cpp config/config_file.cpp config/config_table.cpp
  config/fields.cpp config/shipped.cpp config/sources.cpp config/values.cpp
  data/array.cpp data/cifar.cpp data/csv.cpp data/dataset.cpp data/idx.cpp data/image_codec.cpp
  data/image_files.cpp data/label_table.cpp data/labels.cpp data/numpy.cpp
  learn/board.cpp learn/lessons.cpp
  model/card.cpp model/import/hub.cpp model/import/locate.cpp)
target_link_libraries(abft_core
  PUBLIC abft_kernels fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE CURL::libcurl OpenSSL::Crypto Plain::Jpeg Plain::Png Plain::Zip)

add_library(abft_model STATIC
  model/architectures/built_in.cpp model/architectures/resnet.cpp model/architectures/vgg.cpp
  model/architectures/vision_transformer.cpp
  model/graph/compile.cpp model/graph/graph.cpp model/graph/lowering.cpp model/graph/runner.cpp
  model/graph/site.cpp model/graph/tracer.cpp model/graph/vetting.cpp
  model/import/exported_graph.cpp model/import/exported_program.cpp model/import/safetensors.cpp
  model/import/torchscript.cpp
  model/lone_gemm.cpp model/model.cpp model/preprocess.cpp model/torch_math.cpp model/torch_scope.cpp)
target_link_libraries(abft_model PUBLIC abft_core PRIVATE LibTorch::LibTorch)
target_precompile_headers(abft_model PRIVATE model/torch.h)

if(TARGET abft_cuda)
  # Compiled with any LibTorch, so that it cannot rot where there is no GPU. A CPU build of LibTorch lacks
  # one generated header, which only matters on Windows.
  add_library(abft_cuda_bridge OBJECT model/graph/cuda_bridge.cpp)
  target_compile_definitions(abft_cuda_bridge PRIVATE C10_CUDA_NO_CMAKE_CONFIGURE_FILE)
  target_link_libraries(abft_cuda_bridge PRIVATE LibTorch::LibTorch CUDA::toolkit)
endif()
if(TARGET abft_cuda AND TORCH_CUDA)
  target_link_libraries(abft_model PRIVATE abft_cuda_bridge abft_cuda)
else()
  target_sources(abft_model PRIVATE model/graph/no_cuda_bridge.cpp)
endif()

add_library(abft_study STATIC
  study/batch_runner.cpp study/calibrator.cpp study/campaign.cpp study/checkpoint.cpp study/circumstances.cpp study/sums.cpp
  study/clean_batch.cpp study/exploration.cpp study/inspection.cpp study/notebook.cpp
  study/point.cpp study/printed_results.cpp study/report.cpp
  study/schedule.cpp study/setup.cpp study/statistics.cpp study/study.cpp study/subject.cpp study/totals.cpp
  study/vulnerability.cpp study/workers.cpp)
target_link_libraries(abft_study PUBLIC abft_model PRIVATE Boost::headers)

add_library(abft_tune STATIC
  tune/distortion.cpp tune/forecast.cpp tune/gaussian_process.cpp tune/goal.cpp tune/optimiser.cpp tune/probe.cpp
  tune/space.cpp tune/study_file.cpp tune/surrogate.cpp tune/tuning.cpp)
target_link_libraries(abft_tune PUBLIC abft_study Eigen3::Eigen PRIVATE Plain::NLopt)

add_library(abft_paper STATIC
  paper/experiments.cpp paper/ledger.cpp paper/paper.cpp paper/report_html.cpp paper/series.cpp paper/summary.cpp
  paper/svg_chart.cpp paper/tolerance.cpp)
target_link_libraries(abft_paper PUBLIC abft_tune)

add_library(abft_numerics STATIC
  numerics/exact.cpp numerics/exhaustive.cpp numerics/kernel_check.cpp numerics/lab.cpp numerics/lab_report.cpp
  numerics/mutators.cpp numerics/operators.cpp numerics/reproducer.cpp numerics/verdict.cpp)
target_link_libraries(abft_numerics PUBLIC abft_study PRIVATE Boost::headers Plain::Mpfr $<TARGET_NAME_IF_EXISTS:abft_cuda>)
