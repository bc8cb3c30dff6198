# What the compiler and the linker can do to make a fault in memory end the process, and not serve an attacker.
include(CheckPIESupported)
check_pie_supported()

add_compile_options(-fstack-protector-strong -fstack-clash-protection)
add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack)
# It needs the optimiser. A level that the builder has chosen stands.
if(NOT CMAKE_C_FLAGS MATCHES _FORTIFY_SOURCE)
    add_compile_options("$<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
endif()
