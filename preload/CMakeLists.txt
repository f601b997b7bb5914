# libflitlab-mctp.so, for LD_PRELOAD. It has its own copy of the few sources that it shares with the program, since
# it is loaded into programs that have no sanitizer's runtime.
set(shared base/assert.cpp wire/mctp.cpp wire/mctp_serial.cpp serve/address.cpp serve/connection.cpp
           serve/descriptor.cpp)
list(TRANSFORM shared PREPEND "${PROJECT_SOURCE_DIR}/src/")

add_library(flitlab-mctp MODULE calls.cpp stack.cpp ${shared})
set_target_properties(flitlab-mctp PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" UNITY_BUILD_BATCH_SIZE 0
                      CXX_VISIBILITY_PRESET default
                      UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
target_include_directories(flitlab-mctp PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_compile_options(flitlab-mctp PRIVATE -fno-sanitize=all -fno-lto -U_FORTIFY_SOURCE)
target_link_options(flitlab-mctp PRIVATE -fno-sanitize=all -fno-lto
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(flitlab-mctp PRIVATE fmt::fmt tl::expected Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS flitlab-mctp LIBRARY DESTINATION lib)
