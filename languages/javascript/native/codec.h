/* QuickJS's values on the wire. runtime/protocol/wire.js defines the format. */
#pragma once

#include <quickjs.h>

#include "script.h"

enum { TAG_EARLIER = 29, TAG_ARGUMENT = 128, TAG_UTF16, FIRST_COPY, FIRST_REFERENCE = 192 };

/* What the codec needs of one world. The hooks are functions of the runtime's. */
struct codec {
  JSContext *context;
  JSClassID object_class;
  JSValue object_prototype, array_prototype;
  JSValue create, fill;
  /* Undefined in the secret world. */
  JSValue is_unknown;
};

/* Appends the elements of `items`, and returns the objects that were copied, or undefined for none.
 * `known` is undefined, or the objects of the call that this answers. If it meets the unknown, it
 * throws that. */
JSValue encode_items(const struct codec *, struct cleave_writer *, JSValueConst items,
                     JSValueConst describe, JSValueConst known);

/* Returns [kind, subject, items, objects]. `sent` is what encoding the latest open call returned.
 */
JSValue decode_message(const struct codec *, struct cleave_bytes, JSValueConst sent);
