/* What the runtime cannot do in JavaScript, or not quickly. See runtime/inside/native.d.ts. */
#include <string.h>

#include "world.h"

static const char REPLACEMENT[] = "\ufffd";

NATIVE(public_random) {
  return JS_NewFloat64(context, (draw_public_bits(world_of(context)) >> 11) * 0x1p-53);
}

NATIVE(drain) {
  JSRuntime *runtime = JS_GetRuntime(context);
  JSContext *ran;
  for (int status; (status = JS_ExecutePendingJob(runtime, &ran));)
    if (status < 0)
      return JS_EXCEPTION;
  return JS_UNDEFINED;
}

NATIVE(to_utf8) {
  size_t size;
  const char *text = JS_ToCStringLen(context, &size, arguments[0]);
  if (!text)
    return JS_EXCEPTION;
  JSValue bytes = JS_NewUint8ArrayCopy(context, (const uint8_t *)text, size);
  JS_FreeCString(context, text);
  return bytes;
}

/* Returns the length of the first character, or minus that of the ill-formed bytes which one
 * replacement character stands for. */
static int measure_character(const uint8_t *bytes, size_t size) {
  uint8_t first = bytes[0];
  if (first < 0x80)
    return 1;
  if (first < 0xc2 || first > 0xf4)
    return -1;
  int length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  uint8_t low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
  uint8_t high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
  for (int index = 1; index < length; index++, low = 0x80, high = 0xbf)
    if ((size_t)index == size || bytes[index] < low || bytes[index] > high)
      return -index;
  return length;
}

NATIVE(from_utf8) {
  size_t size, at = 0;
  const uint8_t *bytes = JS_GetUint8Array(context, &size, arguments[0]);
  if (!bytes)
    return JS_EXCEPTION;
  for (int length; at < size && (length = measure_character(bytes + at, size - at)) > 0;)
    at += (size_t)length;
  if (at == size)
    return JS_NewStringLen(context, (const char *)bytes, size);
  if (JS_ToBool(context, arguments[1]))
    return JS_ThrowTypeError(context, "The encoded data was not valid for encoding utf-8");
  char *mended = js_malloc(context, size * strlen(REPLACEMENT)), *end = mended;
  for (at = 0; at < size;) {
    int length = measure_character(bytes + at, size - at);
    end = length > 0 ? mempcpy(end, bytes + at, (size_t)length)
                     : mempcpy(end, REPLACEMENT, strlen(REPLACEMENT));
    at += (size_t)(length > 0 ? length : -length);
  }
  JSValue string = JS_NewStringLen(context, mended, (size_t)(end - mended));
  js_free(context, mended);
  return string;
}

void add_helper_functions(JSContext *context, JSValueConst native) {
  static const JSCFunctionListEntry functions[] = {
      JS_CFUNC_DEF("random", 0, public_random),
      JS_CFUNC_DEF("drain", 0, drain),

      JS_CFUNC_DEF("toUtf8", 1, to_utf8),
      JS_CFUNC_DEF("fromUtf8", 2, from_utf8),
  };
  JS_SetPropertyFunctionList(context, native, functions, sizeof functions / sizeof *functions);
}
