# The first process of a decoy. It runs on the decoy's own Debian 13 libc.
OUT ?= build/init
CFLAGS ?= -Os

$(OUT): init.c
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -std=gnu11 -Wall -Wextra -Werror -fstack-protector-strong -s -o $@ init.c
