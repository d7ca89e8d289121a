/* Writes values. Whatever is not a scalar, an array or a plain object is left to `describe`. */
#include <math.h>
#include <string.h>

#include "codec.h"

/* An object that has been written. The arguments of a call have the complement of their number. */
struct seen {
  const void *object;
  int64_t number;
};

struct encoder {
  const struct codec *codec;
  JSContext *context;
  struct cleave_writer *writer;
  JSValueConst describe, known;
  /* It also keeps the addresses in `table` from being reused. */
  JSValue objects;
  uint32_t count;
  struct seen *table;
  size_t capacity, used;
};

struct field {
  JSValue key, value;
};

static bool put_value(struct encoder *, JSValueConst, unsigned depth);

static struct seen *slot_of(const struct encoder *encoder, const void *object) {
  size_t index = (uintptr_t)object * 0x9e3779b97f4a7c15 >> 32;
  for (;; index++) {
    struct seen *slot = &encoder->table[index & (encoder->capacity - 1)];
    if (!slot->object || slot->object == object)
      return slot;
  }
}

/* The world's allocator stops the enclave when it fails, here and below. */
static void grow_table(struct encoder *encoder) {
  struct seen *old = encoder->table;
  size_t old_capacity = encoder->capacity;
  encoder->capacity = old ? 4 * old_capacity : 16;
  encoder->table = js_calloc(encoder->context, encoder->capacity, sizeof *old);
  for (size_t index = 0; index < old_capacity; index++)
    if (old[index].object)
      *slot_of(encoder, old[index].object) = old[index];
  js_free(encoder->context, old);
}

static void remember(struct encoder *encoder, JSValueConst object, int64_t number) {
  if (2 * ++encoder->used > encoder->capacity)
    grow_table(encoder);
  *slot_of(encoder, JS_VALUE_GET_PTR(object)) = (struct seen){JS_VALUE_GET_PTR(object), number};
}

/* Most messages have no object, and never get here. */
static void start_table(struct encoder *encoder) {
  grow_table(encoder);
  int64_t count = 0;
  if (JS_IsArray(encoder->known))
    JS_GetLength(encoder->context, encoder->known, &count);
  for (int64_t number = 0; number < count; number++) {
    JSValue object = JS_GetPropertyInt64(encoder->context, encoder->known, number);
    remember(encoder, object, ~number);
    JS_FreeValue(encoder->context, object);
  }
}

bool is_unknown(const struct codec *codec, JSValueConst value) {
  if (JS_IsUndefined(codec->is_unknown))
    return false;
  JSValue answer = JS_Call(codec->context, codec->is_unknown, JS_UNDEFINED, 1, &value);
  return JS_VALUE_GET_TAG(answer) != JS_TAG_BOOL || JS_VALUE_GET_BOOL(answer);
}

static bool check_known(const struct encoder *encoder, JSValueConst value) {
  if (!is_unknown(encoder->codec, value))
    return true;
  JS_Throw(encoder->context, JS_DupValue(encoder->context, value));
  return false;
}

/* A spoiled object cannot be copied. It can be lent, since its handle says nothing of its fields.
 */
static bool begin_copy(struct encoder *encoder, JSValueConst object) {
  JSContext *context = encoder->context;
  if (!encoder->count)
    encoder->objects = JS_NewArray(context);
  remember(encoder, object, encoder->count);
  JS_SetPropertyUint32(context, encoder->objects, encoder->count++, JS_DupValue(context, object));
  return check_known(encoder, object);
}

/* Equal numbers must give equal bytes, however each world holds them. */
static void put_number(struct cleave_writer *writer, double number) {
  if (number >= INT32_MIN && number <= INT32_MAX && (int32_t)number == number &&
      (number != 0 || !signbit(number)))
    cleave_put_integer(writer, (int32_t)number);
  else
    cleave_put_float(writer, isnan(number) ? NAN : number);
}

static bool has_surrogate(const char *text, size_t size) {
  for (const char *at = text; (at = memchr(at, 0xed, size - (size_t)(at - text))); at++)
    if ((uint8_t)at[1] >= 0xa0)
      return true;
  return false;
}

static bool put_string(struct encoder *encoder, JSValueConst string) {
  size_t size;
  const char *text = JS_ToCStringLen(encoder->context, &size, string);
  if (!text)
    return false;
  bool is_utf8 = !has_surrogate(text, size);
  if (is_utf8)
    cleave_put_text(encoder->writer, text, size);
  JS_FreeCString(encoder->context, text);
  if (is_utf8)
    return true;
  const uint16_t *units = JS_ToCStringLenUTF16(encoder->context, &size, string);
  if (!units)
    return false;
  cleave_put_tag(encoder->writer, TAG_UTF16);
  cleave_put_bytes(encoder->writer, units, size * sizeof *units);
  JS_FreeCStringUTF16(encoder->context, units);
  return true;
}

static bool put_elements(struct encoder *encoder, JSValueConst array, bool is_counted,
                         unsigned depth) {
  int64_t count;
  if (JS_GetLength(encoder->context, array, &count))
    return false;
  if (is_counted)
    cleave_put_array(encoder->writer, (size_t)count);
  bool is_written = true;
  for (uint32_t index = 0; is_written && index < count && !encoder->writer->failure; index++) {
    JSValue element = JS_GetPropertyUint32(encoder->context, array, index);
    is_written = put_value(encoder, element, depth);
    JS_FreeValue(encoder->context, element);
  }
  return is_written;
}

static bool put_head(struct encoder *encoder, JSValueConst head, unsigned depth) {
  if (JS_GetTypedArrayType(head) != JS_TYPED_ARRAY_UINT8)
    return put_value(encoder, head, depth);
  size_t size;
  const uint8_t *bytes = JS_GetUint8Array(encoder->context, &size, head);
  if (bytes)
    cleave_put_bytes(encoder->writer, bytes, size);
  return bytes;
}

static bool put_described(struct encoder *encoder, JSValueConst value, unsigned depth) {
  JSContext *context = encoder->context;
  JSValue form = JS_Call(context, encoder->describe, JS_UNDEFINED, 1, &value);
  if (JS_IsException(form))
    return false;
  int tag = JS_VALUE_GET_INT(JS_GetPropertyUint32(context, form, 0));
  JSValue head = JS_GetPropertyUint32(context, form, 1);
  cleave_put_tag(encoder->writer, (uint64_t)tag);
  bool is_written = put_head(encoder, head, depth);
  if (is_written && tag < FIRST_REFERENCE) {
    JSValue body = JS_GetPropertyUint32(context, form, 2);
    is_written = begin_copy(encoder, value) && put_elements(encoder, body, true, depth);
    JS_FreeValue(context, body);
  }
  JS_FreeValues(context, form, head);
  return is_written;
}

/* An object with a symbol, an accessor or a method is more than its data, and is described. */
static bool put_literal(struct encoder *encoder, JSValueConst object, unsigned depth) {
  JSContext *context = encoder->context;
  JSPropertyEnum *names;
  uint32_t count, taken = 0;
  if (JS_GetOwnPropertyNames(context, &names, &count, object,
                             JS_GPN_STRING_MASK | JS_GPN_SYMBOL_MASK))
    return false;
  struct field *fields = js_malloc(context, (count + 1) * sizeof *fields);
  bool is_data = true;
  for (uint32_t index = 0; is_data && index < count; index++) {
    JSPropertyDescriptor property;
    if (JS_GetOwnProperty(context, &property, object, names[index].atom) != 1)
      continue;
    JS_FreeValues(context, property.getter, property.setter);
    struct field field = {JS_AtomToValue(context, names[index].atom), property.value};
    is_data = !JS_IsSymbol(field.key);
    if (property.flags & JS_PROP_ENUMERABLE) {
      fields[taken++] = field;
      is_data &= !(property.flags & JS_PROP_GETSET) &&
                 (!JS_IsFunction(context, field.value) || is_unknown(encoder->codec, field.value));
    } else {
      JS_FreeValues(context, field.key, field.value);
    }
  }
  JS_FreePropertyEnum(context, names, count);
  if (is_data)
    cleave_put_map(encoder->writer, taken);
  bool is_written = is_data ? begin_copy(encoder, object) : put_described(encoder, object, depth);
  for (struct field *field = fields; field < fields + taken; field++) {
    if (is_data && is_written)
      is_written = put_string(encoder, field->key) && put_value(encoder, field->value, depth);
    JS_FreeValues(context, field->key, field->value);
  }
  js_free(context, fields);
  return is_written;
}

static bool has_prototype(JSContext *context, JSValueConst object, JSValueConst expected) {
  JSValue prototype = JS_GetPrototype(context, object);
  bool is_same = JS_IsSameValue(context, prototype, expected);
  JS_FreeValue(context, prototype);
  return is_same;
}

bool is_literal(const struct codec *codec, JSValueConst object) {
  return JS_GetClassID(object) == codec->object_class &&
         has_prototype(codec->context, object, codec->object_prototype);
}

static bool put_composite(struct encoder *encoder, JSValueConst value, unsigned depth) {
  JSContext *context = encoder->context;
  const struct codec *codec = encoder->codec;
  if ((JS_IsProxy(value) || JS_IsSymbol(value)) && !check_known(encoder, value))
    return false;
  if (!JS_IsObject(value))
    return put_described(encoder, value, depth);
  if (!encoder->table)
    start_table(encoder);
  const struct seen *seen = slot_of(encoder, JS_VALUE_GET_PTR(value));
  if (seen->object) {
    cleave_put_tag(encoder->writer, seen->number < 0 ? TAG_ARGUMENT : TAG_EARLIER);
    cleave_put_integer(encoder->writer, seen->number < 0 ? ~seen->number : seen->number);
    return true;
  }
  if (++depth > CLEAVE_DEEPEST_NESTING) {
    JS_ThrowRangeError(context, "data that crosses the boundary can be nested %d deep at most",
                       CLEAVE_DEEPEST_NESTING);
    return false;
  }
  if (JS_IsArray(value) && has_prototype(context, value, codec->array_prototype))
    return begin_copy(encoder, value) && put_elements(encoder, value, true, depth);
  if (is_literal(codec, value))
    return put_literal(encoder, value, depth);
  return put_described(encoder, value, depth);
}

static bool put_value(struct encoder *encoder, JSValueConst value, unsigned depth) {
  switch (JS_VALUE_GET_NORM_TAG(value)) {
  case JS_TAG_INT:
    cleave_put_integer(encoder->writer, JS_VALUE_GET_INT(value));
    return true;
  case JS_TAG_FLOAT64:
    put_number(encoder->writer, JS_VALUE_GET_FLOAT64(value));
    return true;
  case JS_TAG_BOOL:
    cleave_put_simple(encoder->writer, JS_VALUE_GET_BOOL(value) ? CLEAVE_TRUE : CLEAVE_FALSE);
    return true;
  case JS_TAG_NULL:
    cleave_put_simple(encoder->writer, CLEAVE_NULL);
    return true;
  case JS_TAG_UNDEFINED:
    cleave_put_simple(encoder->writer, CLEAVE_UNDEFINED);
    return true;
  case JS_TAG_STRING:
  case JS_TAG_STRING_ROPE:
    return put_string(encoder, value);
  case JS_TAG_EXCEPTION:
    return false;
  default:
    return put_composite(encoder, value, depth);
  }
}

static JSValue finish(struct encoder *encoder, bool is_written) {
  JSContext *context = encoder->context;
  if (encoder->table)
    js_free(context, encoder->table);
  if (is_written && !encoder->writer->failure)
    return encoder->objects;
  JS_FreeValue(context, encoder->objects);
  if (encoder->writer->failure == CLEAVE_NO_MEMORY)
    cleave_script_stop(CLEAVE_OUT_OF_MEMORY, 0, 0);
  return is_written ? JS_ThrowRangeError(context, "a message can have 1 GiB at most")
                    : JS_EXCEPTION;
}

JSValue encode_items(const struct codec *codec, struct cleave_writer *writer, JSValueConst items,
                     JSValueConst describe, JSValueConst known) {
  struct encoder encoder = {codec, codec->context, writer, describe, known, JS_UNDEFINED};
  return finish(&encoder, put_elements(&encoder, items, false, 0));
}

bool encode_value(const struct codec *codec, struct cleave_writer *writer, JSValueConst value,
                  JSValueConst describe) {
  struct encoder encoder = {codec, codec->context, writer, describe, JS_UNDEFINED, JS_UNDEFINED};
  JSValue objects = finish(&encoder, put_value(&encoder, value, 0));
  JS_FreeValue(codec->context, objects);
  return !JS_IsException(objects);
}
