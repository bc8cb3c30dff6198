# `lather shell`: its C, and the modules of js/ as texts. libedit is loaded only for a prompt, so nothing links it.
pkg_check_modules(libedit REQUIRED libedit)
load_when_needed("${libedit_LINK_LIBRARIES}" Recommends soname)
set_property(SOURCE cli/shell/editor.c APPEND PROPERTY COMPILE_DEFINITIONS LT_EDIT_LIBRARY="${soname}")

file(GLOB shell_modules CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/js/*.js)
set(shell_texts ${PROJECT_BINARY_DIR}/generated/shell_modules.c)
add_custom_command(
    OUTPUT ${shell_texts}
    COMMAND ${CMAKE_COMMAND} "-Dfiles=${shell_modules}" -Dheader=cli/shell/modules.h -Dbefore=./
            "-Dtable=const struct lt_shell_module lt_shell_modules" -Doutput=${shell_texts} -P ${PROJECT_SOURCE_DIR}/cli/embed.cmake
    DEPENDS ${shell_modules} ${PROJECT_SOURCE_DIR}/cli/embed.cmake
    VERBATIM)

file(GLOB shell_sources CONFIGURE_DEPENDS cli/shell/*.c cli/shell/natives/*.c)
target_sources(lather PRIVATE ${shell_sources} ${shell_texts})
set_property(SOURCE ${shell_sources} APPEND PROPERTY COMPILE_OPTIONS -isystem ${duktape_source})
