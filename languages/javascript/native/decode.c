/* Reads values from bytes that may be anything. */
#include <string.h>

#include "codec.h"

/* The head of a value at the deepest level may be a list with a class in it. */
enum { DEEPEST_TOKEN = CLEAVE_DEEPEST_NESTING + 2 };

struct decoder {
  const struct codec *codec;
  JSContext *context;
  struct cleave_bytes rest;
  JSValueConst sent;
  JSValue objects;
  uint32_t count;
};

static JSValue take_value(struct decoder *, unsigned depth);

static JSValue malformed(const struct decoder *decoder) {
  return JS_ThrowTypeError(decoder->context, "a message is malformed");
}

static JSValue numbered(struct decoder *decoder, JSValue object) {
  JSContext *context = decoder->context;
  if (!decoder->count)
    decoder->objects = JS_NewArray(context);
  JS_SetPropertyUint32(context, decoder->objects, decoder->count++, JS_DupValue(context, object));
  return object;
}

static JSValue abandon(const struct decoder *decoder, JSValue unfinished) {
  JS_FreeValue(decoder->context, unfinished);
  return JS_EXCEPTION;
}

static JSValue take_elements(struct decoder *decoder, JSValue array, uint64_t count,
                             unsigned depth) {
  for (uint32_t index = 0; index < count; index++) {
    JSValue element = take_value(decoder, depth);
    if (JS_IsException(element) ||
        JS_SetPropertyUint32(decoder->context, array, index, element) < 0)
      return abandon(decoder, array);
  }
  return array;
}

/* Fields are defined and not assigned, so "__proto__" is a key like any other. */
static JSValue take_fields(struct decoder *decoder, JSValue object, uint64_t count,
                           unsigned depth) {
  JSContext *context = decoder->context;
  while (count--) {
    JSValue key = take_value(decoder, depth);
    JSValue value = JS_IsString(key) ? take_value(decoder, depth) : malformed(decoder);
    bool is_defined = !JS_IsException(value);
    if (is_defined) {
      JSAtom atom = JS_ValueToAtom(context, key);
      is_defined = JS_DefinePropertyValue(context, object, atom, value, JS_PROP_C_W_E) > 0;
      JS_FreeAtom(context, atom);
    }
    JS_FreeValue(context, key);
    if (!is_defined)
      return abandon(decoder, object);
  }
  return object;
}

static JSValue take_known(struct decoder *decoder, JSValueConst objects) {
  struct cleave_token number;
  if (cleave_take(&decoder->rest, &number) != CLEAVE_INTEGER || !JS_IsArray(objects))
    return malformed(decoder);
  int64_t count;
  if (JS_GetLength(decoder->context, objects, &count) || number.integer < 0 ||
      number.integer >= count)
    return malformed(decoder);
  return JS_GetPropertyInt64(decoder->context, objects, number.integer);
}

static JSValue take_utf16(struct decoder *decoder) {
  struct cleave_token bytes;
  if (cleave_take(&decoder->rest, &bytes) != CLEAVE_BYTES || bytes.count % 2)
    return malformed(decoder);
  uint16_t *aligned =
      memcpy(js_malloc(decoder->context, bytes.count + 1), bytes.start, bytes.count);
  JSValue string = JS_NewStringUTF16(decoder->context, aligned, bytes.count / 2);
  js_free(decoder->context, aligned);
  return string;
}

static JSValue take_head(struct decoder *decoder, unsigned depth) {
  struct cleave_bytes ahead = decoder->rest;
  struct cleave_token bytes;
  if (cleave_take(&ahead, &bytes) != CLEAVE_BYTES)
    return take_value(decoder, depth);
  decoder->rest = ahead;
  return JS_NewArrayBufferCopy(decoder->context, bytes.start, bytes.count);
}

static JSValue take_body(struct decoder *decoder, JSValue object, unsigned depth) {
  JSContext *context = decoder->context;
  struct cleave_token array;
  if (cleave_take(&decoder->rest, &array) != CLEAVE_ARRAY) {
    malformed(decoder);
    return abandon(decoder, object);
  }
  if (!array.count)
    return object;
  JSValue body = take_elements(decoder, JS_NewArray(context), array.count, depth);
  if (JS_IsException(body))
    return abandon(decoder, object);
  JSValue outcome =
      JS_Call(context, decoder->codec->fill, JS_UNDEFINED, 2, (JSValue[]){object, body});
  JS_FreeValues(context, body, outcome);
  return JS_IsException(outcome) ? abandon(decoder, object) : object;
}

static JSValue take_tagged(struct decoder *decoder, uint64_t tag, unsigned depth) {
  JSContext *context = decoder->context;
  if (tag == TAG_EARLIER || tag == TAG_ARGUMENT)
    return take_known(decoder, tag == TAG_EARLIER ? decoder->objects : decoder->sent);
  if (tag == TAG_UTF16)
    return take_utf16(decoder);
  if (tag < FIRST_COPY || tag > UINT8_MAX)
    return malformed(decoder);
  JSValue head = take_head(decoder, depth);
  if (JS_IsException(head))
    return head;
  JSValue value = JS_Call(context, decoder->codec->create, JS_UNDEFINED, 2,
                          (JSValue[]){JS_NewInt32(context, (int32_t)tag), head});
  JS_FreeValue(context, head);
  if (JS_IsException(value) || tag >= FIRST_REFERENCE)
    return value;
  return take_body(decoder, numbered(decoder, value), depth);
}

/* It is uninitialized for any other token. */
static JSValue scalar_of(JSContext *context, enum cleave_token_kind kind,
                         const struct cleave_token *token) {
  switch (kind) {
  case CLEAVE_INTEGER:
    return JS_NewInt64(context, token->integer);
  case CLEAVE_FLOAT:
    return JS_NewFloat64(context, token->real);
  case CLEAVE_TEXT:
    return JS_NewStringLen(context, (const char *)token->start, token->count);
  case CLEAVE_SIMPLE:
    return token->count == CLEAVE_UNDEFINED ? JS_UNDEFINED
           : token->count == CLEAVE_NULL    ? JS_NULL
                                            : JS_NewBool(context, token->count == CLEAVE_TRUE);
  default:
    return JS_UNINITIALIZED;
  }
}

static JSValue take_value(struct decoder *decoder, unsigned depth) {
  JSContext *context = decoder->context;
  struct cleave_token token;
  enum cleave_token_kind kind = cleave_take(&decoder->rest, &token);
  switch (depth++ > DEEPEST_TOKEN ? CLEAVE_MALFORMED : kind) {
  case CLEAVE_ARRAY:
    return take_elements(decoder, numbered(decoder, JS_NewArray(context)), token.count, depth);
  case CLEAVE_MAP:
    return take_fields(decoder, numbered(decoder, JS_NewObject(context)), token.count, depth);
  case CLEAVE_TAG:
    return take_tagged(decoder, token.count, depth);
  case CLEAVE_MALFORMED:
  case CLEAVE_BYTES:
    return malformed(decoder);
  default:
    return scalar_of(context, kind, &token);
  }
}

int decode_scalars(const struct codec *codec, struct cleave_bytes rest, int kind, int64_t *subject,
                   JSValue *scalars, int capacity) {
  struct cleave_token token;
  if (cleave_take(&rest, &token) != CLEAVE_INTEGER || token.integer != kind ||
      cleave_take(&rest, &token) != CLEAVE_INTEGER)
    return -1;
  *subject = token.integer;
  for (int count = 0;; count++) {
    if (!rest.size)
      return count;
    JSValue scalar = count < capacity
                         ? scalar_of(codec->context, cleave_take(&rest, &token), &token)
                         : JS_UNINITIALIZED;
    if (JS_IsUninitialized(scalar) || JS_IsException(scalar)) {
      while (count)
        JS_FreeValue(codec->context, scalars[--count]);
      return -1;
    }
    scalars[count] = scalar;
  }
}

JSValue decode_message(const struct codec *codec, struct cleave_bytes bytes, JSValueConst sent) {
  JSContext *context = codec->context;
  struct decoder decoder = {codec, context, bytes, JS_UNDEFINED, JS_UNDEFINED, 0};
  struct cleave_token kind, subject;
  if (cleave_take(&decoder.rest, &kind) != CLEAVE_INTEGER ||
      cleave_take(&decoder.rest, &subject) != CLEAVE_INTEGER)
    return malformed(&decoder);
  if (kind.integer < 0)
    decoder.sent = sent;
  JSValue items = JS_NewArray(context);
  for (uint32_t index = 0; decoder.rest.size; index++) {
    JSValue item = take_value(&decoder, 0);
    if (JS_IsException(item) || JS_SetPropertyUint32(context, items, index, item) < 0) {
      JS_FreeValues(context, items, decoder.objects);
      return JS_EXCEPTION;
    }
  }
  JSValue parts[] = {JS_NewInt64(context, kind.integer), JS_NewInt64(context, subject.integer),
                     items, decoder.objects};
  return JS_NewArrayFrom(context, sizeof parts / sizeof *parts, parts);
}
