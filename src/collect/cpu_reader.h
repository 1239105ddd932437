/* Turns the records of one domain's CPU ring into rows of an interval. */
#pragma once

#include "collect/code_files.h"
#include "collect/ring_reader.h"
#include "wire/shared.h"

/* What the CPU samples of a whole recording have in common. */
struct cpu_recording {
    struct code_files files;
    uint64_t sampled_ns, process_ns; /* how much of the CPU time the samples account for */
    uint64_t lost_samples;
};

struct cpu_reader {
    uint64_t ring_read_bytes;
    uint64_t lost_samples, sampling_ns; /* as far as they have been passed on */
    struct mapped_file {
        uint64_t start, end, bias;
        struct code_file *file;
    } * mapped; /* stb_ds array */
};

struct cpu_destination {
    struct cpu_recording *recording;
    struct stack_builder *builder;
    struct open_interval *interval;
    pid_t pid;
};

/* Empties the ring. Returns false on finding what the agent cannot have written. */
bool cpu_reader_drain(struct cpu_reader *reader, struct shared_cpu *shared,
                      const struct cpu_destination *to);

/* The agent's time spent taking samples since the last call, up to `limit_ns`. */
uint64_t cpu_reader_take_cost_ns(struct cpu_reader *reader, const struct shared_cpu *shared,
                                 uint64_t limit_ns);

void cpu_reader_free(struct cpu_reader *reader);

/* Adds gaps for what the samples missed, and frees the recording. */
void cpu_recording_finish(struct cpu_recording *recording, struct profile *profile);
