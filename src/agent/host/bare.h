/* What the files of the bare agent's host share. */
#pragma once

#include "agent/host/host.h"
#include "wire/bare.h"

#include <elf.h>

HOST_EXPORTED extern struct surroundings gcblame_surroundings;

/* One of the agent's own; zeros if it has none. Its address is where it is loaded. */
Elf64_Phdr bare_own_segment(uint32_t type);

/* Calls the functions that those two entries of the agent's dynamic section give. */
void bare_run_array(int64_t address_tag, int64_t size_tag);

/* While this is set, the calling thread's variables outlast a change of its id. */
void bare_set_forking(bool is_forking);
