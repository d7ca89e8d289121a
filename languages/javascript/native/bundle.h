/* A bundle is a series of scripts in bytecode, each after its header. */
#pragma once

#include <stdint.h>

enum { PUBLIC_WORLD = 1, SECRET_WORLD = 2 };

struct script_header {
  uint32_t worlds, size;
};
