# Under pip, LibTorch and Arrow are those of the Python that builds the package.
find_package(Python REQUIRED COMPONENTS Interpreter)
foreach(pair "ABFT_TORCH_ROOT;torch" "ABFT_ARROW_ROOT;pyarrow")
  list(POP_FRONT pair variable package)
  execute_process(COMMAND ${Python_EXECUTABLE} -c
                          "import importlib.util as u; print(u.find_spec('${package}').submodule_search_locations[0])"
                  OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${folder} CACHE PATH "")
endforeach()
