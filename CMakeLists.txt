cmake_minimum_required(VERSION 3.19)
project(duewheel VERSION 0.2.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

# It takes about a twentieth off the CPU time of a run and of a submission.
include(CheckIPOSupported)
if(CMAKE_BUILD_TYPE STREQUAL Release)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()

option(DUEWHEEL_TESTS "Build the unit tests, the simulator and the benchmark tools" OFF)
option(DUEWHEEL_WERROR "Treat warnings as errors" OFF)
set(DUEWHEEL_SANITIZE "" CACHE STRING "Sanitizers: address,undefined or thread")

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
# Each floor is set by the newest thing that the program uses. docs/configuration.md lists them too.
function(require package floor)
    pkg_check_modules(${package} REQUIRED IMPORTED_TARGET ${package}>=${floor})
endfunction()
require(glib-2.0 2.72)        # g_get_user_state_dir()
require(gnutls 3.6.5)         # TLS 1.3
require(jansson 2.14)         # json_object_getn()
require(libcurl 7.88)         # CURLU_PUNYCODE
require(libmicrohttpd 0.9.71) # enum MHD_Result
require(libsodium 1.0.14)     # sodium_base642bin()
require(sqlite3 3.38)         # json_extract() in every build
require(yaml-0.1 0.2.5)       # %YAML 1.2
require(zlib 1.2.4)           # inflateReset2()
include(CheckSymbolExists)
check_symbol_exists(pidfd_open sys/pidfd.h HAS_PIDFD_OPEN)
if(NOT HAS_PIDFD_OPEN)
    message(FATAL_ERROR "duewheel needs glibc 2.36 or later; elsewhere, use its Dockerfile")
endif()
pkg_check_modules(jemalloc IMPORTED_TARGET jemalloc)
pkg_check_modules(libpq IMPORTED_TARGET libpq>=14)
option(DUEWHEEL_POSTGRES "Build the PostgreSQL driver" ${libpq_FOUND})

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE DW_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes $<$<BOOL:${DUEWHEEL_WERROR}>:-Werror>)
if(DUEWHEEL_SANITIZE)
    add_compile_options(-fsanitize=${DUEWHEEL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${DUEWHEEL_SANITIZE})
endif()

if(DUEWHEEL_POSTGRES)
    set(unbuilt_sources "/db/no_postgres\\.c$")
else()
    set(unbuilt_sources "/db/postgres/")
endif()

# A room is a folder built as one library; it names the rooms and packages that it may use.
function(add_room name folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER sources EXCLUDE REGEX "/main\\.c$")
    list(FILTER sources EXCLUDE REGEX "${unbuilt_sources}")
    add_library(dw_${name} STATIC ${sources})
    target_link_libraries(dw_${name} PUBLIC ${ARGN})
endfunction()

add_room(base scheduler/base PkgConfig::glib-2.0 PkgConfig::jansson Threads::Threads m)
# Nothing calls this constructor, so the linker would leave it out.
target_link_options(dw_base INTERFACE LINKER:--undefined=dw_set_up_glib)
add_room(time scheduler/time dw_base)
add_room(queues scheduler/queues dw_base)
add_room(model scheduler/model dw_time dw_queues PkgConfig::libcurl PkgConfig::libsodium)
add_room(db db dw_model PkgConfig::sqlite3 $<$<BOOL:${DUEWHEEL_POSTGRES}>:PkgConfig::libpq>)
add_room(engine scheduler/engine dw_model dw_db)
add_room(keeper scheduler/keeper dw_model PkgConfig::zlib)
add_room(executor scheduler/executor dw_keeper)
add_room(loop scheduler/loop dw_engine)
add_room(ops scheduler/ops dw_loop)
add_room(server server dw_ops dw_executor PkgConfig::libmicrohttpd PkgConfig::gnutls
         PkgConfig::yaml-0.1)
add_room(cli cli dw_server)

# Compiles the folder's files that match the patterns into the list of that name.
function(embed name folder)
    list(TRANSFORM ARGN PREPEND ${folder}/)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
    add_custom_command(
        OUTPUT ${name}.c
        COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DROOT=${PROJECT_SOURCE_DIR}/${folder}
                "-DFILES=${files}" -DOUTPUT=${name}.c -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
        DEPENDS ${files} cmake/embed.cmake
        VERBATIM)
    target_sources(dw_server PRIVATE ${name}.c)
endfunction()

embed(dw_web_files web *.html *.js *.css *.svg)
embed(dw_openapi_files server/openapi *.json)

add_executable(duewheel cli/main.c)
target_link_libraries(duewheel PRIVATE dw_cli)
# With the C library's allocator the engine takes a third longer. Sanitizers bring their own.
if(jemalloc_FOUND AND NOT DUEWHEEL_SANITIZE)
    # Only the libraries call malloc(), so the linker would take jemalloc for unused.
    target_link_options(duewheel PRIVATE LINKER:--no-as-needed)
    target_link_libraries(duewheel PRIVATE PkgConfig::jemalloc)
endif()

include(cmake/install.cmake)

if(DUEWHEEL_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
