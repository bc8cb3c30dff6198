# The libraries that only kinds of component use.

pkg_check_modules(xslt REQUIRED IMPORTED_TARGET libxslt libexslt)
target_link_libraries(core PRIVATE PkgConfig::xslt ${CMAKE_DL_LIBS})

# Duktape is built from source, because only then can a script be stopped.
find_path(duktape_source duktape.c PATHS /usr/share/duktape /usr/local/share/duktape REQUIRED)
add_library(duktape OBJECT ${duktape_source}/duktape.c)
target_include_directories(duktape PRIVATE ${PROJECT_SOURCE_DIR} ${duktape_source})
target_compile_options(duktape PRIVATE -w -g0 -fno-sanitize=all
                                       -include components/javascript/duktape_settings.h)
target_include_directories(core SYSTEM PRIVATE ${duktape_source})
target_sources(core PRIVATE $<TARGET_OBJECTS:duktape>)

# A native component finds the public functions in the program that loads it.
target_link_options(core INTERFACE LINKER:--export-dynamic-symbol=lather_*)
install(DIRECTORY include/lather TYPE INCLUDE)

# Used when present. `lather check` tells an app that needs one which the build lacks.
function(use_if_present name package)
    option(LATHER_${name} "Use ${package}, if it is installed" ON)
    if(LATHER_${name})
        pkg_check_modules(${name} IMPORTED_TARGET ${package})
    endif()
    if(LATHER_${name} AND ${name}_FOUND)
        target_compile_definitions(core PRIVATE LT_HAS_${name})
        target_link_libraries(core PRIVATE PkgConfig::${name})
    endif()
endfunction()

use_if_present(POSTGRESQL libpq>=14)
use_if_present(ODBC odbc)
use_if_present(LDAP ldap)
