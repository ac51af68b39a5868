pentacl_add_test(cli_cases test_cases.c LIBRARIES pentacl_cli)

# The program is tested as scripts use it, on files that NumPy writes and reads.
foreach(candidate python3 /usr/bin/python3)
    execute_process(COMMAND ${candidate} -c "import sys, numpy; print(sys.executable, end='')"
        RESULT_VARIABLE failed OUTPUT_VARIABLE python ERROR_QUIET)
    if(NOT failed)
        break()
    endif()
endforeach()
if(failed)
    message(STATUS "No python3 has NumPy, so the tests of the pentacl program are disabled")
    set(python python3)
endif()

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
    get_filename_component(module "${script}" NAME_WE)
    string(REGEX REPLACE "^test_" "cli_" name "${module}")
    add_test(NAME ${name} COMMAND "${python}" -B -m unittest ${module}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(${name} PROPERTIES
        ENVIRONMENT "PENTACL_PROGRAM=$<TARGET_FILE:pentacl_program>"
        DISABLED "$<BOOL:${failed}>")
endforeach()
