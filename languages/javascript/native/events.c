/* The runtime's access to the codec and to the pair's events. runtime/inside/native.d.ts describes
 * each function. Only the runtime can call them. */
#include <string.h>

#include "world.h"

enum { OWNER_SIZE = 32 };

static struct world *world_of(JSContext *context) { return JS_GetContextOpaque(context); }

static uint32_t to_index(JSContext *context, JSValueConst number) {
  uint32_t index = 0;
  JS_ToUint32(context, &index, number);
  return index;
}

static _Noreturn void halt(struct world *world, enum cleave_cause cause) {
  JSValue argument = JS_NewInt32(world->codec.context, (int32_t)cause);
  JS_Call(world->codec.context, world->halt, JS_UNDEFINED, 1, &argument);
  cleave_script_stop(cause, 0, 0);
}

/* Takes what an event returned, and says whether it has an answer. */
static bool has_met(struct world *world, int error) {
  if (error == CLEAVE_DISAGREED)
    halt(world, CLEAVE_DIVERGED);
  world->events++;
  world->draws = 0;
  return !error;
}

static struct cleave_bytes outgoing(const struct world *world) {
  return (struct cleave_bytes){world->outgoing.start, world->outgoing.size};
}

NATIVE(connect) {
  struct world *world = world_of(context);
  world->codec.create = JS_DupValue(context, arguments[0]);
  world->codec.fill = JS_DupValue(context, arguments[1]);
  world->halt = JS_DupValue(context, arguments[2]);
  return JS_UNDEFINED;
}

NATIVE(screen) {
  world_of(context)->codec.is_unknown = JS_DupValue(context, arguments[0]);
  return JS_UNDEFINED;
}

/* The writer is taken out of the world meanwhile, since a getter may encode something else. */
NATIVE(encode) {
  struct world *world = world_of(context);
  struct cleave_writer writer = world->outgoing;
  world->outgoing = (struct cleave_writer){};
  cleave_clear_writer(&writer, false);
  int64_t subject = 0;
  JS_ToInt64(context, &subject, arguments[1]);
  cleave_put_integer(&writer, JS_VALUE_GET_INT(arguments[0]));
  cleave_put_integer(&writer, subject);
  JSValue objects = encode_items(&world->codec, &writer, arguments[2], arguments[3], arguments[4]);
  if (world->outgoing.start)
    cleave_clear_writer(&world->outgoing, true);
  world->outgoing = writer;
  return objects;
}

NATIVE(decode) {
  struct world *world = world_of(context);
  return decode_message(&world->codec, outgoing(world), JS_UNDEFINED);
}

NATIVE(exchange) {
  struct world *world = world_of(context);
  struct cleave_bytes message = outgoing(world), answer;
  if (!has_met(world, cleave_script_exchange(message.start, message.size, &answer)))
    return JS_UNDEFINED;
  cleave_clear_writer(&world->outgoing, false);
  JSValue decoded = decode_message(&world->codec, answer, arguments[0]);
  if (JS_IsException(decoded))
    cleave_script_stop(CLEAVE_BAD_MESSAGE, 0, 0);
  return decoded;
}

NATIVE(release) {
  struct world *world = world_of(context);
  struct cleave_bytes own = outgoing(world), answer;
  uint32_t site = to_index(context, arguments[0]);
  if (!has_met(world, cleave_script_release(site, own.start, own.size, &answer)))
    halt(world, CLEAVE_OUT_OF_MEMORY);
  if (cleave_script_is_secret() || (JS_ToBool(context, arguments[1]) && own.size == answer.size &&
                                    !memcmp(own.start, answer.start, own.size)))
    return JS_UNDEFINED;
  return decode_message(&world->codec, answer, JS_UNDEFINED);
}

NATIVE(seal) {
  struct world *world = world_of(context);
  struct cleave_bytes value = outgoing(world), blob;
  const char *label = JS_ToCString(context, arguments[0]);
  if (!label)
    return JS_EXCEPTION;
  int error = cleave_script_seal(label, value.start, value.size, &blob);
  JS_FreeCString(context, label);
  return has_met(world, error) ? JS_NewUint8ArrayCopy(context, blob.start, blob.size)
                               : JS_NewInt32(context, error);
}

NATIVE(unseal) {
  struct world *world = world_of(context);
  struct cleave_bytes blob, value;
  blob.start = JS_GetUint8Array(context, &blob.size, arguments[1]);
  const char *label = blob.start ? JS_ToCString(context, arguments[0]) : NULL;
  if (!label)
    return JS_EXCEPTION;
  int error = cleave_script_unseal(label, blob.start, blob.size, &value);
  JS_FreeCString(context, label);
  if (!has_met(world, error))
    return JS_NewInt32(context, error);
  return cleave_script_is_secret() ? decode_message(&world->codec, value, JS_UNDEFINED)
                                   : JS_UNDEFINED;
}

NATIVE(provision) {
  struct cleave_bytes owner, secret;
  owner.start = JS_GetUint8Array(context, &owner.size, arguments[1]);
  if (!owner.start || owner.size != OWNER_SIZE)
    return JS_ThrowTypeError(context, "an owner has %d bytes", OWNER_SIZE);
  int error = cleave_script_provision((int)to_index(context, arguments[0]), owner.start, &secret);
  return has_met(world_of(context), error)
             ? JS_NewArrayBufferCopy(context, secret.start, secret.size)
             : JS_NewInt32(context, error);
}

NATIVE(notice) {
  double words[3];
  for (size_t index = 0; index < sizeof words / sizeof *words; index++)
    if (JS_ToFloat64(context, &words[index], arguments[index]))
      return JS_EXCEPTION;
  cleave_script_notice(words, sizeof words);
  return JS_UNDEFINED;
}

NATIVE(declare_files) {
  int64_t files;
  if (JS_GetLength(context, arguments[0], &files))
    return JS_EXCEPTION;
  uint32_t *lines = js_calloc(context, (size_t)files, sizeof *lines);
  for (uint32_t file = 0; file < files; file++)
    lines[file] = to_index(context, JS_GetPropertyUint32(context, arguments[0], file));
  cleave_script_files(lines, (size_t)files);
  return JS_UNDEFINED;
}

NATIVE(blame) {
  cleave_script_blame(to_index(context, arguments[0]), to_index(context, arguments[1]),
                      to_index(context, arguments[2]));
  return JS_UNDEFINED;
}

NATIVE(stop) {
  cleave_script_stop(to_index(context, arguments[0]), to_index(context, arguments[1]),
                     to_index(context, arguments[2]));
}

NATIVE(fill_random) {
  size_t size;
  uint8_t *bytes = JS_GetUint8Array(context, &size, arguments[0]);
  if (!bytes)
    return JS_EXCEPTION;
  cleave_script_random(bytes, size);
  return JS_UNDEFINED;
}

void add_event_functions(JSContext *context, JSValueConst native) {
  static const JSCFunctionListEntry functions[] = {
      JS_CFUNC_DEF("connect", 3, connect),
      JS_CFUNC_DEF("screen", 1, screen),
      JS_CFUNC_DEF("encode", 5, encode),
      JS_CFUNC_DEF("decode", 0, decode),
      JS_CFUNC_DEF("exchange", 1, exchange),
      JS_CFUNC_DEF("release", 2, release),
      JS_CFUNC_DEF("seal", 1, seal),
      JS_CFUNC_DEF("unseal", 2, unseal),
      JS_CFUNC_DEF("provision", 2, provision),
      JS_CFUNC_DEF("notice", 3, notice),
      JS_CFUNC_DEF("declareFiles", 1, declare_files),
      JS_CFUNC_DEF("blame", 3, blame),
      JS_CFUNC_DEF("stop", 3, stop),
      JS_CFUNC_DEF("fillRandom", 1, fill_random),
  };
  JS_SetPropertyFunctionList(context, native, functions, sizeof functions / sizeof *functions);
}
