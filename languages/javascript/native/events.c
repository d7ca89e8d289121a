/* The runtime's access to the codec and to the pair's events. runtime/inside/native.d.ts describes
 * each function. Only the runtime can call them. */
#include <string.h>

#include "world.h"

enum { OWNER_SIZE = 32, MOST_QUICK_ARGUMENTS = 8 };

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
  world->codec.create = JS_GetPropertyStr(context, arguments[0], "create");
  world->codec.fill = JS_GetPropertyStr(context, arguments[0], "fill");
  world->halt = JS_GetPropertyStr(context, arguments[0], "halt");
  world->callee = JS_GetPropertyStr(context, arguments[0], "callee");
  world->contents = JS_GetPropertyStr(context, arguments[0], "contents");
  world->releasable = JS_GetPropertyStr(context, arguments[0], "releasable");
  return JS_UNDEFINED;
}

NATIVE(screen) {
  world_of(context)->codec.is_unknown = JS_DupValue(context, arguments[0]);
  return JS_UNDEFINED;
}

/* The writer is out of the world until `end_message`, since a getter may encode something else. */
static struct cleave_writer begin_message(struct world *world, int kind, int64_t subject) {
  struct cleave_writer writer = world->outgoing;
  world->outgoing = (struct cleave_writer){};
  if (writer.size || writer.failure)
    cleave_clear_writer(&writer, false);
  cleave_put_integer(&writer, kind);
  cleave_put_integer(&writer, subject);
  return writer;
}

static void end_message(struct world *world, struct cleave_writer writer) {
  if (world->outgoing.start)
    cleave_clear_writer(&world->outgoing, true);
  world->outgoing = writer;
}

/* Makes an answer of plain data. False: it has thrown. */
static bool answer_with(struct world *world, int kind, JSValueConst value) {
  struct cleave_writer writer = begin_message(world, kind, 0);
  bool is_written = encode_value(&world->codec, &writer, value, world->releasable);
  end_message(world, writer);
  return is_written;
}

NATIVE(encode) {
  struct world *world = world_of(context);
  int64_t subject = 0;
  JS_ToInt64(context, &subject, arguments[1]);
  struct cleave_writer writer = begin_message(world, JS_VALUE_GET_INT(arguments[0]), subject);
  JSValue objects = encode_items(&world->codec, &writer, arguments[2], arguments[3], arguments[4]);
  end_message(world, writer);
  return objects;
}

NATIVE(decode) {
  struct world *world = world_of(context);
  return decode_message(&world->codec, outgoing(world), JS_UNDEFINED);
}

/* Most calls pass and return scalars, and need none of the runtime. Returns undefined if it has
 * made the answer, and otherwise a message from which the runtime can. */
static JSValue serve_quickly(struct world *world, int64_t handle, JSValue *scalars, int count) {
  JSContext *context = world->codec.context;
  JSValue subject = JS_NewInt64(context, handle);
  JSValue callee = JS_Call(context, world->callee, JS_UNDEFINED, 1, &subject);
  JSValue result =
      JS_IsException(callee) ? callee : JS_Call(context, callee, JS_UNDEFINED, count, scalars);
  JS_FreeValue(context, callee);
  while (count)
    JS_FreeValue(context, scalars[--count]);
  if (is_scalar(result) && !JS_IsJobPending(JS_GetRuntime(context))) {
    bool is_answered = answer_with(world, RETURNED, result);
    JS_FreeValue(context, result);
    if (is_answered)
      return JS_UNDEFINED;
    result = JS_EXCEPTION;
  }
  int outcome = JS_IsException(result) ? THROWN : RETURNED;
  if (outcome == THROWN)
    result = JS_GetException(context);
  JSValue parts[] = {JS_NewInt32(context, CONCLUDE), JS_NewInt32(context, outcome),
                     JS_NewArrayFrom(context, 1, &result), JS_UNDEFINED};
  return JS_NewArrayFrom(context, sizeof parts / sizeof *parts, parts);
}

NATIVE(exchange) {
  struct world *world = world_of(context);
  JSValue next = JS_UNDEFINED;
  while (JS_IsUndefined(next)) {
    struct cleave_bytes message = outgoing(world), answer;
    if (!has_met(world, cleave_script_exchange(message.start, message.size, &answer)))
      break;
    cleave_clear_writer(&world->outgoing, false);
    JSValue scalars[MOST_QUICK_ARGUMENTS];
    int64_t handle;
    int taken = decode_scalars(&world->codec, answer, CALL, &handle, scalars, MOST_QUICK_ARGUMENTS);
    next = taken < 0 ? decode_message(&world->codec, answer, arguments[0])
                     : serve_quickly(world, handle, scalars, taken);
  }
  if (JS_IsException(next))
    cleave_script_stop(CLEAVE_BAD_MESSAGE, 0, 0);
  return next;
}

static struct cleave_bytes meet_to_release(struct world *world, JSValueConst site) {
  struct cleave_bytes own = outgoing(world), released;
  uint32_t number = to_index(world->codec.context, site);
  if (!has_met(world, cleave_script_release(number, own.start, own.size, &released)))
    halt(world, CLEAVE_OUT_OF_MEMORY);
  return released;
}

/* Both worlds throw alike if the secret one's value cannot be released. */
static JSValue read_released(struct world *world, struct cleave_bytes released) {
  JSContext *context = world->codec.context;
  JSValue value;
  int64_t subject;
  if (decode_scalars(&world->codec, released, RETURNED, &subject, &value, 1) == 1)
    return value;
  JSValue message = decode_message(&world->codec, released, JS_UNDEFINED);
  if (JS_IsException(message))
    return message;
  JSValue kind = JS_GetPropertyUint32(context, message, 0);
  JSValue items = JS_GetPropertyUint32(context, message, 2);
  value = JS_GetPropertyUint32(context, items, 0);
  JS_FreeValues(context, message, items);
  if (JS_VALUE_GET_INT(kind) == RETURNED)
    return value;
  JSValue error = JS_NewTypeError(context, "%s", "");
  JS_DefinePropertyValueStr(context, error, "message", value,
                            JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
  return JS_Throw(context, error);
}

NATIVE(release_secret) {
  struct world *world = world_of(context);
  if (answer_with(world, RETURNED, arguments[1])) {
    meet_to_release(world, arguments[0]);
    return JS_DupValue(context, arguments[1]);
  }
  JSValue error = JS_GetException(context), text = JS_GetPropertyStr(context, error, "message");
  answer_with(world, THROWN, text);
  JS_FreeValues(context, error, text);
  return read_released(world, meet_to_release(world, arguments[0]));
}

/* An object that this world knows as well keeps its identity, as it does in the other. */
NATIVE(release_public) {
  struct world *world = world_of(context);
  bool has_own = JS_IsObject(arguments[1]) && !JS_IsProxy(arguments[1]);
  if (has_own && !(has_own = answer_with(world, RETURNED, arguments[1])))
    JS_FreeValue(context, JS_GetException(context));
  struct cleave_bytes own = outgoing(world), released = meet_to_release(world, arguments[0]);
  if (has_own && own.size == released.size && !memcmp(own.start, released.start, own.size))
    return JS_DupValue(context, arguments[1]);
  return read_released(world, released);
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
      JS_CFUNC_DEF("connect", 1, connect),
      JS_CFUNC_DEF("screen", 1, screen),
      JS_CFUNC_DEF("encode", 5, encode),
      JS_CFUNC_DEF("decode", 0, decode),
      JS_CFUNC_DEF("exchange", 1, exchange),
      JS_CFUNC_DEF("releaseSecret", 2, release_secret),
      JS_CFUNC_DEF("releasePublic", 2, release_public),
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
