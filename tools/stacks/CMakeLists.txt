add_executable(save_programs save_programs.c)
target_link_libraries(save_programs PRIVATE pentacl_cli)
target_link_options(save_programs PRIVATE LINKER:--wrap=clBuildProgram)
set_target_properties(save_programs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
