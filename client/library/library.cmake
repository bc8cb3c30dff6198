# liblather: the public API of include/lather/, with only those parts of the core that it uses.
add_library(liblather SHARED client/library/client.c client/library/transport.c client/library/value.c
                             client/library/way.c container/library.c container/library_streams.c)
target_link_libraries(liblather PRIVATE core)
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
# It is never unloaded, because each thread that has used it runs some of its code on exit.
target_link_options(liblather PRIVATE LINKER:--version-script=${exports},--as-needed,-z,nodelete)
set_target_properties(liblather PROPERTIES OUTPUT_NAME lather SOVERSION 1 VERSION 1.0.0 LINK_DEPENDS ${exports})

# Its paths are relative to the file itself, so that an installed tree can be moved.
file(RELATIVE_PATH include_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/lather.pc.in lather.pc @ONLY)

install(TARGETS liblather)
install(FILES ${PROJECT_BINARY_DIR}/lather.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
