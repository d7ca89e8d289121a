/* The enclave's entry: starts an interpreter for each world, on its part of the bundle. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#include "bundle.h"
#include "world.h"

/* For the C functions that run below the interpreter's last check. */
enum { STACK_RESERVE = 256 << 10 };
enum { BILLION = 1000000000 };

extern const char cleave_script_bundle[];

/* An error that a script could catch would come in one world and not in the other. */
static void *or_stop(void *block) {
  if (!block)
    cleave_script_stop(CLEAVE_OUT_OF_MEMORY, 0, 0);
  return block;
}

static void *allocate_zeros(void *, size_t count, size_t size) {
  return or_stop(calloc(count, size));
}
static void *allocate(void *, size_t size) { return or_stop(malloc(size)); }
static void deallocate(void *, void *block) { free(block); }
static void *reallocate(void *, void *block, size_t size) { return or_stop(realloc(block, size)); }
static size_t size_of(const void *block) { return malloc_usable_size((void *)block); }

/* SplitMix64. */
uint64_t draw_public_bits(struct world *world) {
  uint64_t bits =
      cleave_script_seed() + ((world->events << 36) + ++world->draws) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

static int seed_hashes(void *world, uint8_t *bytes, size_t size) {
  while (size--)
    *bytes++ = (uint8_t)draw_public_bits(world);
  return 0;
}

/* The Makefile gives QuickJS these in place of the C library's. */
int frozen_gettimeofday(struct timeval *time, void *) {
  uint64_t now = cleave_script_time();
  *time = (struct timeval){(time_t)(now / BILLION), (suseconds_t)(now % BILLION / 1000)};
  return 0;
}

int frozen_clock_gettime(clockid_t, struct timespec *time) {
  uint64_t now = cleave_script_steady_time();
  *time = (struct timespec){(time_t)(now / BILLION), (long)(now % BILLION)};
  return 0;
}

static JSContext *new_context(struct world *world) {
  static const JSMallocFunctions allocator = {allocate_zeros, allocate, deallocate, reallocate,
                                              size_of};
  JSRuntimeOptions options = {JS_RUNTIME_OPTIONS_VERSION, &allocator, NULL, seed_hashes, world};
  JSRuntime *runtime = or_stop(JS_NewRuntime3(&options));
  size_t stack = cleave_script_stack_left();
  JS_SetMaxStackSize(runtime, stack > 2 * STACK_RESERVE ? stack - STACK_RESERVE : stack / 2);
  JSContext *context = or_stop(JS_NewContext(runtime));
  JS_SetContextOpaque(context, world);
  JSValue object = JS_NewObject(context), array = JS_NewArray(context);
  world->codec = (struct codec){.context = context,
                                .object_class = JS_GetClassID(object),
                                .object_prototype = JS_GetPrototype(context, object),
                                .array_prototype = JS_GetPrototype(context, array),
                                .create = JS_UNDEFINED,
                                .fill = JS_UNDEFINED,
                                .is_unknown = JS_UNDEFINED};
  JS_FreeValues(context, object, array);
  return context;
}

/* Returns what a script threw, or undefined. */
static JSValue run_scripts(JSContext *context, uint32_t world) {
  uint64_t size;
  memcpy(&size, cleave_script_bundle, sizeof size);
  const uint8_t *at = (const uint8_t *)cleave_script_bundle + sizeof size, *end = at + size;
  for (struct script_header header; at < end; at += header.size) {
    memcpy(&header, at, sizeof header);
    at += sizeof header;
    if (!(header.worlds & world))
      continue;
    JSValue code = JS_ReadObject(context, at, header.size, JS_READ_OBJ_BYTECODE);
    JSValue result = JS_IsException(code) ? code : JS_EvalFunction(context, code);
    if (JS_IsException(result))
      return JS_GetException(context);
    JS_FreeValue(context, result);
  }
  return JS_UNDEFINED;
}

/* The host's first message only wakes the enclave. */
static void run_world(struct cleave_bytes) {
  struct world world = {};
  JSContext *context = new_context(&world);
  bool is_secret = cleave_script_is_secret();
  JSValue native = JS_NewObject(context);
  JS_SetPropertyStr(context, native, "isSecret", JS_NewBool(context, is_secret));
  add_event_functions(context, native);
  add_snapshot_functions(context, native);
  add_rejection_functions(context, native);
  add_helper_functions(context, native);
  JS_SetPropertyStr(context, JS_GetGlobalObject(context), "$native", JS_DupValue(context, native));
  JSValue failure = run_scripts(context, is_secret ? SECRET_WORLD : PUBLIC_WORLD);
  JS_Call(context, JS_GetPropertyStr(context, native, "main"), JS_UNDEFINED, 1, &failure);
  cleave_script_stop(CLEAVE_RUNTIME_FAILED, 0, 0);
}

void cleave_enclave_entry(unsigned entry) { cleave_script_run(entry, run_world, run_world); }
