# Puts the JSON Schemas into the program, for `lather schema`.
file(GLOB schemas CONFIGURE_DEPENDS schemas/*.json)
set(schema_texts ${PROJECT_BINARY_DIR}/generated/schemas.c)
add_custom_command(
    OUTPUT ${schema_texts}
    COMMAND ${CMAKE_COMMAND} "-Dfiles=${schemas}" -Dheader=cli/schema.h "-Dtable=const struct lt_schema_file lt_schema_files"
            -Dafter=.json -Doutput=${schema_texts} -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    DEPENDS ${schemas} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    VERBATIM)
target_sources(lather PRIVATE ${schema_texts})
