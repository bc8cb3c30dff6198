pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

add_library(test_support OBJECT support.c $<$<BOOL:${LATHER_SANITIZE_THREADS}>:../threads/unseen.c>)
target_link_libraries(test_support PUBLIC lather_core PkgConfig::cmocka)

# Each test links most of the core.
include(CheckLinkerFlag)
check_linker_flag(C -fuse-ld=gold has_gold)
target_link_options(test_support INTERFACE $<$<BOOL:${has_gold}>:-fuse-ld=gold>)

file(GLOB unit_tests CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS unit_tests)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

if(LATHER_POSTGRESQL AND POSTGRESQL_FOUND)
    target_compile_definitions(test_store PRIVATE LT_HAS_POSTGRESQL)
    target_link_libraries(test_store PRIVATE PkgConfig::POSTGRESQL)
endif()
