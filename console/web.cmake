# Puts the console's pages into the program. `web_files` has a PATH=FILE for each, with its path below /console/.
file(GLOB_RECURSE own_web_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR}/web
     ${CMAKE_CURRENT_LIST_DIR}/web/*.html ${CMAKE_CURRENT_LIST_DIR}/web/*.css ${CMAKE_CURRENT_LIST_DIR}/web/*.js
     ${CMAKE_CURRENT_LIST_DIR}/web/*.svg)
list(TRANSFORM own_web_files REPLACE ".+" "\\0=${CMAKE_CURRENT_LIST_DIR}/web/\\0" OUTPUT_VARIABLE web_files)

include(${CMAKE_CURRENT_LIST_DIR}/packages.cmake)
file(GLOB_RECURSE vendor_files RELATIVE ${vendor} ${vendor}/*)
list(TRANSFORM vendor_files REPLACE ".+" "vendor/\\0=${vendor}/\\0")
list(APPEND web_files ${vendor_files})

list(TRANSFORM web_files REPLACE "^[^=]+=(.*)" "\\1" OUTPUT_VARIABLE web_sources)
set(embedded ${PROJECT_BINARY_DIR}/generated/web_files.c)
add_custom_command(
    OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -Doutput=${embedded} "-Dfiles=${web_files}" -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    DEPENDS ${web_sources} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    COMMENT "Embedding the console's pages"
    VERBATIM)
target_sources(lather_core PRIVATE ${embedded})
set_source_files_properties(${embedded} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
