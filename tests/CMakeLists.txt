find_package(GTest REQUIRED)
include(GoogleTest)

# Tests are many and short, so their compile time matters more than their speed.
add_compile_options(-O0 -fno-lto)
add_link_options(-fno-lto)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC base GTest::gmock_main nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PUBLIC FLITLAB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
flitlab_unite(test_support)

# One program for each folder of tests/, linked with the library that it mirrors. Name none that another of them
# uses: ld may take an object with both kinds of code twice from an archive that is named twice.
function(flitlab_tests folder library)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/cli/program.cpp$")
  if(NOT sources)
    return()
  endif()
  string(REPLACE "/" "_" name "test_${folder}")
  add_executable(${name} ${sources})
  flitlab_unite(${name})
  target_link_libraries(${name} PRIVATE ${library} test_support)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "-*LongSoak*"
                       PROPERTIES TIMEOUT 600)
endfunction()

foreach(folder IN ITEMS base wire sim fault traffic coherence regs check link switch device formats serve verify
                        sweep)
  flitlab_tests(${folder} ${folder})
endforeach()
foreach(layer IN ITEMS phy arbmux io cachemem)
  flitlab_tests(link/${layer} link)
endforeach()

# Enumeration is tested on a tree of real switches and devices.
flitlab_tests(host "host;switch;device")

# What the fuzzers check is also checked on seeded input.
flitlab_tests(mgmt fuzz_checks)
flitlab_tests(fuzz fuzz_decoders)

# A fabric is most easily described by a scenario.
flitlab_tests(fabric formats)

foreach(part IN ITEMS hot_plug switch_management device_management manager checker guest interrupts)
  flitlab_tests(fabric/${part} formats)
endforeach()
foreach(part IN ITEMS intake decode capture views)
  flitlab_tests(formats/${part} formats)
endforeach()
flitlab_tests(formats/workload "formats;LibArchive::LibArchive")
flitlab_tests(formats/importer formats)
flitlab_tests(serve/guest serve)
flitlab_tests(verify/accuracy verify)
flitlab_tests(verify/testbench verify)

# `./dev soak` builds this, which runs the long forms in every program that tests a fabric.
get_directory_property(soaked BUILDSYSTEM_TARGETS)
list(FILTER soaked INCLUDE REGEX "^test_fabric")
set(soaks)
foreach(program IN LISTS soaked)
  list(APPEND soaks COMMAND ${program} --gtest_also_run_disabled_tests --gtest_filter=*LongSoak*)
endforeach()
add_custom_target(soak ${soaks} VERBATIM USES_TERMINAL)

# These run the program itself.
add_library(test_program STATIC cli/program.cpp)
target_link_libraries(test_program PUBLIC test_support)
target_compile_definitions(test_program PUBLIC FLITLAB_PROGRAM="$<TARGET_FILE:flitlab>")
add_dependencies(test_program flitlab)
foreach(folder IN ITEMS cli cli/fm cli/verify cli/intake cli/decode cli/capture cli/views cli/guest cli/sweep)
  flitlab_tests(${folder} "test_program;wire")
endforeach()
flitlab_tests(cli/importer test_program)
flitlab_tests(cli/serve "test_program;serve")

# A program that knows only Linux's AF_MCTP sockets. Like the preload library, it has no sanitizer.
add_executable(af_mctp_client cli/serve/af_mctp/client.cpp)
target_compile_options(af_mctp_client PRIVATE -fno-sanitize=all)
target_link_options(af_mctp_client PRIVATE -fno-sanitize=all)
target_link_libraries(af_mctp_client PRIVATE Threads::Threads)
target_compile_definitions(test_cli_serve PRIVATE FLITLAB_PRELOAD="$<TARGET_FILE:flitlab-mctp>"
                                                  FLITLAB_AF_MCTP_CLIENT="$<TARGET_FILE:af_mctp_client>")
add_dependencies(test_cli_serve flitlab-mctp af_mctp_client)

add_test(NAME Sweep.OnSlurmEqualsTheLocalOne COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/cli/sweep/slurm.sh
                                                     $<TARGET_FILE:flitlab> ${PROJECT_SOURCE_DIR}/examples/direct.toml)
set_tests_properties(Sweep.OnSlurmEqualsTheLocalOne PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
