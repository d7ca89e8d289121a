/* Keeps the rejected promises that have no handler, for runtime/inside/rejections.js. It calls no
 * JavaScript, since a promise can be rejected when the stack is full. */
#include <string.h>

#include "world.h"

/* `is_handled`: a promise that had no handler has got one. */
static void track(JSContext *context, JSValueConst promise, JSValueConst, bool is_handled, void *) {
  struct rejections *list = &world_of(context)->rejections;
  for (size_t index = list->count; is_handled && index--;) {
    struct rejection *it = &list->items[index];
    if (JS_VALUE_GET_PTR(it->promise) != JS_VALUE_GET_PTR(promise))
      continue;
    JS_FreeValue(context, it->promise);
    memmove(it, it + 1, (--list->count - index) * sizeof *it);
    return;
  }
  if (list->count == list->capacity) {
    list->capacity = 2 * list->capacity + 8;
    list->items = js_realloc(context, list->items, list->capacity * sizeof *list->items);
  }
  list->items[list->count++] = (struct rejection){JS_DupValue(context, promise), is_handled};
}

NATIVE(take_rejections) {
  struct rejections *list = &world_of(context)->rejections;
  JSValue taken = JS_NewArray(context);
  for (uint32_t index = 0; index < list->count; index++) {
    struct rejection it = list->items[index];
    JSValue parts[] = {it.promise, JS_NewBool(context, it.is_handled),
                       JS_PromiseResult(context, it.promise)};
    JSValue entry = JS_NewArrayFrom(context, sizeof parts / sizeof *parts, parts);
    JS_DefinePropertyValueUint32(context, taken, index, entry, JS_PROP_C_W_E);
  }
  list->count = 0;
  return taken;
}

void add_rejection_functions(JSContext *context, JSValueConst native) {
  static const JSCFunctionListEntry functions[] = {
      JS_CFUNC_DEF("takeRejections", 0, take_rejections),
  };
  JS_SetPropertyFunctionList(context, native, functions, sizeof functions / sizeof *functions);
  JS_SetHostPromiseRejectionTracker(JS_GetRuntime(context), track, nullptr);
}
