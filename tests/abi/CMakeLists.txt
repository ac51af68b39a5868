# A sanitizer or a coverage build may export symbols of its own.
find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND NOT CMAKE_C_FLAGS MATCHES "sanitize|coverage")
    add_test(NAME abi COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_abi.py
             $<TARGET_FILE:pentacl_shared> --compiler ${CMAKE_C_COMPILER})
    set_tests_properties(abi PROPERTIES LABELS runtime)
endif()
