add_library(pentacl_shim SHARED
    commands.c devices.c forward.c identity.c objects.c programs.c sources.c)
target_include_directories(pentacl_shim PUBLIC ${PROJECT_SOURCE_DIR}/tests ${OpenCL_INCLUDE_DIRS})
target_compile_definitions(pentacl_shim PRIVATE _XOPEN_SOURCE=700)
target_link_libraries(pentacl_shim PRIVATE ${CMAKE_DL_LIBS})

add_executable(list_devices list_devices.c)
target_link_libraries(list_devices PRIVATE pentacl_shim)
