/* Python's values on the wire. The host's extension and both worlds are built from this one codec.
 *
 * It knows the built-in containers and scalars, and asks the hooks of runtime/wire.py about the
 * rest. Each mutable object gets a number, its index in a list of the `known` ones, by which it
 * crosses again. Nothing else is shared, since the worlds may differ in which strings are one. */
#pragma once

#include <Python.h>
#include <string.h>

#include "script.h"

/* A tuple is an array, and a dict is a map. */
enum tag {
  TAG_LIST = 6,
  TAG_SET,
  TAG_FROZENSET,
  TAG_SURROGATES, /* bytes: text that UTF-8 cannot hold */
  TAG_KNOWN,      /* its number */
  TAG_DESCRIBED,  /* kind, head */
  TAG_FILLED,     /* kind, head, and an array of its contents */
};

/* A message wraps the user's values in a few levels of its own. */
enum { DEEPEST = CLEAVE_DEEPEST_NESTING + 4 };

extern struct hooks {
  PyObject *describe, *revive, *fill;
  /* A dict with the ids of containers that only `describe` may handle. */
  PyObject *spoiled;
} hooks;

struct encoder {
  struct cleave_writer writer;
  PyObject *known, *numbers;
  /* Whether handles are refused. */
  bool is_plain;
  /* Whether a copy could behave otherwise than the original, as by the order of a set. */
  bool is_reshaped;
};

/* `known` may be null. Whatever the result, the caller must `finish` the encoder. */
bool encode(struct encoder *, PyObject *value, PyObject *known, bool is_plain);
void finish(struct encoder *);

/* `known` may be null. */
PyObject *decode(struct cleave_bytes, PyObject *known);
/* Hooks and finalizers can use the line. This moves what is being decoded out of its way. */
bool keep_input(void);

/* The first kinds of message in runtime/edge.py. */
enum { RESULT, RAISED, BAD_REPLY, FAILED, SERVED, CALL };

/* What native/module.c needs of each side. `bytes` are those of `message`. */
bool converse(PyObject *message, struct cleave_bytes bytes, struct cleave_bytes *answer);
/* What a request asks to call, if that can be done without runtime/edge.py. It is borrowed. */
PyObject *quick_callee(PyObject *request);
/* Takes over the reference. Returns whether the reply can be sent without runtime/edge.py too. */
bool note_served(PyObject *callee);
PyObject *decode_answer(struct cleave_bytes answer, PyObject *known);
extern PyMethodDef side_functions[];

/* Sends a message, and returns the next one. It gives null only if nothing was sent, or the enclave
 * has stopped. The lists are those of `exchange` in runtime/native.pyi. */
PyObject *send_and_receive(PyObject *outgoing, PyObject *known, PyObject *pending,
                           PyObject *arrived);

PyObject *create_module(void);

static inline struct cleave_bytes bytes_of(const struct encoder *encoder) {
  return (struct cleave_bytes){encoder->writer.start, encoder->writer.size};
}
