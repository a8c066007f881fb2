pkg_check_modules(check REQUIRED IMPORTED_TARGET check)
pkg_check_modules(libcrypto REQUIRED IMPORTED_TARGET libcrypto)

# Every C file in a folder goes into one Check program, which links only the given room.
function(add_suites name folder room)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    if(sources)
        add_executable(test_${name} unit/suite.c ${sources})
        target_link_libraries(test_${name} PRIVATE dw_${room} PkgConfig::check PkgConfig::libcrypto)
        add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    endif()
endfunction()

foreach(room base time model db queues executor loop ops server cli)
    add_suites(${room} unit/${room} ${room})
endforeach()
add_suites(sim sim engine)
# The longest suite starts first.
set_tests_properties(sim PROPERTIES COST 100)
add_subdirectory(bench)
add_subdirectory(fuzz)
