/* The enclave runtime's calls for guests. docs/interfaces.md describes them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { CLEAVE_ABORTED = 0, CLEAVE_BROKEN_PROTOCOL = 3 };

void cleave_enclave_pin(bool is_pinned);
void cleave_enclave_send_piece(const void *start, size_t size);
void cleave_enclave_send_scalars(const void *start, size_t words);
size_t cleave_enclave_receive_piece(void *start, size_t capacity);
size_t cleave_enclave_heap_size(void);
size_t cleave_enclave_executors(void);
bool cleave_enclave_is_debug(void);
void cleave_enclave_explain(const char *text, size_t size);
char *cleave_enclave_stack(size_t *size);
_Noreturn void cleave_enclave_stop(unsigned reason);

/* Writes the changes in mapped files back. */
void cleave_flush_guest(void);

/* Shows the user a fixed text. */
void cleave_java_explain(const char *text);
