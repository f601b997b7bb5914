cmake_minimum_required(VERSION 3.25)
project(flitlab VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(FLITLAB_TESTS "Build the tests" ON)

find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
endif()

# Designated initialisers leave out the members that keep their defaults.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror -Wno-missing-field-initializers)

find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
find_package(ZLIB REQUIRED)

include(cmake/floors.cmake)

flitlab_folder(base USES fmt::fmt tl::expected)
flitlab_folder(wire USES base ZLIB::ZLIB)
flitlab_folder(sim USES base)
flitlab_folder(events USES wire sim)
flitlab_folder(fault USES wire sim)
flitlab_folder(regs USES events)
flitlab_folder(link USES regs fault)
flitlab_folder(host USES link)
flitlab_folder(switch USES link)
flitlab_folder(device USES link)
flitlab_folder(fabric USES host switch device)

if(FLITLAB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
