# make            build target/release/ccn
# make install    put it in ~/.local/bin, add the hooks to Claude Code, and pair a phone
# make demo       answer a sample question, with no phone, browser or Claude account
# make test       unit and black-box tests
# make lint       rustfmt, clippy, eslint, tsc, shellcheck and actionlint
# make cross      build for Windows, macOS and arm64, and run what can be run here
# make static     build the static Linux binary, and print its path
# make dist       write the Linux archives, installers and checksums to dist/
# make budgets    check the budgets that do not depend on timing
# make bench      measure the ones that do
# make fuzz       fuzz the parsers for FUZZ_SECONDS

.PHONY: build install demo test lint cross static dist budgets bench fuzz clean
.NOTPARALLEL:

export PATH := $(CURDIR)/.tools/bin:$(PATH)

LINUX_TARGETS = x86_64-unknown-linux-musl aarch64-unknown-linux-musl
STATIC_TARGET = $(subst arm64,aarch64,$(shell uname -m))-unknown-linux-musl
STATIC_BIN = $(CURDIR)/target/cross/$(STATIC_TARGET)/release/ccn
FUZZ_SECONDS = 60
TEST_JOBS = 2
NODE_TEST = scripts/isolate.sh node --test --test-reporter=spec --test-concurrency=$(TEST_JOBS)

# With CCN_BIN set, install and demo use that binary and build nothing.
BUILD = $(if $(CCN_BIN),,build)
BINARY = $(or $(CCN_BIN),target/release/ccn)

build:
	cargo build --release --locked --target-dir target

install: $(BUILD)
	@sh install.sh --binary "$(BINARY)"

demo: $(BUILD)
	@scripts/demo.sh "$(BINARY)"

# The tests have no network, so everything is fetched first. Without a static build, those that need one skip.
test:
	scripts/fetch-tools.sh test
	cargo fetch --locked
	cargo build --locked --target-dir target
	scripts/isolate.sh cargo test --locked --target-dir target
	-[ "$$(uname -s)" != Linux ] || $(MAKE) --no-print-directory static
	$(NODE_TEST) $$(find tests -name '*.test.js' ! -path 'tests/cross/*' | sort)

lint:
	scripts/fetch-tools.sh lint
	cargo fmt --check
	rustfmt --check --edition 2024 fuzz/*.rs bench/*.rs
	cargo clippy --locked --all-targets -- -D warnings
	node_modules/.bin/eslint --max-warnings 0 .
	node_modules/.bin/tsc
	shellcheck install.sh .ci/run $$(git ls-files 'scripts/*.sh')
	actionlint

cross: dist
	scripts/fetch-tools.sh cross
	cargo build --locked --target-dir target
	set -e; for target in x86_64-pc-windows-gnu aarch64-apple-darwin x86_64-apple-darwin; do \
		scripts/cross-cargo.sh $$target clippy --all-targets -- -D warnings; \
		scripts/cross-cargo.sh $$target build; \
	done
	$(NODE_TEST) tests/cross/*.test.js

static:
	@scripts/cross-cargo.sh $(STATIC_TARGET) build --release
	@echo "$(STATIC_BIN)"

dist:
	set -e; for target in $(LINUX_TARGETS); do scripts/cross-cargo.sh $$target build --release; done
	rm -rf dist
	scripts/package.sh dist $(foreach target,$(LINUX_TARGETS),$(target)=target/cross/$(target)/release/ccn)

budgets: static
	scripts/fetch-tools.sh bench
	CCN_BIN="$(STATIC_BIN)" $(NODE_TEST) tests/install/budgets.js

bench: static
	scripts/fetch-tools.sh bench
	CCN_BIN="$(STATIC_BIN)" scripts/isolate.sh node bench/run.js

# The parsers are safe Rust, so no sanitizer is needed, and without one a stable compiler will do.
fuzz:
	command -v cargo-fuzz >/dev/null || cargo install --locked --root .tools cargo-fuzz
	mkdir -p fuzz/corpus/parsers
	cargo fuzz run --sanitizer none parsers fuzz/corpus/parsers fuzz/seeds tests/payloads -- \
		-max_total_time=$(FUZZ_SECONDS)

clean:
	rm -rf target dist .tools node_modules fuzz/target
