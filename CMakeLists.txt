cmake_minimum_required(VERSION 3.25)
project(flitlab VERSION 0.1.0 DESCRIPTION "A CXL link, switch and fabric simulator" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The same objects make the program and the shared library, which exports only what its header declares.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# At -O3, g++ 12 sees array bounds broken on paths that cannot be taken.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(FLITLAB_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(FLITLAB_INSTALL "Build and install the program and all that goes with it" ${PROJECT_IS_TOP_LEVEL})
option(FLITLAB_WERROR "Stop at a warning" ${PROJECT_IS_TOP_LEVEL})
option(FLITLAB_PYTHON "Build the Python package too, which needs pybind11" OFF)
option(FLITLAB_WHOLE_PROGRAM "Optimise a release as a whole when it is linked" ON)
option(FLITLAB_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(FLITLAB_FUZZ "Instrument the fuzz_* programs for libFuzzer, which needs clang" OFF)

find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
endif()

# Designated initialisers leave out the members that keep their defaults.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion $<$<BOOL:${FLITLAB_WERROR}>:-Werror>
                    -Wno-missing-field-initializers)

# A fused multiply-add rounds once, and results would differ between processors that have one and the others.
add_compile_options(-ffp-contract=off)

# g++ takes a source that a unity build includes for a header.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

if(FLITLAB_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# A flit's path crosses most of the libraries, so the program is optimised as a whole. The objects hold machine
# code too, which lets the tests link quickly without that.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-flto=auto -ffat-lto-objects)
  set(lto_link $<IF:$<BOOL:${FLITLAB_WHOLE_PROGRAM}>,-flto=auto,-fno-lto>)
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

include(GNUInstallDirs)
include(cmake/floors.cmake)

flitlab_folder(base USES fmt::fmt tl::expected)
flitlab_embed(${floor}base)
flitlab_folder(wire USES base ZLIB::ZLIB)
set_target_properties(${floor}wire PROPERTIES UNITY_BUILD OFF)  # Its codecs name their fields alike.
flitlab_folder(sim USES base)
flitlab_folder(events USES wire sim)
flitlab_folder(fault USES wire sim)
flitlab_folder(traffic USES sim)
flitlab_folder(coherence USES events traffic)
flitlab_folder(regs USES events)
flitlab_folder(check USES events)
flitlab_folder(link USES regs fault)
flitlab_folder(mgmt USES events)
flitlab_folder(host USES link coherence)
flitlab_folder(switch USES link mgmt coherence)
flitlab_folder(device USES link mgmt coherence)
flitlab_folder(fabric USES host switch device check)
flitlab_folder(formats USES fabric)
target_link_libraries(${floor}formats PRIVATE LibArchive::LibArchive nlohmann_json::nlohmann_json
                                              tomlplusplus::tomlplusplus ${YAML_CPP_LIBRARIES})
flitlab_optimise(formats intake decode capture views/waveform workload)  # Captures and traces are large.
flitlab_folder(serve USES formats)
flitlab_folder(verify USES formats)
flitlab_folder(sweep USES serve verify)
target_link_libraries(${floor}sweep PRIVATE nlohmann_json::nlohmann_json SQLite::SQLite3)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(flitlab ${cli_sources})
flitlab_unite(flitlab)
set_source_files_properties(src/cli/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(flitlab PRIVATE FLITLAB_VERSION="${PROJECT_VERSION}")
target_link_libraries(flitlab PRIVATE ${floor}sweep CLI11::CLI11)
target_link_options(flitlab PRIVATE ${lto_link})

# These take no time to run, and much to optimise.
foreach(target IN ITEMS ${floor}formats ${floor}sweep flitlab)
  target_compile_options(${target} PRIVATE -Og -fno-lto)
endforeach()

# No flit passes through these, and they would use up the budget for inlining.
foreach(target IN ITEMS ${floor}serve ${floor}verify)
  target_compile_options(${target} PRIVATE -fno-lto)
endforeach()

if(FLITLAB_TESTS)
  enable_testing()
endif()
add_subdirectory(bindings)

if(FLITLAB_INSTALL OR FLITLAB_TESTS)
  add_subdirectory(preload)
  include(cmake/install.cmake)
else()
  set_target_properties(flitlab ${floor}serve ${floor}sweep PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(PROJECT_IS_TOP_LEVEL OR FLITLAB_TESTS)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
  add_subdirectory(fuzz EXCLUDE_FROM_ALL)
endif()

if(FLITLAB_TESTS)
  add_subdirectory(tests)
  add_subdirectory(tests/bindings)
endif()
