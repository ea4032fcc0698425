# `make test` runs the unit tests. `make fuzz` runs each fuzz target for FUZZ_SECONDS, and needs clang.
FUZZ_SECONDS ?= 60
TESTS := $(BUILD)/test
# Tests run in $(TESTS), so that the socket's path stays short.
TEST_FLAGS := -g -O1 -fno-sanitize-recover=all -DHF_RUN_DIR='"."' -DHF_SECRETS_FILE='"secrets"'
SANITIZED := $(SOURCES:src/%.c=$(TESTS)/%.o)
TEST_HEADERS := $(HEADERS) $(wildcard test/*.h)
FUZZ_TARGETS := $(basename $(notdir $(wildcard test/fuzz_*.c)))
UNIT_TESTS := $(basename $(notdir $(wildcard test/test_*.c))) $(FUZZ_TARGETS)
EVERY_KIND := environment freed-at-start listed named openssl shared start-up-buffer static heap freed large \
	main-stack thread-stack thread-local

.PHONY: test fuzz
.SECONDARY:

test: $(UNIT_TESTS:%=$(TESTS)/%) $(TESTS)/rewind_probe $(TESTS)/rewind_probe_unredacted
	cd $(TESTS) && for test in $(UNIT_TESTS); do ./$$test || exit 1; done
	cd $(TESTS) && found=$$(./rewind_probe) && echo "$$found" && test "$$found" = "found:"
	cd $(TESTS) && found=$$(./rewind_probe_unredacted) && echo "$$found" && test "$$found" = "found: $(EVERY_KIND)"
	@echo "library: $(words $(UNIT_TESTS) redacted unredacted) passed, 0 failed"

$(TESTS)/%.o: src/%.c $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_FLAGS) -fsanitize=address,undefined -c -o $@ $<

$(TESTS)/test_filter: LIBS += -lhs
$(TESTS)/test_%: test/test_%.c $(SANITIZED) $(TEST_HEADERS)
	$(COMPILE) $(TEST_FLAGS) -fsanitize=address,undefined -o $@ $< $(SANITIZED) $(LIBS)

$(TESTS)/fuzz_heartbeat $(TESTS)/fuzz_heartbeat.run: LIBS += -Wl,--wrap=hf_role
$(TESTS)/fuzz_%: test/fuzz_%.c test/mutate.c $(SANITIZED) $(TEST_HEADERS)
	$(COMPILE) $(TEST_FLAGS) -fsanitize=address,undefined -o $@ $< test/mutate.c $(SANITIZED) $(LIBS)

$(TESTS)/rewind_probe_unredacted: TEST_FLAGS += -DHF_REDACTS=0
$(TESTS)/rewind_probe $(TESTS)/rewind_probe_unredacted: test/rewind_probe.c $(SOURCES) $(TEST_HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_FLAGS) -fsanitize=undefined -Wl,-z,now -o $@ $< $(SOURCES) $(LIBS)

fuzz: $(FUZZ_TARGETS:%=$(TESTS)/%.run)

$(TESTS)/%.run: test/%.c $(TESTS)/%
	mkdir -p $(TESTS)/$*.corpus
	clang $(wordlist 2,99,$(COMPILE)) $(TEST_FLAGS) -D__SANITIZE_ADDRESS__ -fsanitize=fuzzer,address,undefined \
		-o $(TESTS)/$*.fuzzer $< $(SOURCES) $(LIBS)
	cd $(TESTS) && ./$* print >$*.corpus/seed && ./$*.fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=40000 $*.corpus
