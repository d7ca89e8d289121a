/* A map in two enclaves: "keys" knows the names, "values" the contents, and neither knows both. */
#pragma once

#include <cleave/message.h>

enum { SLOTS = 1024, MOST_BYTES = 256 };

enum {
  /* Host to "keys": a name. */
  PUT,
  GET,
  /* "keys" to "values": the name's slot, or SLOTS if it has none. */
  STORE,
  FETCH,
  /* Host to "values" after a PUT, and back after a GET. Empty if there is none. */
  CONTENTS,
  /* "values" to the host, after a PUT: 1 if it was stored. */
  STORED,
};
