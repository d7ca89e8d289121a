# `make` builds build/bin/cleave; `make demo` and `make test` are the other two to know.
# Each installs what it lacks. docs/commands.md lists every target.

MAKEFLAGS += --silent --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

LIB := build/lib/cleave
JAVA := languages/java
VENV := build/venv
WITH_CLEAVE := PATH="$$PWD/build/bin:$$PATH"
CARGO_BUILD := cargo build --release --locked --target-dir target
MAVEN := mvn --quiet --batch-mode
PARTS := sysroot plugin splitter runtime lvi command packaging
SCRIPTING := python javascript
PREFIX := /usr/local

BUILD_PACKAGES := clang-22 libclang-22-dev lld-22 llvm-22 llvm-22-dev ninja-build
JAVA_PACKAGES := unzip xz-utils zlib1g-dev
TEST_PACKAGES := binutils clang-format-22 clang-tidy-22 chromium gdb git linux-perf nats-server openssl pkgconf shellcheck

LVI_FEATURES := +lvi-cfi,+lvi-load-hardening
LVI_ASSEMBLY := -x86-experimental-lvi-inline-asm-hardening
LVI_CFLAGS := -mlvi-hardening -mllvm $(LVI_ASSEMBLY) -Wa,--no-warn
# For the C and assembly that the runtime's crates bring.
crate_c = env CC=clang-22 CFLAGS="-include '$$PWD/enclave/cpuid.h' $(1)" CC_SHELL_ESCAPED_FLAGS=1

.PHONY: all $(PARTS) $(SCRIPTING) java java-packages install demo bench test test-full model sgx-model lint build-packages test-tools clean

# Runs a command under a named lock, so that several makes can share this folder.
locked = mkdir -p build && flock build/$(1).lock

# Building

all: $(PARTS)

build-packages:
	$(call locked,packages) scripts/install-packages $(BUILD_PACKAGES)

sysroot: build-packages
	$(call locked,sysroot) $(MAKE) -f sysroot/Makefile LIB=$(LIB)
	$(call locked,sysroot) $(MAKE) -f sysroot/cxx/Makefile LIB=$(LIB)

build/compiler/build.ninja: | build-packages
	echo "Configuring the compiler"
	$(call locked,compiler) cmake -S compiler -B build/compiler -G Ninja --log-level=WARNING \
	  -DCMAKE_BUILD_TYPE=Release -DCMAKE_EXPORT_COMPILE_COMMANDS=ON

plugin: build/compiler/build.ninja
	echo "Building the clang plugin"
	$(call locked,compiler) ninja -C build/compiler -j "$$(nproc)" cleave-plugin
	$(call locked,compiler) scripts/place $(LIB) build/compiler/frontend/cleave-plugin.so

splitter: build/compiler/build.ninja
	echo "Building the checker and splitter"
	$(call locked,compiler) ninja -C build/compiler -j "$$(nproc)" cleave-split
	$(call locked,compiler) scripts/place $(LIB) build/compiler/cleave-split

# Built apart, so that cargo gives their dependencies no `std`, and the loader's no `alloc`. The host's
# is made one object, since the archive's other members would displace libgcc's and libm's.
runtime: build-packages
	echo "Building the host and enclave runtimes"
	$(call locked,cargo) $(call crate_c) $(CARGO_BUILD) -p cleave-host -p cleave-enclave
	$(call locked,cargo) $(CARGO_BUILD) -p cleave-loader
	$(call locked,cargo) ld.lld-22 -r --undefined=cleave_host_enter target/release/libcleave_host.a \
	  -o target/release/cleave-host.o
	$(call locked,cargo) scripts/place $(LIB) target/release/cleave-host.o \
	  target/release/libcleave_enclave.a target/release/cleave-loader

# The copies that `cleave cc --lvi` links. rustc warns that it leaves these features to LLVM, and the
# assembler warns of every `rep`; the image builder checks the result.
# With --target, build scripts do without them.
lvi: sysroot
	echo "Building the enclave runtime with LVI hardening"
	$(call locked,sysroot) $(MAKE) -f sysroot/Makefile LIB=$(LIB)/lvi OUT=build/lvi \
	  HARDENING="$(LVI_CFLAGS)" $(LIB)/lvi/libc.a
	$(call locked,sysroot) $(MAKE) -f sysroot/cxx/Makefile LIB=$(LIB)/lvi OUT=build/lvi \
	  HARDENING="$(LVI_CFLAGS)"
	$(call locked,cargo) $(call crate_c,$(LVI_CFLAGS)) \
	  RUSTFLAGS="-Awarnings -Ctarget-feature=$(LVI_FEATURES) -Cllvm-args=$(LVI_ASSEMBLY)" \
	  $(CARGO_BUILD) --target x86_64-unknown-linux-gnu -p cleave-enclave
	$(call locked,cargo) scripts/place $(LIB)/lvi target/x86_64-unknown-linux-gnu/release/libcleave_enclave.a

command: build-packages
	echo "Building the cleave command"
	$(call locked,cargo) cargo build --profile command --locked --target-dir target -p cleave
	$(call locked,cargo) scripts/place build/bin target/command/cleave

packaging:
	scripts/place build/lib/cmake/Cleave packaging/CleaveConfig.cmake
	scripts/place build/lib/pkgconfig packaging/cleave.pc
	scripts/place build/lib/sysusers.d packaging/cleave-platform.conf
	scripts/place build/lib/systemd/system packaging/cleave-platform.socket \
	  packaging/cleave-platform@.service
	mkdir -p build/bin
	ln -sfn cleave build/bin/cleave-cc
	ln -sfn cleave build/bin/cleave-c++
	ln -sfn cleave build/bin/cargo-cleave
	scripts/place $(LIB)/rust languages/rust/Cargo.toml
	scripts/place $(LIB)/rust/src languages/rust/src/*.rs
	scripts/place $(LIB)/rust/src/function languages/rust/src/function/*.rs

java-packages:
	$(call locked,packages) scripts/install-packages $(JAVA_PACKAGES)

# The plugin sets up its compiler from lib/cleave/java when it is first used.
java: all java-packages
	echo "Building Cleave for Java, and installing it in Maven's local repository"
	scripts/place $(LIB)/java $(JAVA)/enclave/set-up $(JAVA)/enclave/builder.args enclave/cpuid.h
	scripts/place $(LIB)/java/c $(JAVA)/enclave/c/*
	scripts/place $(LIB)/java/java $(JAVA)/enclave/java/dev/cleave/enclave/*
	scripts/place $(LIB)/java/patch $(JAVA)/enclave/java/com/oracle/svm/hosted/*
	$(call locked,maven) $(MAVEN) --file $(JAVA) install

$(SCRIPTING): all
	$(call locked,$@) $(MAKE) -f languages/$@/Makefile LIB=$(LIB)

install: all
	echo "Installing in $(DESTDIR)$(PREFIX)"
	mkdir -p "$(DESTDIR)$(PREFIX)"
	cp -R --remove-destination build/bin build/lib "$(DESTDIR)$(PREFIX)"
	sed -i 's|@PREFIX@|$(PREFIX)|' "$(DESTDIR)$(PREFIX)/lib/systemd/system/cleave-platform@.service"

clean:
	rm -rf build target $(JAVA)/*/target

# Running

demo: example-signing-server

EXAMPLES := $(patsubst examples/%/run,example-%,$(wildcard examples/*/run))
.PHONY: $(EXAMPLES)
$(filter example-java-%,$(EXAMPLES)): java
example-python: python
example-javascript: javascript
$(EXAMPLES): example-%: all
	echo "Running examples/$*"
	$(WITH_CLEAVE) examples/$*/run

bench: all java $(SCRIPTING)
	echo "Running the benchmarks"
	$(WITH_CLEAVE) python3 benches/run.py

# Checking

test-tools: build-packages
	$(call locked,packages) scripts/install-packages $(TEST_PACKAGES)
	$(call locked,packages) scripts/install-test-tools $(VENV)

build/java-lint.classpath: $(JAVA)/lint/pom.xml | java-packages
	$(call locked,maven) $(MAVEN) --file $< dependency:build-classpath "-Dmdep.outputFile=$$PWD/$@"
	touch $@

lint: test-tools packaging build/compiler/build.ninja build/java-lint.classpath
	PATH="$$PWD/$(VENV)/bin:$$PATH" scripts/lint

# A copy of the toolchain whose programs run SGX enclaves on a model of the processor.
sgx-model: all
	echo "Building the model of SGX"
	$(call locked,cargo) cargo build --release --locked --quiet --target-dir target/sgx-model \
	  -p cleave-loader --features model
	mkdir -p build/sgx-model/bin build/sgx-model/lib/cleave
	find $(LIB)/* -prune -not -name cleave-loader -exec ln -sfrt build/sgx-model/lib/cleave {} +
	scripts/place build/sgx-model/bin build/bin/cleave
	ln -sfn cleave build/sgx-model/bin/cargo-cleave
	scripts/place build/sgx-model/lib/cleave target/sgx-model/release/cleave-loader

# loom has a folder of its own, since its flag changes every crate.
model:
	echo "Model-checking the channel"
	RUSTFLAGS="--cfg loom" cargo test --release --locked --quiet --target-dir target/loom \
	  -p cleave-boundary --test model

OF_JAVA := java and not javascript
test: SELECTION := not full
test-full: RUST_SELECTION := --include-ignored
test test-full: all java $(SCRIPTING) lint model sgx-model
	echo "Running the Rust tests"
	cargo test --workspace --exclude cleave-host --exclude cleave-enclave --exclude cleave-loader \
	  --locked --quiet -- $(RUST_SELECTION)
	echo "Running the integration tests"
	$(VENV)/bin/pytest -n 2 --dist worksteal -m "$(SELECTION)" -k "not ($(OF_JAVA))" tests
	echo "Running the tests of Java, one at a time, since its compiler takes every core"
	$(VENV)/bin/pytest -m "$(SELECTION)" -k "$(OF_JAVA)" tests
	scripts/trusted-size
