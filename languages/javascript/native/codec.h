/* QuickJS's values on the wire. runtime/protocol/wire.js defines the format. */
#pragma once

#include <quickjs.h>

#include "script.h"

enum { TAG_EARLIER = 29, TAG_ARGUMENT = 128, TAG_UTF16, FIRST_COPY, FIRST_REFERENCE = 192 };
enum { THROWN = -2, RETURNED, CALL, CONCLUDE = 21 };

/* What the codec needs of one world. The hooks are functions of the runtime's. */
struct codec {
  JSContext *context;
  JSClassID object_class;
  JSValue object_prototype, array_prototype;
  JSValue create, fill;
  /* Undefined in the secret world. */
  JSValue is_unknown;
};

static inline bool is_scalar(JSValueConst value) {
  return !JS_IsObject(value) && !JS_IsSymbol(value) && !JS_IsBigInt(value) &&
         !JS_IsException(value);
}

bool is_unknown(const struct codec *, JSValueConst);
/* Whether it has `Object.prototype`, and no class of QuickJS's own. */
bool is_literal(const struct codec *, JSValueConst object);

/* Appends the elements of `items`, and returns the objects that were copied, or undefined for none.
 * `known` is undefined, or the objects of the call that this answers. If it meets the unknown, it
 * throws that. */
JSValue encode_items(const struct codec *, struct cleave_writer *, JSValueConst items,
                     JSValueConst describe, JSValueConst known);

/* Appends one value. False: it has thrown. */
bool encode_value(const struct codec *, struct cleave_writer *, JSValueConst value,
                  JSValueConst describe);

/* Reads a message of that kind if it has only scalars, and no more than `capacity`. Returns how
 * many it has, or else -1. */
int decode_scalars(const struct codec *, struct cleave_bytes, int kind, int64_t *subject,
                   JSValue *scalars, int capacity);

/* Returns [kind, subject, items, objects]. `sent` is what encoding the latest open call returned.
 */
JSValue decode_message(const struct codec *, struct cleave_bytes, JSValueConst sent);
