# The libraries that only kinds of component use.

pkg_check_modules(xslt REQUIRED IMPORTED_TARGET libxslt libexslt)
target_link_libraries(lather_core PRIVATE PkgConfig::xslt ${CMAKE_DL_LIBS})

# Duktape is built from source, because only then can a script be stopped.
find_path(duktape_source duktape.c PATHS /usr/share/duktape /usr/local/share/duktape REQUIRED)
add_library(lather_duktape OBJECT ${duktape_source}/duktape.c)
target_include_directories(lather_duktape PRIVATE ${PROJECT_SOURCE_DIR} ${duktape_source})
target_compile_options(lather_duktape PRIVATE -w -g0 -fno-sanitize=all
                                              -include components/javascript/duktape_settings.h)
target_include_directories(lather_core SYSTEM PRIVATE ${duktape_source})
target_sources(lather_core PRIVATE $<TARGET_OBJECTS:lather_duktape>)

# A native component finds the public functions in the program that loads it.
target_link_options(lather_core INTERFACE LINKER:--export-dynamic-symbol=lather_*)

# Used when present. `lather check` tells an app that needs one which the build lacks.
function(use_if_present name package)
    option(LATHER_${name} "Use ${package}, if it is installed" ON)
    if(LATHER_${name})
        pkg_check_modules(${name} IMPORTED_TARGET ${package})
    endif()
    if(LATHER_${name} AND ${name}_FOUND)
        target_compile_definitions(lather_core PRIVATE LT_HAS_${name})
        target_link_libraries(lather_core PRIVATE PkgConfig::${name})
    endif()
endfunction()

use_if_present(POSTGRESQL libpq>=14)
use_if_present(ODBC odbc)
use_if_present(LDAP ldap)
