# The key service, and the OpenSSL provider through which servers use it. Everything is built under BUILD.
BUILD ?= build
PREFIX ?= /usr
MODULES ?= $(PREFIX)/lib/$(shell $(CC) -print-multiarch)/ossl-modules
CFLAGS ?= -O2 -g -fstack-protector-strong

PROVIDER := $(wildcard provider/*.c)
SERVICE := $(wildcard service/*.c)
HEADERS := $(wildcard *.h */*.h)
COMPILE = $(CC) -std=gnu17 -D_GNU_SOURCE -Wall -Wextra -Werror -iquote . $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)

.PHONY: all install clean

all: $(BUILD)/honeyfarm.so $(BUILD)/key-service $(BUILD)/try-key

$(BUILD)/honeyfarm.so: $(PROVIDER) $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fvisibility=hidden -shared -Wl,-z,now,-z,defs -o $@ $(PROVIDER) -lcrypto

$(BUILD)/key-service: $(SERVICE) $(HEADERS)
$(BUILD)/try-key: trial/main.c
$(BUILD)/key-service $(BUILD)/try-key:
	@mkdir -p $(@D)
	$(COMPILE) -Wl,-z,now -o $@ $(filter %.c,$^) -lcrypto

install: all
	install -D -m 644 -t $(DESTDIR)$(MODULES) $(BUILD)/honeyfarm.so
	install -D -t $(DESTDIR)$(PREFIX)/libexec/honeyfarm $(BUILD)/key-service $(BUILD)/try-key
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib/systemd/system units/*.service units/*.socket
	for unit in units/*.service; do \
		install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib/systemd/system/$${unit#*/}.d units/sandbox.conf || exit 1; done

clean:
	rm -rf $(BUILD)

# A package is built from this folder alone, and the tests share files with the library's.
ifneq ($(wildcard ../lib/test),)
include test/rules.mk
endif
