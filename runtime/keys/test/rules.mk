# `make test` runs the unit tests. `make fuzz` runs each fuzz target for FUZZ_SECONDS, and needs clang.
FUZZ_SECONDS ?= 60
TESTS := $(BUILD)/test
SHARED := ../lib/test
SUBJECT := $(PROVIDER) $(filter-out service/main.c,$(SERVICE)) test/fixture.c
COMPILE_TEST = $(COMPILE) -O1 -fno-sanitize-recover=all -iquote $(SHARED) -I../lib/include \
	-include unistd.h -DHK_LISTENER='getuid()' -DHK_PATIENCE_MS=1500
SANITIZED := $(SUBJECT:%.c=$(TESTS)/%.o)
FUZZ_TARGETS := $(basename $(notdir $(wildcard test/fuzz_*.c)))

.PHONY: test fuzz
.SECONDARY:

test: $(addprefix $(TESTS)/,test_crowding test_signing $(FUZZ_TARGETS))
	cd $(TESTS) && for test in $(^F); do ./$$test 2>$$test.log || { tail -n 40 $$test.log; exit 1; }; done
	@echo "keys: $(words $^) passed, 0 failed"

$(TESTS)/%.o: %.c $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE_TEST) -fsanitize=address,undefined -c -o $@ $<

$(TESTS)/test_%: test/test_%.c $(SANITIZED)
	$(COMPILE_TEST) -fsanitize=address,undefined -o $@ $^ -lcrypto

$(TESTS)/fuzz_%: test/fuzz_%.c $(SHARED)/mutate.c $(SANITIZED)
	$(COMPILE_TEST) -fsanitize=address,undefined -o $@ $^ -lcrypto

fuzz: $(FUZZ_TARGETS:%=$(TESTS)/%.run)

$(TESTS)/%.run: CC := clang
$(TESTS)/%.run: test/%.c
	mkdir -p $(TESTS)/$*.corpus
	$(COMPILE_TEST) -o $(TESTS)/$*.seed $< $(SHARED)/mutate.c $(SUBJECT) -lcrypto
	$(COMPILE_TEST) -fsanitize=fuzzer,address,undefined -o $(TESTS)/$*.fuzzer $< $(SUBJECT) -lcrypto
	cd $(TESTS) && ./$*.seed print >$*.corpus/seed && ./$*.fuzzer -max_total_time=$(FUZZ_SECONDS) $*.corpus
