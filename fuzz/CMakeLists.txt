add_library(fuzz_checks STATIC "${CMAKE_CURRENT_SOURCE_DIR}/checks.cpp")
target_include_directories(fuzz_checks PUBLIC "${PROJECT_SOURCE_DIR}")

if(FLITLAB_FUZZ)
  # Only what the checks reach, so that the instrumented build is short.
  set(src "${PROJECT_SOURCE_DIR}/src")
  file(GLOB reached CONFIGURE_DEPENDS ${src}/base/*.cpp ${src}/sim/scheduler.cpp ${src}/wire/mctp.cpp
       ${src}/wire/mctp_serial.cpp ${src}/wire/cci/*.cpp ${src}/mgmt/*.cpp)
  target_sources(fuzz_checks PRIVATE ${reached})
  flitlab_unite(fuzz_checks)
  target_include_directories(fuzz_checks PRIVATE ${src})
  target_compile_options(fuzz_checks PRIVATE -fsanitize=fuzzer-no-link)
  target_link_libraries(fuzz_checks PRIVATE fmt::fmt tl::expected ZLIB::ZLIB)
else()
  target_link_libraries(fuzz_checks PUBLIC mgmt)
endif()

foreach(parser IN ITEMS mctp cci)
  add_executable(fuzz_${parser} ${parser}.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE fuzz_checks)
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
endforeach()
