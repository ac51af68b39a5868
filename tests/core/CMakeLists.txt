pentacl_add_test(core test_core.c LIBRARIES pentacl_reference LABELS runtime)
