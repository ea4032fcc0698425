# The heap guard: a library of its own, for LD_PRELOAD.
HEAP := libhoneyfarm-heap.so
HEAP_SOURCES := $(wildcard heap/*.c)
HEAP_HEADERS := $(wildcard heap/*.h) include/honeyfarm.h

all: $(BUILD)/$(HEAP)
install: install-heap
.PHONY: install-heap

# The compiler must not turn calloc's own malloc and memset into a call of calloc. The unwinder is linked in,
# so that no library is loaded for it and it knows of no table that it would have to sort in allocated memory.
$(BUILD)/$(HEAP): $(HEAP_SOURCES) $(HEAP_HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(CPPFLAGS) $(CFLAGS) -U_FILE_OFFSET_BITS -U_TIME_BITS -flto -fno-builtin-malloc -fno-plt -ftls-model=initial-exec -fPIC \
		-fvisibility=hidden -shared -static-libgcc $(LDFLAGS) -Wl,-z,now,-z,defs,--build-id -o $@ $(HEAP_SOURCES)

install-heap: $(BUILD)/$(HEAP)
	install -D -m 644 $< $(DESTDIR)$(LIBDIR)/honeyfarm/$(HEAP)

test: test-heap
.PHONY: test-heap

test-heap: $(BUILD)/test/heap_model
	$<

# Without the files that stand in front of other libraries, as the sanitizers do.
$(BUILD)/test/heap_model: test/heap_model.c $(filter-out $(addprefix heap/,apr.c malloc.c next.c signals.c start.c),$(HEAP_SOURCES)) $(HEAP_HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -o $@ $(filter %.c,$^)
