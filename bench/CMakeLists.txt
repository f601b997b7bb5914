# Only `./dev bench` and `./dev lint` need SystemC. It comes without a CMake package.
find_library(SYSTEMC_LIBRARY systemc)
if(NOT SYSTEMC_LIBRARY)
  return()
endif()

# Built as its users would build it, and to the standard that the library was built with.
add_executable(tlm_baseline baseline/tlm_baseline.cpp)
set_target_properties(tlm_baseline PROPERTIES CXX_STANDARD 17 CXX_VISIBILITY_PRESET default  # SystemC calls sc_main.
                                              POSITION_INDEPENDENT_CODE OFF VISIBILITY_INLINES_HIDDEN OFF)
target_compile_options(tlm_baseline PRIVATE -O2 -fno-lto)
target_link_libraries(tlm_baseline PRIVATE ${SYSTEMC_LIBRARY})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(flitlab_bench ${sources})
target_link_libraries(flitlab_bench PRIVATE formats)
target_link_options(flitlab_bench PRIVATE ${lto_link})
target_compile_definitions(flitlab_bench PRIVATE
  FLITLAB_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  FLITLAB_PROGRAM="$<TARGET_FILE:flitlab>"
  FLITLAB_BASELINE="$<TARGET_FILE:tlm_baseline>")
add_dependencies(flitlab_bench flitlab tlm_baseline)
