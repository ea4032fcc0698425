/* How a worker forks. */
#ifndef HF_SPAWN_H
#define HF_SPAWN_H

#include "carry.h"
#include "pump.h"

/* One thread at a time may fill the carry area and fork. Releasing it zeroes it. */
struct hf_carry *hf_carry_acquire(const struct hf_snapshot *snapshot);
void hf_carry_release(struct hf_carry *carry);

/*
 * Wake a spare clone or else fork one, and fork a keeper to run the pump if there is one.
 * Neither is the caller's child, so the server sees no signal and has nothing to reap.
 */
bool hf_spawn(struct hf_carry *carry, struct hf_pump *pump);

/* See to it that the next attack finds a spare. */
void hf_spawn_spares(const struct hf_snapshot *snapshot);

#endif
