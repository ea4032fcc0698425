/* Small steps that clones and keepers share. */
#ifndef HF_PROCESS_H
#define HF_PROCESS_H

#include <stdbool.h>

/* Close every descriptor but these two, which may be equal or -1. Ends the process on failure. */
void hf_close_all_but(int one, int other);

/* Drop the server's signal handlers, which would act for a worker, and unblock all signals. */
void hf_reset_signals(void);

void hf_set_nonblocking(int fd);

#endif
