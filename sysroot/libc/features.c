#include "vector.h"

bool __cleave_has_avx2;
