#include "unit.h"

int main(void) { return number_tests() + container_tests() + array_tests() + api_tests() != 0; }
