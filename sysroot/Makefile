# The C library of enclaves: musl, with the files of sysroot/libc/ added. A file that is named like
# one of musl's replaces it. `make sysroot` runs this from the top folder, and sets LIB.
# For the hardened copy it also sets OUT and HARDENING.

MUSL_SHA256 := 7d5b0b6062521e4627e099e4c9dc8248d32a30285e959b7eecaa780cf8cfd4a4
OUT := build
MUSL := $(OUT)/musl
# A debug build's backtrace follows frame pointers through the library.
LIBC_FLAGS := -fPIE -ffunction-sections -fdata-sections -fno-stack-protector -fno-omit-frame-pointer \
  $(HARDENING)
LIBC_INCLUDES := arch/x86_64 arch/generic obj/src/internal src/include src/internal obj/include include
LIBC_OBJECTS := $(patsubst sysroot/%.c,$(OUT)/%.o,$(sort $(wildcard sysroot/libc/*.c)))
# Members whose functions our files define under another file name.
SUPERSEDED := _Exit abort assert bcmp block clone faccessat memcpy posix_spawn pthread_detach pthread_join qsort_nr raise \
  setgroups setrlimit strncmp
# What an enclave cannot do faithfully must not link: stopping and signalling other threads, and
# functions whose structs or constants are not glibc's.
LEFT_OUT := pthread_cancel pthread_kill nftw ftw regcomp regexec

.DELETE_ON_ERROR:
.PHONY: all
all: $(LIB)/libc.a $(patsubst sysroot/%,$(LIB)/%,$(wildcard sysroot/include/*.h sysroot/include/*/*.h))

build/musl-1.2.3.tar.gz:
	scripts/fetch-source musl $(MUSL_SHA256) $@

$(MUSL)/lib/libc.a: build/musl-1.2.3.tar.gz sysroot/Makefile $(wildcard sysroot/musl/*)
	@echo "Building musl for enclaves, in $(MUSL)"
	sysroot/musl/build $< $(MUSL) clang-22 $(LIBC_FLAGS)

$(OUT)/libc/%.o: sysroot/libc/%.c $(wildcard sysroot/libc/*.h) sysroot/Makefile $(MUSL)/lib/libc.a
	mkdir -p $(@D)
	clang-22 -std=c23 -O2 -ffreestanding -nostdlibinc -D_XOPEN_SOURCE=700 $(LIBC_FLAGS) \
	  -Wall -Wextra -Wno-unused-parameter -Wno-psabi -Werror $(LIBC_INCLUDES:%=-isystem $(MUSL)/%) -c $< -o $@

$(LIB)/libc.a: $(MUSL)/lib/libc.a $(LIBC_OBJECTS)
	cp $< $(OUT)/libc.a
	llvm-ar-22 dD $(OUT)/libc.a $(SUPERSEDED:%=%.o) $(LEFT_OUT:%=%.o)
	llvm-ar-22 rD $(OUT)/libc.a $(LIBC_OBJECTS)
	mkdir -p $(@D)
	mv $(OUT)/libc.a $@

$(LIB)/include/%.h: sysroot/include/%.h
	scripts/place $(@D) $<
