# Writes the table of cli/shell/modules.h to `output`, from the list `modules`.
set(text "#include \"cli/shell/modules.h\"\nconst struct lt_shell_module lt_shell_modules[] = {\n")
foreach(module IN LISTS modules)
    cmake_path(GET module STEM name)
    file(READ ${module} digits HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escapes "${digits}")
    string(APPEND text "{\"./${name}\", \"${escapes}\"},\n")
endforeach()
file(WRITE ${output} "${text}{0}};\n")
