# What `cmake --install` and `cpack` give (docs/install.md).
include(CMakePackageConfigHelpers)

install(TARGETS flitlab)
install(TARGETS flitlab_c EXPORT flitlab INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/flitlab TYPE INCLUDE)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/flitlab PATTERN build EXCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC)

set(made "${PROJECT_BINARY_DIR}/package")

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/flitlab)
install(EXPORT flitlab FILE flitlab-config.cmake NAMESPACE flitlab:: DESTINATION ${cmake_folder})
write_basic_package_version_file("${made}/flitlab-config-version.cmake" COMPATIBILITY AnyNewerVersion)
install(FILES "${made}/flitlab-config-version.cmake" DESTINATION ${cmake_folder})

# Its paths start from its own folder, so that the prefix may be chosen late.
file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/flitlab.pc.in "${made}/flitlab.pc" @ONLY)
install(FILES "${made}/flitlab.pc" DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The program prints these two from its table of commands.
function(flitlab_install_printed command name destination)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:flitlab>\" ${command} OUTPUT_FILE \"${made}/${name}\"
                                COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES "${made}/${name}" DESTINATION ${destination})
endfunction()
if(NOT CMAKE_CROSSCOMPILING)
  flitlab_install_printed(man flitlab.1 ${CMAKE_INSTALL_MANDIR}/man1)
  flitlab_install_printed(completion flitlab ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The flitlab maintainers")
  set(CPACK_PACKAGE_DESCRIPTION "The program, the C library, and headers for C, SystemC and SystemVerilog.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libsystemc-dev, make, pkgconf, qemu-system-x86, verilator")
  include(CPack)
endif()
