# What `cmake --install` installs. No file holds the prefix, so an installed tree can be moved. See docs/install.md.
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_LIST_DIR})
set(made ${PROJECT_BINARY_DIR}/packaging)

install(TARGETS lather liblather EXPORT lather-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/lather TYPE INCLUDE)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/lather)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/lather)
install(DIRECTORY schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/lather)
# systemd looks in lib/, wherever libraries are.
install(FILES ${here}/lather.service DESTINATION lib/systemd/system)
install(FILES ${here}/lather.sysusers DESTINATION lib/sysusers.d RENAME lather.conf)

file(RELATIVE_PATH include_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${here}/lather.pc.in ${made}/lather.pc @ONLY)
install(FILES ${made}/lather.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/lather)
file(RELATIVE_PATH data_from_package ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/lather ${CMAKE_INSTALL_FULL_DATADIR})
configure_file(${here}/lather-config.cmake.in ${made}/lather-config.cmake @ONLY)
write_basic_package_version_file(${made}/lather-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT lather-targets NAMESPACE lather:: DESTINATION ${package})
install(FILES ${made}/lather-config.cmake ${made}/lather-config-version.cmake DESTINATION ${package})
install(FILES cmake/LatherGsoap.cmake DESTINATION ${CMAKE_INSTALL_DATADIR}/lather)

# These are written from the program's own help, so it has to run here.
find_package(Python3 3.9 COMPONENTS Interpreter)
if(Python3_FOUND AND NOT CMAKE_CROSSCOMPILING AND NOT LATHER_SANITIZE AND NOT LATHER_SANITIZE_THREADS)
    file(GLOB writers CONFIGURE_DEPENDS ${here}/help/*)
    list(FILTER writers EXCLUDE REGEX __pycache__)
    add_custom_command(
        OUTPUT ${made}/lather.1 ${made}/lather.bash ${made}/lather.zsh ${made}/lather.fish
        COMMAND Python3::Interpreter -B ${here}/help/write.py $<TARGET_FILE:lather> ${made}
        DEPENDS lather ${writers}
        COMMENT "Writing the man page and the shells' completions"
        VERBATIM)
    add_custom_target(lather_help ALL DEPENDS ${made}/lather.1)
    install(FILES ${made}/lather.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    install(FILES ${made}/lather.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME lather)
    install(FILES ${made}/lather.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _lather)
    install(FILES ${made}/lather.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
elseif(NOT LATHER_SANITIZE AND NOT LATHER_SANITIZE_THREADS)
    message(WARNING "There will be no man page and no completion for shells: they need Python, and a lather that runs here.")
endif()
