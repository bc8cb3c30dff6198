# The library `lather_stubs`: gSOAP's readers and writers for every wsdl/*.wsdl, and each one's text as lt_wsdl_NAME.
pkg_check_modules(gsoap REQUIRED gsoap)
find_library(gsoap_archive libgsoap.a HINTS ${gsoap_LIBRARY_DIRS} REQUIRED)
find_program(wsdl2h wsdl2h REQUIRED)
find_program(soapcpp2 soapcpp2 REQUIRED)

file(GLOB contracts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/wsdl/*.wsdl)
file(GLOB schemas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/wsdl/*/*.xsd)
set(generated ${PROJECT_BINARY_DIR}/generated/gsoap)
file(MAKE_DIRECTORY ${generated})
set(sources ${generated}/contractsC.c ${generated}/texts.c)

add_custom_command(
    OUTPUT ${sources} ${generated}/contractsH.h ${generated}/contractsStub.h ${generated}/texts.h
    COMMAND ${CMAKE_COMMAND} -Dwsdl2h=${wsdl2h} -Dsoapcpp2=${soapcpp2} "-Dcontracts=${contracts}"
            -P ${CMAKE_CURRENT_SOURCE_DIR}/generate.cmake
    DEPENDS ${contracts} ${schemas} typemap.dat generate.cmake
    WORKING_DIRECTORY ${generated}
    COMMENT "Running wsdl2h and soapcpp2"
    VERBATIM)

add_library(lather_stubs STATIC ${sources})
set_target_properties(lather_stubs PROPERTIES EXPORT_COMPILE_COMMANDS OFF C_VISIBILITY_PRESET default)
target_compile_options(lather_stubs PRIVATE -w $<$<NOT:$<CONFIG:Debug>>:-O1> -g1 PUBLIC ${gsoap_CFLAGS_OTHER})
target_include_directories(lather_stubs SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated ${gsoap_INCLUDE_DIRS})

# gSOAP's runtime calls generated functions by fixed names. It is linked statically, so that those names stay private:
# a user's gSOAP service, or a program that uses liblather, may have the same.
target_link_libraries(lather_stubs INTERFACE ${gsoap_archive})
