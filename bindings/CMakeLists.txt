# libflitlab.so. The program has the name `flitlab` among the targets.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS c/*.cpp)
add_library(flitlab_c SHARED ${sources})
add_library(flitlab::flitlab ALIAS flitlab_c)
flitlab_unite(flitlab_c)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map")
set_target_properties(flitlab_c PROPERTIES OUTPUT_NAME flitlab EXPORT_NAME flitlab SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" LINK_DEPENDS "${exports}")
target_include_directories(flitlab_c PRIVATE . PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_definitions(flitlab_c PRIVATE FLITLAB_VERSION="${PROJECT_VERSION}")
target_compile_options(flitlab_c PRIVATE -Og -fno-lto)
target_link_libraries(flitlab_c PRIVATE ${floor}verify Threads::Threads)
target_link_options(flitlab_c PRIVATE ${lto_link} "LINKER:--version-script=${exports}")

add_subdirectory(systemverilog)

if(FLITLAB_PYTHON)
  add_subdirectory(python)
endif()
