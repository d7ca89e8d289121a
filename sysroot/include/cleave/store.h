/* An enclave's sealed store: objects, transactions, heaps and mirrors. docs/storage.md is the
 * manual. Each function runs in the enclave of its first argument, and returns -1 and sets errno if
 * it fails. Only ENOENT means that something has not been stored. */
#ifndef CLEAVE_STORE_H
#define CLEAVE_STORE_H

#include "linkage.h"

#include <stdint.h>
#include <sys/types.h>

__CLEAVE_BEGIN_FUNCTIONS

struct cleave_store;

/* There is one for each enclave, and it need not be closed. */
int cleave_store_open(struct cleave_store **store);

/* An object is a sealed file, and its name a path. Returns fewer bytes only at its end. */
ssize_t cleave_store_read(struct cleave_store *store, const char *name, void *buffer, size_t size,
                          uint64_t offset);
int64_t cleave_store_size(struct cleave_store *store, const char *name);

/* Outside a transaction, each change in this header is one of its own. The first two of these make
 * the object if it is not there. */
int cleave_store_write(struct cleave_store *store, const char *name, const void *bytes, size_t size,
                       uint64_t offset);
int cleave_store_resize(struct cleave_store *store, const char *name, uint64_t size);
int cleave_store_remove(struct cleave_store *store, const char *name);

/* All that this thread changes in between becomes durable together, or not at all. Other threads
 * wait. ECANCELED: a change has failed halfway, and so nothing is kept. */
int cleave_store_begin(struct cleave_store *store);
int cleave_store_commit(struct cleave_store *store);
int cleave_store_abort(struct cleave_store *store);

/* Gives the store a new key. */
int cleave_store_reseal(struct cleave_store *store);

/* Ends its use on this machine, so that `cleave store import` can move it. EOPNOTSUPP: it has no
 * `recovery_key`. */
int cleave_store_export(struct cleave_store *store);

/* Destroys its key, so that no copy of it opens again. The store is then empty. */
int cleave_store_destroy(struct cleave_store *store);

/* An object that holds allocations. Each is known by a reference, which can be stored, and is never
 * 0. */
struct cleave_heap;

int cleave_heap_open(struct cleave_heap **heap, const char *name);
void cleave_heap_close(struct cleave_heap *heap);

/* Its bytes are zeros. */
int cleave_heap_alloc(struct cleave_heap *heap, uint64_t *reference, uint64_t size);

/* EINVAL: the reference is not that of a live allocation. EFAULT: the bytes are not within it. */
int cleave_heap_free(struct cleave_heap *heap, uint64_t reference);
int cleave_heap_read(struct cleave_heap *heap, uint64_t reference, void *buffer, size_t size,
                     uint64_t offset);
int cleave_heap_write(struct cleave_heap *heap, uint64_t reference, const void *bytes, size_t size,
                      uint64_t offset);

/* The reference from which a program finds the others after a restart. It is 0 at first. */
int cleave_heap_root(struct cleave_heap *heap, uint64_t *reference);
int cleave_heap_set_root(struct cleave_heap *heap, uint64_t reference);

/* An object that holds a copy of some buffers. */
struct cleave_mirror;

int cleave_mirror_open(struct cleave_mirror **mirror, const char *name);
void cleave_mirror_close(struct cleave_mirror *mirror);

/* Add the same sizes in the same order in each run. The buffer must last until the mirror is
 * closed. */
int cleave_mirror_add(struct cleave_mirror *mirror, void *buffer, size_t size);

/* Saves all the buffers, or none. EINVAL: other sizes have been saved under this name. */
int cleave_mirror_save(struct cleave_mirror *mirror);

/* Returns 1 once it has filled them, or 0 if none have been saved. */
int cleave_mirror_restore(struct cleave_mirror *mirror);

__CLEAVE_END_FUNCTIONS

#endif
