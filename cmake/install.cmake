# What `cmake --install` puts in place, and the Debian package that `cpack` makes of it.
include(GNUInstallDirs)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)

# The man page is made only now, since that runs the program.
install(CODE "
    set(PROGRAM \"$<TARGET_FILE:duewheel>\")
    set(VERSION ${PROJECT_VERSION})
    set(TEMPLATE \"${packaging}/duewheel.1.in\")
    set(OUTPUT \"${PROJECT_BINARY_DIR}/duewheel.1\")
    include(\"${PROJECT_SOURCE_DIR}/cmake/man_page.cmake\")")

install(TARGETS duewheel)
install(FILES ${PROJECT_BINARY_DIR}/duewheel.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${packaging}/duewheel.service ${packaging}/duewheel-agent.service
        DESTINATION lib/systemd/system)
install(FILES ${packaging}/duewheel.bash RENAME duewheel
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md TYPE DOC)
install(FILES LICENSE RENAME copyright TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES ${packaging}/prometheus-alerts.yml DESTINATION ${CMAKE_INSTALL_DOCDIR}/packaging)
# Only the package owns a file in /etc; an install from source would overwrite the user's.
# It may hold passwords, and systemd reads it as root.
install(FILES ${packaging}/debian/default RENAME duewheel DESTINATION /etc/default
        PERMISSIONS OWNER_READ OWNER_WRITE COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES ${packaging}/debian/default-agent RENAME duewheel-agent DESTINATION /etc/default
        PERMISSIONS OWNER_READ OWNER_WRITE COMPONENT debian EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS
    ${PROJECT_BINARY_DIR} duewheel ALL / ${PROJECT_BINARY_DIR} duewheel debian /)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The duewheel project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "scheduler for webhooks, commands and tasks")
set(CPACK_PACKAGE_DESCRIPTION
    "Keeps delayed and periodic jobs in SQLite or PostgreSQL, starts them on time,\nretries them, and can say why one did not run. It has an HTTP API and a\ndashboard, and reads crontabs.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, passwd, procps, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS curl)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${packaging}/debian/conffiles ${packaging}/debian/p*)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
