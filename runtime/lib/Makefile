# The library that honey-patched servers link. Everything is built under BUILD.
BUILD ?= build
PREFIX ?= /usr
LIBDIR ?= $(PREFIX)/lib/$(shell $(CC) -print-multiarch)
CFLAGS ?= -O2 -g -fstack-protector-strong
SONAME := libhoneyfarm.so.0

SOURCES := $(wildcard src/*.c)
HEADERS := $(wildcard include/*.h src/*.h)
COMPILE = $(CC) -std=gnu17 -D_GNU_SOURCE -Wall -Wextra -Werror -Iinclude -iquote src
LIBS := -lssl -lcrypto
# Binding at load time keeps the dynamic linker out of a clone that is rewinding the linker's data.
SHARED = $(COMPILE) $(CPPFLAGS) $(CFLAGS) -fPIC -fvisibility=hidden -shared $(LDFLAGS) \
	-Wl,-soname,$(SONAME),-z,now,-z,defs

.PHONY: all unredacted install clean

all: $(BUILD)/$(SONAME) $(BUILD)/compile

# For tests that must find the secrets which redaction removes. Never install it.
unredacted: $(BUILD)/unredacted/$(SONAME)

$(BUILD)/unredacted/$(SONAME): CPPFLAGS += -DHF_REDACTS=0
$(BUILD)/$(SONAME) $(BUILD)/unredacted/$(SONAME): $(SOURCES) $(HEADERS)
	@mkdir -p $(@D)
	$(SHARED) -o $@ $(SOURCES) $(LIBS)

$(BUILD)/compile: tools/compile.c $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< -lhs

install: all
	install -D $(BUILD)/compile $(DESTDIR)$(PREFIX)/libexec/honeyfarm/compile
	install -D -m 644 $(BUILD)/$(SONAME) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libhoneyfarm.so
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include $(wildcard include/*.h)

clean:
	rm -rf $(BUILD)

include heap/rules.mk
-include test/rules.mk
