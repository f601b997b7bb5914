# The user's simulator compiles these.
include(GNUInstallDirs)
file(GLOB sources CONFIGURE_DEPENDS *.sv)
install(FILES ${sources} DESTINATION "${CMAKE_INSTALL_DATADIR}/flitlab/systemverilog")
