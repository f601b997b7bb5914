# Only the targets that ask for it below are united.
set(FLITLAB_UNITY "${CMAKE_UNITY_BUILD}")
set(CMAKE_UNITY_BUILD OFF)

# With CMAKE_UNITY_BUILD, the sources of one folder are compiled and linted as one, since most of the time of each
# goes into the same headers. So the names in their unnamed namespaces must differ.
function(flitlab_unite target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP UNITY_BUILD "${FLITLAB_UNITY}"
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

# One library for each folder of src/. It may use only the floors below it (docs/architecture.md).
function(flitlab_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${name}/*.cpp")
  if(sources)
    add_library(${name} STATIC ${sources})
    flitlab_unite(${name})
    set(scope PUBLIC)
  else()
    add_library(${name} INTERFACE)
    set(scope INTERFACE)
  endif()
  target_include_directories(${name} ${scope} "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(${name} ${scope} ${arg_USES})
endfunction()

# Takes subfolders of a library out of its own compile options, so that they are optimised like the model.
function(flitlab_optimise name)
  list(JOIN ARGN "|" folders)
  get_target_property(rest ${name} SOURCES)
  set(chosen ${rest})
  list(FILTER chosen INCLUDE REGEX "/src/${name}/(${folders})/")
  list(FILTER rest EXCLUDE REGEX "/src/${name}/(${folders})/")
  if(NOT chosen)
    return()
  endif()
  add_library(${name}_optimised OBJECT ${chosen})
  flitlab_unite(${name}_optimised)
  get_target_property(uses ${name} LINK_LIBRARIES)
  target_link_libraries(${name}_optimised PRIVATE ${uses})
  target_compile_options(${name}_optimised PRIVATE -fno-lto)
  set_target_properties(${name} PROPERTIES SOURCES "${rest};$<TARGET_OBJECTS:${name}_optimised>")
endfunction()

# Gives a library embedded_file() of src/base/embedded.h.
function(flitlab_embed name)
  set(root "${PROJECT_SOURCE_DIR}/src")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${root}" "${root}/*")
  list(FILTER files INCLUDE REGEX "/embedded/")
  list(TRANSFORM files PREPEND "${root}/" OUTPUT_VARIABLE paths)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake")
  set(output "${PROJECT_BINARY_DIR}/embedded.cpp")
  add_custom_command(OUTPUT "${output}" DEPENDS "${script}" ${paths} VERBATIM
                     COMMAND ${CMAKE_COMMAND} "-DROOT=${root}" "-DFILES=${files}" "-DOUTPUT=${output}" -P "${script}")
  target_sources(${name} PRIVATE "${output}")
  set_source_files_properties("${output}" PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
