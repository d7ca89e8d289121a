/* Node's access to the enclave. runtime/host/addon.d.ts describes each function. */
#include <node_api.h>
#include <string.h>

#include "script.h"

/* Short messages pass through two buffers of this size, which saves making objects for them. */
enum { BOX_SIZE = 64 << 10 };
/* What V8 is told that a proxy holds on to, so that it collects them before the enclave is full. */
enum { PROXY_WEIGHT = 8 << 10 };

static uint8_t *outbox, *inbox;
static struct cleave_reply reply;
static bool is_waking;

#define EXPORTED(name)                                                                             \
  static napi_value name([[maybe_unused]] napi_env env, [[maybe_unused]] napi_callback_info call)

static napi_value argument(napi_env env, napi_callback_info call, size_t index) {
  napi_value values[2];
  size_t count = index + 1;
  napi_get_cb_info(env, call, &count, values, NULL, NULL);
  return values[index];
}

static napi_value number(napi_env env, int32_t value) {
  napi_value result;
  napi_create_int32(env, value, &result);
  return result;
}

static napi_value copy_of(napi_env env, struct cleave_bytes bytes) {
  napi_value result = NULL;
  napi_create_buffer_copy(env, bytes.size, bytes.start, NULL, &result);
  return result;
}

static napi_value misused(napi_env env) {
  napi_throw_type_error(env, NULL, "Cleave's addon was given a wrong argument");
  return NULL;
}

static napi_value describe_stop(napi_env env) {
  napi_value stop, phrase;
  napi_create_object(env, &stop);
  napi_create_string_utf8(env, cleave_script_phrase(reply.stop.cause), NAPI_AUTO_LENGTH, &phrase);
  napi_set_named_property(env, stop, "phrase", phrase);
  napi_set_named_property(env, stop, "file", number(env, (int32_t)reply.stop.file));
  napi_set_named_property(env, stop, "line", number(env, (int32_t)reply.stop.line));
  return stop;
}

EXPORTED(wake) {
  cleave_script_send("", 1);
  is_waking = true;
  return NULL;
}

EXPORTED(exchange) {
  napi_value message = argument(env, call, 0);
  void *start = outbox;
  size_t size;
  uint32_t boxed;
  if (!napi_get_value_uint32(env, message, &boxed) && boxed <= BOX_SIZE)
    size = boxed;
  else if (napi_get_buffer_info(env, message, &start, &size))
    return misused(env);
  if (is_waking)
    cleave_script_receive(&reply);
  is_waking = false;
  cleave_script_send(start, size);
  if (!cleave_script_receive(&reply))
    return describe_stop(env);
  if (reply.notices.size || reply.message.size > BOX_SIZE) {
    napi_value parts;
    napi_create_array_with_length(env, 2, &parts);
    napi_set_element(env, parts, 0, copy_of(env, reply.message));
    napi_set_element(env, parts, 1, copy_of(env, reply.notices));
    return parts;
  }
  memcpy(inbox, reply.message.start, reply.message.size);
  return number(env, (int32_t)reply.message.size);
}

EXPORTED(weaken) {
  napi_ref reference;
  napi_value result;
  int64_t total;
  if (napi_create_reference(env, argument(env, call, 0), 0, &reference))
    return misused(env);
  napi_adjust_external_memory(env, PROXY_WEIGHT, &total);
  napi_create_int64(env, (intptr_t)reference, &result);
  return result;
}

EXPORTED(revive) {
  int64_t address, total;
  napi_value object;
  if (napi_get_value_int64(env, argument(env, call, 0), &address) ||
      napi_get_reference_value(env, (napi_ref)address, &object))
    return misused(env);
  if (!object) {
    napi_delete_reference(env, (napi_ref)address);
    napi_adjust_external_memory(env, -PROXY_WEIGHT, &total);
  }
  return object;
}

EXPORTED(listen_on) {
  char host[256];
  uint32_t asked;
  if (napi_get_value_string_utf8(env, argument(env, call, 0), host, sizeof host, NULL) ||
      napi_get_value_uint32(env, argument(env, call, 1), &asked) || asked > UINT16_MAX)
    return misused(env);
  uint16_t port = (uint16_t)asked;
  napi_value result;
  napi_create_object(env, &result);
  napi_set_named_property(env, result, "listener", number(env, cleave_script_listen(host, &port)));
  napi_set_named_property(env, result, "port", number(env, port));
  return result;
}

EXPORTED(accept_on) {
  int32_t listener;
  if (napi_get_value_int32(env, argument(env, call, 0), &listener))
    return misused(env);
  return number(env, cleave_script_accept(listener));
}

/* The reference is never deleted, so the bytes last. */
static napi_value new_box(napi_env env, uint8_t **bytes) {
  napi_value box;
  napi_ref reference;
  napi_create_buffer(env, BOX_SIZE, (void **)bytes, &box);
  napi_create_reference(env, box, 1, &reference);
  return box;
}

NAPI_MODULE_INIT() {
  if (outbox) {
    napi_throw_error(env, NULL, "only one thread of a script can use its enclave");
    return NULL;
  }
  const napi_property_descriptor properties[] = {
      {.utf8name = "outbox", .value = new_box(env, &outbox)},
      {.utf8name = "inbox", .value = new_box(env, &inbox)},
      {.utf8name = "wake", .method = wake},
      {.utf8name = "exchange", .method = exchange},
      {.utf8name = "weaken", .method = weaken},
      {.utf8name = "revive", .method = revive},
      {.utf8name = "listen", .method = listen_on},
      {.utf8name = "accept", .method = accept_on},
  };
  napi_define_properties(env, exports, sizeof properties / sizeof *properties, properties);
  return exports;
}
