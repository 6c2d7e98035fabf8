# `make` leaves build/bin/skep. scripts/test and scripts/lint use the other targets.
#
#   BUILD=DIR     build elsewhere
#   SANITIZE=1    ASan and UBSan
#   WERROR=1      warnings are errors
#   WITHOUT=DIRS  leave these folders out of the archives

BUILD ?= build
CFLAGS ?= -O2 -g
# Compiles the seccomp generator, which runs during the build.
BUILD_CC ?= cc

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes -Wmissing-prototypes \
	$(if $(WERROR),-Werror)
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection
ifdef SANITIZE
HARDENING += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
HARDENING += -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3
endif

PREPROCESS := -std=gnu17 -D_GNU_SOURCE -I. -I$(BUILD)/generated -isystem /usr/include/libnl3
COMPILE = $(CC) $(PREPROCESS) $(CPPFLAGS) $(WARNINGS) $(HARDENING) $(CFLAGS) \
	-ffunction-sections -fdata-sections
PIE := -pie
LINK = $(CC) $(HARDENING) $(CFLAGS) $(PIE) -Wl,-z,relro,-z,now,-z,noexecstack \
	-Wl,--as-needed,--gc-sections $(LDFLAGS)

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

MAINS := runner/front.c $(wildcard runner/main*.c castes/main*.c) sandbox/main.c \
	sandbox/gate/main.c sandbox/keys/main.c sandbox/seccomp/generate.c
library = $(call objects,$(filter-out $(MAINS) $(WITHOUT:=/%),$(call sources,$(1))))
archives = $(patsubst %,$(BUILD)/obj/%.a,$(1))

FOLDERS := runner castes workers sandbox policy common
LIBEXEC := $(BUILD)/libexec/skep
PROGRAMS := $(BUILD)/bin/skep $(LIBEXEC)/skep-sandbox $(LIBEXEC)/skep-runner \
	$(LIBEXEC)/skep-gate $(LIBEXEC)/skep-worker $(LIBEXEC)/skep-worker-web $(LIBEXEC)/skep-remote \
	$(LIBEXEC)/skep-server $(LIBEXEC)/skep-inspector $(LIBEXEC)/skep-worker-audit \
	$(LIBEXEC)/skep-keys $(LIBEXEC)/skep-receipt $(LIBEXEC)/observers/skep-observe \
	$(LIBEXEC)/skep-listener
# What runs inside a project's test runners. Jobs get the whole folder.
OBSERVERS := $(subst /javascript/,/node_modules/,$(patsubst runner/observe/%,$(LIBEXEC)/%,$(sort \
	$(shell find runner/observe/observers -name __pycache__ -prune -o -type f -print))))
TEST_PROGRAMS := $(BUILD)/tests/unit $(BUILD)/tests/system $(BUILD)/tests/probe \
	$(BUILD)/tests/hostile-inspector

# We use too little of libcap and libnl for either to be worth loading at each start.
SANDBOX_LIBS := -l:libcap.a -l:libnl-3.a -lcjson
# Nor libarchive, of which we use only tar: whole, it would bring in seven more libraries.
RUNNER_LIBS := -l:libarchive.a -lgit2 -lnettle -lsqlite3 -lsodium -lcjson -lz
# Beside libzip, the static one would have the linker ask for compressors that it never calls.
REMOTE_LIBS := -larchive -lcurl -lprotobuf-c -lzip -lz -lm
INSPECTOR_LIBS := -l:libarchive.a -lgit2 -lnettle -lsodium -lyaml -lexpat -lpcre2-8 -lidn2 -lz -lm \
	$(SANDBOX_LIBS)
WORKER_LIBS := -lnettle -lcjson
WEB_LIBS := -lcurl -lgumbo -lm

.PHONY: all generated objects tests fuzzers clean print-flags
.DELETE_ON_ERROR:
.SECONDEXPANSION:

all: $(call objects,common/minimums.c) $(PROGRAMS) $(OBSERVERS)
generated: $(BUILD)/generated/filters.inc $(BUILD)/generated/wire.pb-c.c
objects: $(call objects,$(filter-out %/generate.c,$(call sources,$(FOLDERS))))
tests: all $(TEST_PROGRAMS)

# The front only execs another program, so it skips the dynamic loader.
$(BUILD)/bin/skep: private PIE := $(if $(SANITIZE),-pie,-static-pie)
$(BUILD)/bin/skep: $(call objects,runner/front.c castes/registry.c) $(call archives,common)

$(LIBEXEC)/skep-sandbox: LIBS := $(SANDBOX_LIBS)
$(LIBEXEC)/skep-sandbox: $(call objects,sandbox/main.c) $(call archives,sandbox policy common)

$(LIBEXEC)/skep-gate: LIBS := -lssl -lcrypto $(SANDBOX_LIBS)
$(LIBEXEC)/skep-gate: $(call objects,sandbox/gate/main.c) $(call archives,sandbox policy common)

$(LIBEXEC)/skep-keys: LIBS := -lcurl -lnettle -lz $(SANDBOX_LIBS)
$(LIBEXEC)/skep-keys: $(call objects,sandbox/keys/main.c) $(call archives,sandbox policy common)

$(LIBEXEC)/skep-runner: LIBS := $(RUNNER_LIBS)
$(LIBEXEC)/skep-runner: $(call objects,runner/main.c) $(call archives,$(FOLDERS))
$(call objects,runner/supervisor/setup/offline.c): runner/supervisor/setup/wheels.py

$(LIBEXEC)/skep-remote: LIBS := $(REMOTE_LIBS) $(RUNNER_LIBS)
$(LIBEXEC)/skep-remote: $(call objects,runner/main_remote.c) $(call archives,$(FOLDERS))

$(LIBEXEC)/skep-server: LIBS := $(RUNNER_LIBS)
$(LIBEXEC)/skep-server: $(call objects,runner/main_server.c) $(call archives,$(FOLDERS))
$(call objects,runner/serve/assets.c): docs/openapi.json $(wildcard runner/serve/page/*)

$(LIBEXEC)/skep-listener: LIBS := -lmicrohttpd -lgnutls $(SANDBOX_LIBS)
$(LIBEXEC)/skep-listener: $(call objects,runner/main_listener.c) $(call archives,$(FOLDERS))

$(LIBEXEC)/skep-receipt: LIBS := -lcrypto $(RUNNER_LIBS)
$(LIBEXEC)/skep-receipt: $(call objects,runner/main_receipt.c) $(call archives,$(FOLDERS))

$(LIBEXEC)/skep-inspector: LIBS := $(INSPECTOR_LIBS)
$(LIBEXEC)/skep-inspector: $(call objects,runner/main_inspector.c) $(call archives,$(FOLDERS))

$(LIBEXEC)/observers/skep-observe: $(call objects,runner/main_observe.c) \
	$(call library,runner/observe/launcher) $(call archives,common) | $(OBSERVERS)
observer_source = runner/observe/$(subst /node_modules/,/javascript/,$*)
$(OBSERVERS): $(LIBEXEC)/%: $$(observer_source)
	@install -D -m $$(test -x $< && echo 755 || echo 644) $< $@

$(LIBEXEC)/skep-worker: LIBS := $(WORKER_LIBS)
$(LIBEXEC)/skep-worker: $(call objects,castes/main.c) $(call archives,castes workers policy common)

$(LIBEXEC)/skep-worker-audit: LIBS := -lzip -lyaml $(WORKER_LIBS)
$(LIBEXEC)/skep-worker-audit: $(call objects,castes/main_audit.c) \
	$(call archives,castes workers policy common)

$(LIBEXEC)/skep-worker-web: LIBS := $(WEB_LIBS) $(WORKER_LIBS)
$(LIBEXEC)/skep-worker-web: $(call objects,castes/main_web.c) \
	$(call archives,castes workers policy common)

SUPPORT := $(call objects,$(wildcard tests/support/*.c))
# The files of a folder of tests that have no test themselves, as an archive.
helpers = $(patsubst %,$(BUILD)/obj/%-helpers.a,$(1))
UNIT_NEEDS := $(SUPPORT) $(call helpers,unit) $(call archives,$(FOLDERS))
SYSTEM_NEEDS := $(SUPPORT) $(call helpers,system) $(call archives,common)
# scripts/test-integration installs the programs that these tests run.
INTEGRATION_NEEDS := $(call helpers,integration) $(SYSTEM_NEEDS)
$(BUILD)/tests/unit: $(call library,tests/unit) $(UNIT_NEEDS)
$(BUILD)/tests/system: $(call library,tests/system) $(SYSTEM_NEEDS)
$(BUILD)/tests/integration: $(call library,tests/integration) $(INTEGRATION_NEEDS)
# Nothing refers to the section that lists the tests: collected, they would pass by running none.
define link_tests
@mkdir -p $(@D)
$(LINK) -Wl,--no-gc-sections -o $@ $^ -lcriterion $(REMOTE_LIBS) $(SANDBOX_LIBS) $(WEB_LIBS) \
	$(RUNNER_LIBS) $(INSPECTOR_LIBS)
endef
$(addprefix $(BUILD)/tests/,unit system integration):
	$(link_tests)
# One folder's tests alone: $(BUILD)/tests/unit.runner.serve has those of tests/unit/runner/serve.
folder_of_tests = $(call library,tests/$(subst .,/,$(@F)))
$(BUILD)/tests/unit.%: $$(folder_of_tests) $(UNIT_NEEDS)
	$(link_tests)
$(BUILD)/tests/system.%: $$(folder_of_tests) $(SYSTEM_NEEDS)
	$(link_tests)
$(BUILD)/tests/integration.%: $$(folder_of_tests) $(INTEGRATION_NEEDS)
	$(link_tests)
without_tests = $(call objects,$(shell grep -rLw --include='*.c' '^Test' tests/$(1)))
$(call helpers,unit system integration): $(BUILD)/obj/%-helpers.a: $$(call without_tests,$$*)
	rm -f $@ && $(AR) qcs $@ $^
$(BUILD)/tests/probe: $(call library,tests/support/probe)
$(BUILD)/tests/hostile-inspector: LIBS := $(SANDBOX_LIBS)
$(BUILD)/tests/hostile-inspector: $(call library,tests/hostile) $(call archives,$(FOLDERS))

$(BUILD)/interleave: $(call objects,scripts/interleave.c) $(call archives,common)
$(BUILD)/parse-json: LIBS := -lcjson -lzip
$(BUILD)/parse-json: $(call objects,scripts/parse-json.c) $(call archives,common)

# These need the compiler and flags that scripts/fuzz gives.
FUZZ_TARGETS := $(filter-out %/seeds.c,$(call sources,tests/fuzz))
FUZZERS := $(addprefix $(BUILD)/fuzzers/,$(basename $(notdir $(FUZZ_TARGETS))))
fuzzers: $(FUZZERS) $(BUILD)/write-seeds
$(FUZZERS): LIBS := $(WEB_LIBS) $(REMOTE_LIBS) $(RUNNER_LIBS) $(INSPECTOR_LIBS) -lcrypto \
	-fsanitize=fuzzer
fuzz_target = $(call objects,$(filter %/$(@F).c,$(FUZZ_TARGETS)))
$(FUZZERS): $$(fuzz_target) $(call archives,$(FOLDERS))
$(BUILD)/write-seeds: $(call objects,tests/fuzz/seeds.c tests/unit/sandbox/gate/samples.c) \
	$(call archives,common)

$(PROGRAMS) $(BUILD)/tests/probe $(BUILD)/tests/hostile-inspector $(FUZZERS) $(BUILD)/write-seeds \
	$(BUILD)/interleave $(BUILD)/parse-json:
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBS)

$(call archives,$(FOLDERS)): $(BUILD)/obj/%.a: $$(call library,$$*)
	@mkdir -p $(@D) && rm -f $@
	$(AR) qcs $@ $^

# Optimising the tests would take longer than it saves.
$(addprefix $(BUILD)/obj/tests/,unit/%.o system/%.o integration/%.o): \
	private override CFLAGS := $(patsubst -g,-g1,$(patsubst -O2,-Og,$(CFLAGS)))
$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

# The syscall filters are compiled here, once, so that no job pays for libseccomp.
$(BUILD)/obj/sandbox/seccomp/filter.o: $(BUILD)/generated/filters.inc
$(BUILD)/generated/filters.inc: sandbox/seccomp/generate.c sandbox/seccomp/compact.c \
	sandbox/seccomp/compact.h sandbox/seccomp/rules.h sandbox/seccomp/traced.h
	@mkdir -p $(@D)
	$(BUILD_CC) $(PREPROCESS) $(WARNINGS) -o $(@D)/generate $(filter %.c,$^) -lseccomp
	$(@D)/generate $(firstword $(subst -, ,$(shell $(CC) -dumpmachine))) > $@

$(BUILD)/obj/runner.a: $(BUILD)/obj/wire.pb-c.o
$(BUILD)/obj/runner/temporal/service.o: $(BUILD)/generated/wire.pb-c.c
$(BUILD)/obj/wire.pb-c.o: $(BUILD)/generated/wire.pb-c.c
	$(COMPILE) -c -o $@ $<
$(BUILD)/generated/wire.pb-c.c: runner/temporal/wire.proto
	@mkdir -p $(@D) $(BUILD)/obj
	protoc-c --c_out=$(@D) -I$(<D) $<

# Tests embed these scripts and pages, which -MMD does not see.
$(call objects,$(shell grep -rls --include='*.c' '^EMBED' tests)): $(wildcard tests/*/*/*.py tests/*/*/*.json man/*) \
	examples/pre-receive/pre-receive docs/openapi.json docs/projects.md

include packaging/rules.mk

print-flags:
	@echo $(PREPROCESS)

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
