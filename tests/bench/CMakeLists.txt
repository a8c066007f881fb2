add_executable(bench_floor floor.c tool.c)
add_executable(bench_load load.c connection.c tool.c)
add_executable(bench_receiver receiver.c connection.c tool.c)

target_link_libraries(bench_floor PRIVATE PkgConfig::glib-2.0 PkgConfig::sqlite3)
target_link_libraries(bench_load PRIVATE PkgConfig::glib-2.0)
target_link_libraries(bench_receiver PRIVATE PkgConfig::glib-2.0)

add_custom_target(bench_tools DEPENDS bench_floor bench_load bench_receiver)
