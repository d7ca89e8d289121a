# Cleave for JavaScript. `make javascript` runs this from the top folder, and sets LIB.

MAKEFLAGS += --silent --no-builtin-rules
.DELETE_ON_ERROR:

NODE := 26
HERE := languages/javascript
OUT := build/javascript
LIB := build/lib/cleave
INSTALLED := $(LIB)/javascript
TOOLCHAIN := $(INSTALLED)/toolchain
TOOLS := $(OUT)/node_modules/.bin
PACKAGES := $(OUT)/node_modules/.package-lock.json
MANIFESTS := $(addprefix $(HERE)/,package.json package-lock.json .npmrc)
NPM_CI := npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
QUICKJS := $(OUT)/crates/rquickjs-sys/quickjs

CODE_FLAGS := -O2 -ffunction-sections -fdata-sections -fno-stack-protector -D_GNU_SOURCE
ENGINE_FLAGS := -std=gnu11 -fPIE -DNDEBUG -DQUICKJS_NG_BUILD -funsigned-char
OWN_FLAGS := -std=gnu23 -fPIC -Wall -Wextra -Wconversion -Wno-missing-field-initializers -Werror \
  -I languages/script -isystem $(QUICKJS) -isystem $(OUT)/node_modules/node-api-headers/include
ENGINE := $(patsubst %,$(OUT)/quickjs/%.o,quickjs dtoa libregexp libunicode)
INSIDE := $(patsubst %,$(OUT)/native/%.o,world events snapshots rejections helpers encode decode)
# A world makes no system call. Its clocks show the time of the host's last message, in UTC.
FROZEN := gettimeofday=frozen_gettimeofday clock_gettime=frozen_clock_gettime localtime_r=gmtime_r

RUNTIME := $(wildcard $(HERE)/runtime/*.js $(HERE)/runtime/*/*.js $(HERE)/package/*.js)
BUNDLE := $(TOOLS)/esbuild --bundle --log-level=warning --legal-comments=eof --preserve-symlinks

.PHONY: all node sources lint
all: $(addprefix $(INSTALLED)/,front enclave.o host.o quickjs inside.js host.js LICENSE.quickjs) sources

node:
	node -e 'process.exit(parseInt(process.versions.node) >= $(NODE) ? 0 : 1)' 2>/dev/null || { \
	  echo "Cleave for JavaScript needs Node.js $(NODE) or later on PATH, and found $$(node --version 2>/dev/null || echo none);" \
	    "install it from https://nodejs.org" >&2; exit 1; }

# Packages

# They are kept under build/, where the linters of other languages do not look.
$(PACKAGES): $(MANIFESTS) | node
	echo "Fetching the packages of Cleave for JavaScript"
	scripts/place $(OUT) $(MANIFESTS)
	cd $(OUT) && $(NPM_CI) >/dev/null
	ln -sfn ../../$(OUT)/node_modules $(HERE)/node_modules

$(TOOLCHAIN)/node_modules/.package-lock.json: $(PACKAGES)
	scripts/place $(TOOLCHAIN) $(MANIFESTS)
	cd $(TOOLCHAIN) && $(NPM_CI) --omit=dev --prefer-offline >/dev/null

$(QUICKJS)/quickjs.h: $(HERE)/quickjs/Cargo.lock
	echo "Fetching and building QuickJS-ng"
	cargo vendor --locked --quiet --manifest-path $(HERE)/quickjs/Cargo.toml $(OUT)/crates
	touch $@

# Native code

$(OUT)/quickjs/quickjs.c: $(HERE)/quickjs/continue.patch $(QUICKJS)/quickjs.h
	command -v patch >/dev/null || scripts/install-packages patch
	mkdir -p $(@D)
	patch --silent --fuzz=0 --output=$@ $(QUICKJS)/quickjs.c $<

$(OUT)/quickjs/quickjs.o: $(OUT)/quickjs/quickjs.c
	clang-22 $(CODE_FLAGS) $(ENGINE_FLAGS) -I $(QUICKJS) -c $< -o $@

$(OUT)/quickjs/%.o: $(QUICKJS)/quickjs.h
	mkdir -p $(@D)
	clang-22 $(CODE_FLAGS) $(ENGINE_FLAGS) -c $(QUICKJS)/$*.c -o $@

$(OUT)/native/%.o: $(HERE)/native/%.c $(wildcard $(HERE)/native/*.h) languages/script/script.h \
  $(QUICKJS)/quickjs.h $(PACKAGES)
	mkdir -p $(@D)
	clang-22 $(CODE_FLAGS) $(OWN_FLAGS) -c $< -o $@

$(OUT)/enclave.o: $(INSIDE) $(ENGINE)
	llvm-objcopy-22 $(FROZEN:%=--redefine-sym=%) $(OUT)/quickjs/quickjs.o $(OUT)/frozen.o
	ld.lld-22 -r $(filter-out %/quickjs.o,$^) $(OUT)/frozen.o -o $@

$(OUT)/host.o: $(OUT)/native/addon.o
	cp $< $@

$(OUT)/bin/quickjs: $(OUT)/native/quickjs.o $(ENGINE)
	mkdir -p $(@D)
	clang-22 -fuse-ld=lld -pie -Wl,--gc-sections $^ -lm -o $@

# The runtime, each part of it as one file

$(OUT)/inside.js: $(RUNTIME) $(PACKAGES)
	$(BUNDLE) --format=iife --minify-syntax '--banner:js="use strict";' $(HERE)/runtime/inside/main.js --outfile=$@

$(OUT)/host.js: $(RUNTIME) $(PACKAGES)
	$(BUNDLE) --platform=node --target=node$(NODE) '--banner:js="use strict";' $(HERE)/runtime/host/main.js --outfile=$@

# Installing

$(addprefix $(INSTALLED)/,enclave.o host.o inside.js host.js): $(INSTALLED)/%: $(OUT)/%
	scripts/place $(@D) $<
	touch $@

$(INSTALLED)/quickjs: $(OUT)/bin/quickjs
$(INSTALLED)/front: $(HERE)/start-front
$(INSTALLED)/quickjs $(INSTALLED)/front:
	mkdir -p $(@D)
	cp $< $@.new
	mv $@.new $@

$(INSTALLED)/LICENSE.quickjs: $(QUICKJS)/quickjs.h
	install -D --mode=644 $(QUICKJS)/LICENSE $@

sources: $(TOOLCHAIN)/node_modules/.package-lock.json
	cd $(HERE) && for folder in $$(find $(notdir $(wildcard $(addprefix $(HERE)/,front rehearsal runtime package))) -type d); do \
	  find $$folder -maxdepth 1 -type f -exec "$(CURDIR)/scripts/place" "$(abspath $(TOOLCHAIN))/$$folder" {} + || exit; \
	done

# Checking

lint: $(PACKAGES)
	echo "Checking with prettier, eslint and tsc"
	$(TOOLS)/prettier --config $(HERE)/.prettierrc.json --ignore-path .gitignore \
	  --ignore-path $(HERE)/.prettierignore --log-level=warn --check '**/*.{js,cjs,mjs,ts,mts}'
	$(TOOLS)/eslint --config $(HERE)/eslint.config.js --max-warnings=0 .
	$(TOOLS)/tsc --project $(HERE)
