/* Finds the arguments that a call has changed. See runtime/inside/native.d.ts. */
#include <string.h>

#include "world.h"

static uint32_t length_of(JSContext *context, JSValueConst array) {
  int64_t length = 0;
  JS_GetLength(context, array, &length);
  return (uint32_t)length;
}

static JSValue fields_of(JSContext *context, JSValueConst object) {
  JSPropertyEnum *names;
  uint32_t count;
  if (JS_GetOwnPropertyNames(context, &names, &count, object,
                             JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY))
    return JS_EXCEPTION;
  JSValue *fields = js_malloc(context, (2ul * count + 1) * sizeof *fields), *end = fields;
  bool has_thrown = false;
  for (uint32_t index = 0; index < count && !has_thrown; index++) {
    *end++ = JS_AtomToValue(context, names[index].atom);
    has_thrown = JS_IsException(*end++ = JS_GetProperty(context, object, names[index].atom));
  }
  JSValue list = JS_NewArrayFrom(context, (int)(end - fields), fields);
  js_free(context, fields);
  JS_FreePropertyEnum(context, names, count);
  if (!has_thrown)
    return list;
  JS_FreeValue(context, list);
  return JS_EXCEPTION;
}

/* Only for an array that was just decoded, and so has no accessor. */
static JSValue elements_of(JSContext *context, JSValueConst array) {
  uint32_t count = length_of(context, array);
  JSValue *elements = js_malloc(context, (count + 1ul) * sizeof *elements);
  for (uint32_t index = 0; index < count; index++)
    elements[index] = JS_GetPropertyUint32(context, array, index);
  JSValue list = JS_NewArrayFrom(context, (int)count, elements);
  js_free(context, elements);
  return list;
}

static JSValue contents_of(JSContext *context, JSValueConst object) {
  struct world *world = world_of(context);
  if (JS_IsArray(object))
    return elements_of(context, object);
  return is_literal(&world->codec, object)
             ? fields_of(context, object)
             : JS_Call(context, world->contents, JS_UNDEFINED, 1, &object);
}

static bool same_elements(JSContext *context, JSValueConst left, JSValueConst right) {
  uint32_t count = length_of(context, left);
  bool is_same = count == length_of(context, right);
  for (uint32_t index = 0; is_same && index < count; index++) {
    JSValue one = JS_GetPropertyUint32(context, left, index);
    JSValue other = JS_GetPropertyUint32(context, right, index);
    is_same = JS_IsSameValue(context, one, other);
    JS_FreeValue(context, one);
    JS_FreeValue(context, other);
  }
  return is_same;
}

static bool same_contents(JSContext *context, JSValueConst left, JSValueConst right) {
  if (JS_IsArray(left))
    return same_elements(context, left, right);
  size_t size, other_size;
  const uint8_t *one = JS_GetUint8Array(context, &size, left);
  const uint8_t *other = JS_GetUint8Array(context, &other_size, right);
  return one && other && size == other_size && !memcmp(one, other, size);
}

NATIVE(snapshot) {
  JSValue snapshots = JS_NewArray(context);
  for (uint32_t number = 0, all = length_of(context, arguments[0]); number < all; number++) {
    JSValue object = JS_GetPropertyUint32(context, arguments[0], number);
    JSValue contents = contents_of(context, object);
    JS_FreeValue(context, object);
    if (JS_IsException(contents)) {
      JS_FreeValue(context, snapshots);
      return contents;
    }
    if (!JS_IsArray(contents)) {
      JSValue view = contents;
      size_t size = 0;
      const uint8_t *bytes = JS_GetUint8Array(context, &size, view);
      contents = JS_NewUint8ArrayCopy(context, bytes, size);
      JS_FreeValue(context, view);
    }
    JS_SetPropertyUint32(context, snapshots, number, contents);
  }
  return snapshots;
}

/* What fails to be read counts as changed, and fails again when the runtime reads it. */
static bool has_changed(JSContext *context, JSValueConst object, JSValueConst before) {
  if (is_unknown(&world_of(context)->codec, object))
    return true;
  JSValue now = JS_IsArray(object) ? JS_DupValue(context, object) : contents_of(context, object);
  bool is_same = !JS_IsException(now) && same_contents(context, now, before);
  JS_FreeValue(context, now);
  return !is_same;
}

NATIVE(changed) {
  JSValue numbers = JS_NewArray(context);
  uint32_t found = 0;
  for (uint32_t number = 0, all = length_of(context, arguments[0]); number < all; number++) {
    JSValue object = JS_GetPropertyUint32(context, arguments[0], number);
    JSValue before = JS_GetPropertyUint32(context, arguments[1], number);
    if (has_changed(context, object, before))
      JS_SetPropertyUint32(context, numbers, found++, JS_NewUint32(context, number));
    JS_FreeValue(context, object);
    JS_FreeValue(context, before);
  }
  return numbers;
}

NATIVE(collect) {
  JS_RunGC(JS_GetRuntime(context));
  return JS_UNDEFINED;
}

void add_snapshot_functions(JSContext *context, JSValueConst native) {
  static const JSCFunctionListEntry functions[] = {
      JS_CFUNC_DEF("snapshot", 1, snapshot),
      JS_CFUNC_DEF("changed", 2, changed),
      JS_CFUNC_DEF("collect", 0, collect),
  };
  JS_SetPropertyFunctionList(context, native, functions, sizeof functions / sizeof *functions);
}
