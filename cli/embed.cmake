# Writes to `output` the array that `header` declares as `table`. It has a row for each of `files`, with the file's stem
# between `before` and `after`, and its text; and a last row of zeros.
set(text "#include \"${header}\"\n${table}[] = {\n")
foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    file(READ ${file} digits HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escapes "${digits}")
    string(APPEND text "{\"${before}${name}${after}\", \"${escapes}\"},\n")
endforeach()
file(WRITE ${output} "${text}{0}};\n")
