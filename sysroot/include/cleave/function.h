/* A cloud function. docs/functions.md is the manual. Each function here returns -1 or null and sets
 * errno if it fails. Those that wait let the function's other fibers run. */
#ifndef CLEAVE_FUNCTION_H
#define CLEAVE_FUNCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The most bytes in a request or a reply. */
#define CLEAVE_MAX_MESSAGE 1000000

/* The function defines the first, and may define the others. `init` names its handlers, and cannot
 * call others yet. `start` follows once its group has been attested. `stop` precedes an orderly
 * end. */
void cleave_function_init(void);
void cleave_function_start(void);
void cleave_function_stop(void);

/* A value from the manifest's `settings`. ENOENT: there is none. */
const char *cleave_setting(const char *name);

/* Which of the function's instances this is, from 0. It is known from `start` on. */
int cleave_instance(void);

/* How many instances a function has that this one may call. */
int cleave_instances(const char *function);

/* Gives a line to `cleave logs`. The host reads it. */
void cleave_log(const char *text);

/* Serving */

/* It lasts until its handler returns. */
struct cleave_request {
  const char *type;
  /* A function's name; or "client:", and then the hash of a client's key unless anyone may call. */
  const char *caller;
  /* It is aligned to 16, and a zero byte follows it. */
  const void *body;
  size_t size;
};

/* Returns 0. Any other result tells the caller of a failure, which the reply can explain. */
typedef int cleave_handler(struct cleave_request *request, void *context);

/* A type has up to 63 letters, digits, '-' and '_'. EEXIST: it has a handler. */
int cleave_on(const char *type, cleave_handler *handler, void *context);

/* Adds bytes to the reply, which goes when the handler returns. After EMSGSIZE the request fails.
 */
int cleave_reply(struct cleave_request *request, const void *bytes, size_t size);

/* What the handlers of one session, or of one client's connection, keep between its requests. It is
 * null at first. `end`, unless it is null, gets the last state once the session is over.
 * ENOTCONN: the request is in no session. */
void *cleave_session_state(struct cleave_request *request);
int cleave_set_session_state(struct cleave_request *request, void *state, void (*end)(void *state));

/* Calling. `to` is a function, whose instances take turns, or one of them, such as "echo/3".
 *
 * EPERM: the manifest does not allow the call. ENOSYS: nothing handles the type. EREMOTEIO: the
 * handler has failed. EMSGSIZE, EAGAIN: it is over the receiver's limit on size, or on rate.
 * EEXIST: this is a retry, but the first try had another body. ECONNRESET: the session is lost.
 * ETIMEDOUT: no reply came in time, and the request may or may not take effect. */

/* Waits for the reply, and returns its size. Only `capacity` bytes of it are copied. */
ssize_t cleave_call(const char *to, const char *type, const void *body, size_t size, void *reply,
                    size_t capacity);

/* A request whose reply is yet to be taken, or a delay. */
struct cleave_flow;

/* Sends a request. It waits only while the receiver has all the work that it takes. */
struct cleave_flow *cleave_ask(const char *to, const char *type, const void *body, size_t size);

/* The same. All requests with this key, from any instance of this function, count as tries of one.
 */
struct cleave_flow *cleave_ask_once(const char *key, const char *to, const char *type,
                                    const void *body, size_t size);

/* A flow that is done after that time. */
struct cleave_flow *cleave_delay(uint64_t milliseconds);

bool cleave_flow_is_done(const struct cleave_flow *flow);

/* Waits until it is done. The reply, that of a failure too, lasts as long as the flow, and is laid
 * out as a request's body is. Either pointer may be null. A null flow gives -1, and leaves errno.
 */
int cleave_await(struct cleave_flow *flow, const void **reply, size_t *size);

/* A request that is not done is still delivered. The flow may be null. */
void cleave_flow_free(struct cleave_flow *flow);

/* Returns once `is_ready` does. That is asked often, and must only look at flows and memory. */
void cleave_wait_until(bool (*is_ready)(void *context), void *context);

/* The requests of a session go to one instance, which handles them one at a time and in order. */
struct cleave_session;

struct cleave_session *cleave_session_open(const char *to);
struct cleave_flow *cleave_session_ask(struct cleave_session *session, const char *type,
                                       const void *body, size_t size);
void cleave_session_close(struct cleave_session *session);

/* Timers. The host keeps the time. `action` runs as a handler does. Each returns the timer's
 * number, which is above 0. A repeated one waits again when its action has returned. */
int64_t cleave_after(uint64_t milliseconds, void (*action)(void *context), void *context);
int64_t cleave_every(uint64_t milliseconds, void (*action)(void *context), void *context);

/* Its action does not start again. ENOENT: it has already started for the last time. */
int cleave_cancel(int64_t timer);

#ifdef __cplusplus
}
#endif

#endif
