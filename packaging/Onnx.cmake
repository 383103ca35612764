# Defines onnx_schema: the classes for ONNX's files, from ONNX's own schema.
#
# ONNX's ready-made library loads a shared Protocol Buffers, and LibTorch may load another version of it. The
# two would bind to each other's functions. So ours is linked statically, and kept out of the program's exports.
find_file(ONNX_SCHEMA onnx/onnx.proto REQUIRED)
find_program(PROTOC protoc REQUIRED)
find_path(PROTOBUF_INCLUDE google/protobuf/message_lite.h REQUIRED)
find_library(PROTOBUF_LITE libprotobuf-lite.a REQUIRED)
find_library(PROTOBUF_LITE_SHARED libprotobuf-lite.so REQUIRED)
cmake_path(GET ONNX_SCHEMA PARENT_PATH schema_folder)
set(generated ${PROJECT_BINARY_DIR}/onnx)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/onnx.pb.cc ${generated}/onnx.pb.h DEPENDS ${ONNX_SCHEMA}
                   COMMAND ${PROTOC} -I${schema_folder} --cpp_out=lite:${generated} ${ONNX_SCHEMA})
file(CONFIGURE OUTPUT ${generated}/private.map CONTENT "{ local: *6google8protobuf*; *N4onnx*; };\n")

# LibTorch's folder of headers may have its own version too, so ours has to be found first.
file(CREATE_LINK ${PROTOBUF_INCLUDE}/google ${generated}/google SYMBOLIC)

add_library(onnx_schema STATIC ${generated}/onnx.pb.cc)
target_compile_options(onnx_schema PRIVATE -w -O1)
target_include_directories(onnx_schema SYSTEM PUBLIC ${generated})
# The static one cannot go into a Python module. Python keeps each module's libraries apart, so there it is enough
# that ours comes first.
set(is_module "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>")
target_link_libraries(onnx_schema PUBLIC "$<$<NOT:${is_module}>:${PROTOBUF_LITE}>")
target_link_options(onnx_schema INTERFACE
                    "$<${is_module}:LINKER:--push-state,--no-as-needed,${PROTOBUF_LITE_SHARED},--pop-state>")
target_link_options(onnx_schema INTERFACE LINKER:--version-script=${generated}/private.map)
