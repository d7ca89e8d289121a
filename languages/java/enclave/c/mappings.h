/* What keeps mapped files in step with calls on their descriptors. */
#pragma once

#include <sys/uio.h>
#include <unistd.h>

/* Brings the file up to date, before a call that uses those bytes. An offset of -1 is the
 * descriptor's. */
bool cleave_java_settle(int descriptor, off_t offset, size_t size);

/* Shows the mappings what has just been written: at `offset`, or else up to the descriptor's. */
ssize_t cleave_java_follow(int descriptor, off_t offset, const struct iovec *parts,
                           ssize_t written);

typeof(read) __real_read;
typeof(readv) __real_readv;
typeof(pread) __real_pread;
typeof(write) __real_write;
typeof(writev) __real_writev;
typeof(pwrite) __real_pwrite;
typeof(close) __real_close;
typeof(fsync) __real_fsync;
typeof(fdatasync) __real_fdatasync;
