// A cloud function that calls those of cloud_echo.c. Each request to it is two numbers. It fails
// unless every answer is right.
#include <cleave/function.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 1024, MOST_IN_FLIGHT = 1024 };

static struct cleave_flow *flows[MOST_IN_FLIGHT];
static uint64_t body[BYTES / sizeof(uint64_t)], reply[BYTES / sizeof(uint64_t)];

static bool read_numbers(const struct cleave_request *request, uint64_t *first, uint64_t *width) {
  char *rest;
  *first = strtoull(request->body, &rest, 10);
  *width = strtoull(rest, nullptr, 10);
  return *width >= 1 && *width <= MOST_IN_FLIGHT;
}

static struct cleave_flow *ask(const char *to, uint64_t number) {
  body[0] = number;
  return cleave_ask(to, "echo", body, BYTES);
}

static bool is_answered(struct cleave_flow *flow, uint64_t number) {
  const void *answer;
  size_t size;
  const bool is_right = flow && cleave_await(flow, &answer, &size) == 0 && size == BYTES &&
                        memcmp(answer, &number, sizeof number) == 0;
  cleave_flow_free(flow);
  return is_right;
}

static int call_in_turn(uint64_t count) {
  for (uint64_t i = 0; i < count; i++) {
    body[0] = i;
    if (cleave_call("echo", "echo", body, BYTES, reply, BYTES) != BYTES || reply[0] != i)
      return 1;
  }
  return 0;
}

// Makes `count` requests, with `width` in flight.
static int repeat(struct cleave_request *request, void *) {
  uint64_t count, width;
  if (!read_numbers(request, &count, &width))
    return 1;
  if (width == 1)
    return call_in_turn(count);
  bool is_right = true;
  for (uint64_t i = 0; i < count + width; i++) {
    if (i >= width)
      is_right &= is_answered(flows[i % width], i - width);
    if (i < count)
      flows[i % width] = ask("echo", i);
  }
  return !is_right;
}

// Calls `width` instances at once, from `first` on.
static int fan_out(struct cleave_request *request, void *) {
  uint64_t first, width;
  if (!read_numbers(request, &first, &width))
    return 1;
  for (uint64_t i = 0; i < width; i++) {
    char to[32];
    snprintf(to, sizeof to, "echo/%ju", (uintmax_t)(first + i));
    flows[i] = ask(to, i);
  }
  bool is_right = true;
  for (uint64_t i = 0; i < width; i++)
    is_right &= is_answered(flows[i], i);
  return !is_right;
}

void cleave_function_init(void) {
  cleave_on("repeat", repeat, nullptr);
  cleave_on("fan-out", fan_out, nullptr);
}
