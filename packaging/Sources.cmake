# sources_in(VARIABLE FOLDER...) lists the C++ files under those folders, so that a new file needs no edit here.
function(sources_in variable)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# compile_by_folder(TARGET...) compiles each folder's files as one, as most of a file's time goes to the headers and
# templates that it has in common with its neighbours. So names that are private to a file have to differ in a folder.
option(ABFT_BY_FOLDER "Compile each folder as one file: quicker from scratch, and slower after one edit" ON)
function(compile_by_folder)
  foreach(target IN LISTS ARGN)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${ABFT_BY_FOLDER} UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME folder)
      string(MAKE_C_IDENTIFIER "${folder}" folder)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
    endforeach()
  endforeach()
endfunction()
