#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Each gives how many of its tests failed. */
int number_tests(void);
int container_tests(void);
int array_tests(void);
int api_tests(void);
