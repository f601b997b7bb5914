find_package(GTest REQUIRED)
include(GoogleTest)

add_compile_options(-O0 -fno-lto)
add_link_options(-fno-lto)

# These see only the public headers and the shared library.
flitlab_tests(c "flitlab_c;test_program")
flitlab_tests(threads "flitlab_c;Threads::Threads")
flitlab_tests(link_abi flitlab_c)
flitlab_tests(starter test_program)

add_test(NAME CInterface.ExportsThePinnedSymbols
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/symbols.sh" "$<TARGET_FILE:flitlab_c>")

enable_language(C)
set(examples "${PROJECT_SOURCE_DIR}/examples")
add_executable(example_c "${examples}/c/move.c")
set_target_properties(example_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(example_c PRIVATE flitlab_c)
add_test(NAME CInterface.TheExampleRuns COMMAND example_c "${examples}/c/move.toml")
set_tests_properties(CInterface.TheExampleRuns PROPERTIES PASS_REGULAR_EXPRESSION "host b read \"hello, far memory")

# SystemC switches stacks behind the back of a sanitizer. It links only with the standard that it was built to.
find_library(SYSTEMC_LIBRARY systemc)
if(SYSTEMC_LIBRARY AND NOT FLITLAB_SANITIZE)
  add_executable(example_systemc "${examples}/systemc/latency.cpp")
  add_executable(test_systemc systemc/sockets_test.cpp)
  foreach(program IN ITEMS example_systemc test_systemc)
    set_target_properties(${program} PROPERTIES CXX_STANDARD 17 CXX_VISIBILITY_PRESET default)  # For sc_main.
    target_link_libraries(${program} PRIVATE flitlab_c ${SYSTEMC_LIBRARY})
  endforeach()
  target_link_libraries(test_systemc PRIVATE GTest::gtest)
  add_test(NAME SystemC.Sockets COMMAND test_systemc "${CMAKE_CURRENT_SOURCE_DIR}/systemc/sockets.toml")
  add_test(NAME SystemC.TheExampleHasTheLatencyOfTheCommandLine
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/systemc/latency.sh" "$<TARGET_FILE:example_systemc>"
                   "$<TARGET_FILE:flitlab>" "${examples}/systemc/latency.toml")
else()
  message(STATUS "The SystemC tests are left out")
endif()

if(FLITLAB_PYTHON)
  find_package(Python REQUIRED)
  add_test(NAME Python.Package COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/python/test_flitlab.py")
  set_tests_properties(Python.Package PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python" TIMEOUT 600)
endif()

add_subdirectory(systemverilog)
