/* One of the enclave's two interpreters. */
#pragma once

#include "codec.h"

struct rejection {
  JSValue promise;
  bool is_handled;
};

struct rejections {
  struct rejection *items;
  size_t count, capacity;
};

struct world {
  struct codec codec;
  /* The message that was last encoded. */
  struct cleave_writer outgoing;
  /* More hooks. runtime/inside/native.d.ts describes them all. */
  JSValue halt, callee, contents, releasable;
  /* `Math.random` starts afresh at each event, so a loop that only one world runs does not put
   * them out of step. */
  uint64_t events, draws;
  struct rejections rejections;
};

/* These add to the object that runtime/inside/native.d.ts describes. */
void add_event_functions(JSContext *, JSValueConst native);
void add_snapshot_functions(JSContext *, JSValueConst native);
void add_rejection_functions(JSContext *, JSValueConst native);
void add_helper_functions(JSContext *, JSValueConst native);

/* The same in both worlds, and not secret. */
uint64_t draw_public_bits(struct world *);

static inline struct world *world_of(JSContext *context) { return JS_GetContextOpaque(context); }

#define NATIVE(name)                                                                               \
  static JSValue name(JSContext *context, [[maybe_unused]] JSValueConst receiver,                  \
                      [[maybe_unused]] int count, [[maybe_unused]] JSValueConst *arguments)
