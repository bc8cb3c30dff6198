# Writes the table of embedded.h to `output`. Takes the list `files`, as web.cmake makes it.
set(contents "#include \"console/embedded.h\"\n")
set(rows "")
set(number 0)
foreach(entry IN LISTS files)
    string(REGEX MATCH "^([^=]+)=(.*)" entry "${entry}")
    set(path ${CMAKE_MATCH_1})
    set(source ${CMAKE_MATCH_2})
    file(SIZE ${source} size)
    file(SHA256 ${source} digest)
    string(SUBSTRING ${digest} 0 24 digest)
    math(EXPR number "${number} + 1")
    string(APPEND contents
           "__asm__(\".pushsection .rodata\\nweb_file_${number}: .incbin \\\"${source}\\\"\\n.popsection\");\n"
           "extern const char web_file_${number}[] __attribute__((visibility(\"hidden\")));\n")
    string(APPEND rows "    {\"${path}\", \"W/\\\"${digest}\\\"\", web_file_${number}, ${size}},\n")
endforeach()
file(WRITE ${output} "${contents}const struct lt_web_file lt_web_files[] = {\n${rows}    {0},\n};\n")
