# Python's part of the toolchain. `make python` runs this from the top folder, and sets LIB.

# The latest CPython whose source a stable Debian has.
CPYTHON_SHA256 := 93e583f243454e6e9e4588ca2c2662206ad961659863277afcdb96801647d640
ZLIB_SHA256 := 71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1
HERE := languages/python
OUT := build/python
CPYTHON := $(OUT)/cpython
TO := $(LIB)/python

FLAGS := -std=gnu23 -O3 -DNDEBUG -ffunction-sections -fdata-sections -fstack-clash-protection \
  -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Werror \
  -Ilanguages/script -isystem $(CPYTHON) -isystem $(CPYTHON)/Include
HEADERS := $(HERE)/native/codec.h languages/script/script.h $(HERE)/Makefile $(CPYTHON)/python
CODEC := decode encode module
WORLD := $(patsubst %,$(OUT)/enclave/%.o,$(CODEC) events system world)

.DELETE_ON_ERROR:
.PHONY: all sources lint
all: $(TO)/enclave.o $(TO)/host.o sources $(TO)/lib/python3.13/imports.json

# The formatters and linters of scripts/lint cover all that is here.
lint:

$(OUT)/cpython.tar.xz:
	mkdir -p $(@D)
	scripts/fetch-source python3.13/trixie $(CPYTHON_SHA256) $@ $(OUT)/debian.tar.xz

$(OUT)/zlib.tar.bz2:
	mkdir -p $(@D)
	scripts/fetch-source zlib $(ZLIB_SHA256) $@

$(CPYTHON)/python: $(OUT)/cpython.tar.xz $(OUT)/zlib.tar.bz2 \
  $(addprefix $(HERE)/interpreter/,build Setup.local patches.sha256)
	@echo "Building CPython, in $(CPYTHON)"
	$(HERE)/interpreter/build $< $(OUT)/debian.tar.xz $(OUT)/zlib.tar.bz2 $(CPYTHON)

$(TO)/bin/python3: $(CPYTHON)/python $(HERE)/interpreter/install
	$(HERE)/interpreter/install $(CPYTHON) $(TO)

$(OUT)/enclave/%.o: $(HERE)/native/%.c $(HEADERS)
	mkdir -p $(@D)
	clang-22 $(FLAGS) -fPIE -DPy_BUILD_CORE -c $< -o $@

$(OUT)/host/%.o: $(HERE)/native/%.c $(HEADERS)
	mkdir -p $(@D)
	clang-22 $(FLAGS) -fPIC -fno-plt -fvisibility=hidden -DPy_LIMITED_API=0x030d0000 -c $< -o $@

$(TO)/enclave.o: $(OUT)/enclave/entry.o $(WORLD) $(addprefix $(HERE)/native/,link-worlds imports.txt world.ld)
	$(HERE)/native/link-worlds $(OUT)/enclave.o $< $(WORLD) $(CPYTHON)/libpython3.13.a \
	  $(CPYTHON)/Modules/_decimal/libmpdec/libmpdec.a $(CPYTHON)/Modules/_hacl/libHacl_Hash_SHA2.a
	scripts/place $(TO) $(OUT)/enclave.o

$(TO)/host.o: $(patsubst %,$(OUT)/host/%.o,$(CODEC) host)
	ld.lld-22 -r $^ -o $(OUT)/host.o
	scripts/place $(TO) $(OUT)/host.o

sources: $(TO)/bin/python3
	scripts/place $(TO) $(HERE)/front/front
	cp $(CPYTHON)/LICENSE $(OUT)/LICENSE.cpython
	cp $(CPYTHON)/Modules/zlib/LICENSE $(OUT)/LICENSE.zlib
	scripts/place $(TO) $(OUT)/LICENSE.*
	scripts/place $(TO)/toolchain/front $(HERE)/front/*.py
	scripts/place $(TO)/toolchain/runtime $(HERE)/runtime/*.py
	scripts/place $(TO)/toolchain/package/cleave $(HERE)/package/cleave/*.py
	python3 -m compileall -q --invalidation-mode=checked-hash $(TO)/toolchain/front

$(TO)/lib/python3.13/imports.json: $(TO)/bin/python3 $(HERE)/front/libraries.py $(HERE)/front/standard.py | sources
	cd $(TO)/toolchain && python3 -c 'from front.libraries import write_index; write_index()'
