# liblather: the public API of include/lather/, with only those parts of the core that it uses.
add_library(liblather SHARED client/library/client.c client/library/transport.c client/library/value.c
                             client/library/way.c container/library.c container/library_streams.c)
target_link_libraries(liblather PRIVATE lather_core)
target_include_directories(liblather INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
# It is never unloaded, because each thread that has used it runs some of its code on exit.
target_link_options(liblather PRIVATE LINKER:--version-script=${exports},--as-needed,-z,nodelete)
set_target_properties(liblather PROPERTIES OUTPUT_NAME lather SOVERSION 1 VERSION 1.0.0 LINK_DEPENDS ${exports})
