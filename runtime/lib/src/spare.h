/*
 * Clones that are made ahead of time. After a worker's first diversion it leaves a redacted copy of itself,
 * which keeps one clone waiting. Later attacks then cost the worker no fork, and the attacker no wait for one.
 */
#ifndef HF_SPARE_H
#define HF_SPARE_H

#include "carry.h"

/* Whether so many attacks wait for a spare that the next would wait too long. */
bool hf_spare_is_behind(void);

/* Give the attack in the carry area to the waiting clone. False if there is none, or the attack does not fit. */
bool hf_spare_hand_over(struct hf_carry *carry);

/* If this worker has no spares, returns the descriptor for a new maker of them, which the caller closes. Otherwise -1. */
int hf_spare_renew(void);

/* Where that maker starts, given a carry area whose agent is the descriptor. It ends with the worker. */
int hf_spare_main(void *carry);

#endif
