# libFuzzer is clang's, so clang builds this folder. The readers built here take the place of those in the libraries.
foreach(rule CMAKE_CXX_COMPILE_OBJECT CMAKE_CXX_LINK_EXECUTABLE)
  string(REPLACE <CMAKE_CXX_COMPILER> "clang++-22 -w -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all" ${rule} "${${rule}}")
endforeach()

function(fuzzed_library name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/engine/)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(${name} PUBLIC -O0 -gline-tables-only)
  target_link_libraries(${name} PUBLIC abft_tune Plain::Zip)
endfunction()

fuzzed_library(fuzzed_readers
  common/csv.cpp common/files.cpp common/journal.cpp common/json.cpp common/pickle.cpp common/text.cpp common/zip_archive.cpp
  config/config_file.cpp config/export_forms.cpp config/migrations.cpp config/shipment.cpp config/values.cpp
  config/hardware_settings.cpp hardware/integer_rules.cpp hardware/number_table.cpp
  data/array.cpp data/cifar.cpp data/idx.cpp data/label_table.cpp data/labels.cpp data/numpy.cpp
  data/label_readings.cpp data/splits.cpp data/input_forms.cpp data/other_images.cpp data/pickled_data.cpp
  data/portable_map.cpp data/sample_table.cpp model/import/checkpoint_contents.cpp model/import/weight_files.cpp
  data/text_columns.cpp data/text_data.cpp data/text_files.cpp data/text_table.cpp data/token_stream.cpp
  text/added_tokens.cpp text/bpe.cpp text/markers.cpp text/merges.cpp text/pattern_dialect.cpp text/vocabulary.cpp
  model/card.cpp model/card_text.cpp model/card_timm.cpp model/card_transformers.cpp
  measures/sums.cpp results/campaign.cpp results/window_study.cpp tune/study_file.cpp)
target_link_libraries(fuzzed_readers PUBLIC Plain::Vips)
if(TARGET Arrow::Parquet)
  target_sources(fuzzed_readers PRIVATE ${PROJECT_SOURCE_DIR}/engine/data/parquet.cpp)
  target_link_libraries(fuzzed_readers PUBLIC Arrow::Parquet)
endif()
fuzzed_library(fuzzed_importers
  model/import/checkpoint.cpp model/onnx/layout.cpp model/onnx/onnx_file.cpp model/onnx/windows.cpp
  model/import/exported_graph.cpp model/import/exported_program.cpp model/import/safetensors.cpp)
target_link_libraries(fuzzed_importers PUBLIC onnx_schema LibTorch::LibTorch)
compile_by_folder(fuzzed_readers fuzzed_importers)

add_executable(fuzz_readers EXCLUDE_FROM_ALL fuzz_readers.cpp)
target_link_libraries(fuzz_readers PRIVATE fuzzed_readers fuzzed_importers)
target_link_options(fuzz_readers PRIVATE LINKER:--allow-multiple-definition)  # The first one counts.
