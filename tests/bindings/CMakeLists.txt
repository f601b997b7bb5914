add_compile_options(-O0 -fno-lto)
add_link_options(-fno-lto)

# test_c and test_link see only the public headers and the shared library.
flitlab_tests(c flitlab_c)
flitlab_tests(link_abi flitlab_c)

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/systemverilog/CMakeLists.txt")
  add_subdirectory(systemverilog)
endif()
