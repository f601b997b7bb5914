# The package flitlab, in python/ of the build folder. A wheel has its own copies of the library and the program.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

set(package "${PROJECT_BINARY_DIR}/python/flitlab")
Python_add_library(flitlab_python MODULE WITH_SOABI core.cpp)
set_target_properties(flitlab_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}"
                      INSTALL_RPATH "$ORIGIN")
target_compile_options(flitlab_python PRIVATE -Og -fno-lto)
target_link_options(flitlab_python PRIVATE -fno-lto)
target_link_libraries(flitlab_python PRIVATE flitlab_c pybind11::headers)

file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/flitlab" flitlab/*.py)
foreach(module IN LISTS modules)
  configure_file(flitlab/${module} "${package}/${module}" COPYONLY)
endforeach()
file(MAKE_DIRECTORY "${package}/bin")
file(CREATE_LINK "${PROJECT_BINARY_DIR}/flitlab" "${package}/bin/flitlab" SYMBOLIC)

# setup.py installs this component into the wheel.
install(TARGETS flitlab_python flitlab_c LIBRARY DESTINATION flitlab COMPONENT python EXCLUDE_FROM_ALL NAMELINK_SKIP)
install(TARGETS flitlab RUNTIME DESTINATION flitlab/bin COMPONENT python EXCLUDE_FROM_ALL)
