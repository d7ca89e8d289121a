# What enclaves link in front of GCC's C++ library, in place of the parts that do not suit them.
# All of them take all/, and those of colored programs take sliced/ too.
# `make sysroot` runs this from the top folder, and sets LIB. For the hardened copy it also sets OUT
# and HARDENING.

OUT := build
FLAGS := -std=c++23 -O2 -fPIE -ffunction-sections -fdata-sections -fno-exceptions \
  -fno-stack-protector -fno-omit-frame-pointer -Wall -Wextra -Werror $(HARDENING)
GCC_LIBRARY := $(shell clang-22 -print-file-name=libstdc++.a)
objects_of = $(patsubst sysroot/%.cpp,$(OUT)/%.o,$(sort $(wildcard sysroot/cxx/$(1)/*.cpp)))

# These members wait by `syscall`, which could be any call and so would not link. Ours are copies that
# call all/futex.cpp. No copy of them is hardened.
WAITING := $(if $(HARDENING),,$(OUT)/cxx/gcc/atomic.o $(OUT)/cxx/gcc/futex.o)

.DELETE_ON_ERROR:
.PHONY: all
all: $(LIB)/libcleave_cxx.a $(LIB)/libcleave_cxx_sliced.a

$(OUT)/cxx/all/threads.o: FLAGS += -fexceptions
$(OUT)/cxx/%.o: sysroot/cxx/%.cpp sysroot/cxx/Makefile
	mkdir -p $(@D)
	clang-22 $(FLAGS) -c $< -o $@

$(OUT)/cxx/gcc/%.o: $(GCC_LIBRARY) sysroot/cxx/Makefile
	mkdir -p $(@D)
	llvm-ar-22 x --output=$(@D) $< $(@F)
	llvm-objcopy-22 --strip-debug --redefine-sym syscall=__cleave_cxx_futex $@

$(LIB)/libcleave_cxx.a: $(call objects_of,all) $(WAITING)
$(LIB)/libcleave_cxx_sliced.a: $(call objects_of,sliced)
$(LIB)/%.a:
	rm -f $(OUT)/cxx/$(@F)
	llvm-ar-22 qcD $(OUT)/cxx/$(@F) $^
	mkdir -p $(@D)
	mv $(OUT)/cxx/$(@F) $@
