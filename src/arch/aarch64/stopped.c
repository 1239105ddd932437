#include "arch/tracing.h"

#include "arch/aarch64/instruction.h"
#include "arch/copying.h"
#include "base/macros.h"

#include <asm/ptrace.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

static bool transfer(int request, pid_t thread, long set, const void *registers, size_t size_bytes)
{
    return ptrace(request, thread, set, &(struct iovec){(void *)registers, size_bytes}) == 0;
}

#define READ(thread, set, registers)                                                               \
    transfer(PTRACE_GETREGSET, thread, set, registers, sizeof *(registers))
#define WRITE(thread, set, registers)                                                              \
    transfer(PTRACE_SETREGSET, thread, set, registers, sizeof *(registers))

bool stopped_read_floats(pid_t thread, elf_fpregset_t *out)
{
    return READ(thread, NT_PRFPREG, out);
}

bool stopped_write_floats(pid_t thread, const elf_fpregset_t *floats)
{
    return WRITE(thread, NT_PRFPREG, floats);
}

bool stopped_read_registers(pid_t thread, struct thread_registers *out)
{
    if (!READ(thread, NT_PRSTATUS, &out->user))
        return false;
    out->instruction = (uint32_t)ptrace(PTRACE_PEEKTEXT, thread, out->user.pc, NULL);
    return stopped_read_floats(thread, &out->floats) &&
           READ(thread, NT_ARM_TLS, &out->thread_pointer);
}

/* The pc goes last: until then, a thread whose tracer dies still finds its own way back. */
bool stopped_write_registers(pid_t thread, const struct thread_registers *registers)
{
    return stopped_write_floats(thread, &registers->floats) &&
           WRITE(thread, NT_ARM_TLS, &registers->thread_pointer) &&
           WRITE(thread, NT_PRSTATUS, &registers->user);
}

/* Any system call discards what SVE has beyond the usual vectors. */
bool stopped_can_call_kernel(pid_t thread)
{
    struct user_sve_header vectors;
    return !READ(thread, NT_ARM_SVE, &vectors) ||
           (vectors.flags & SVE_PT_REGS_MASK) == SVE_PT_REGS_FPSIMD;
}

uint64_t stopped_pc(const struct thread_registers *registers)
{
    return registers->user.pc;
}

void stopped_set_pc(struct thread_registers *registers, uint64_t pc)
{
    registers->user.pc = pc;
    registers->instruction = 0;
}

uint64_t stopped_thread_pointer(const struct thread_registers *registers)
{
    return registers->thread_pointer;
}

/* They follow two words, in step with their place in the file. */
int64_t thread_locals_offset(const Elf64_Phdr *segment)
{
    enum { HEAD_BYTES = 16 };
    return HEAD_BYTES + (int64_t)((segment->p_vaddr - HEAD_BYTES) % MAX(segment->p_align, 1));
}

/* The thread's record ends at the pointer, so these vary with its size. */
const int64_t thread_id_offsets[] = {-0x670, -0x650, -0x630, -0x6b0, -0x6f0,
                                     -0x530, -0xa8,  -0xc0,  0};

const struct trap trap_instruction = {{0x00, 0x00, 0x20, 0xd4}, INSTRUCTION_BYTES, 0};

uint64_t stopped_allocation_pointer(const struct thread_registers *registers)
{
    return registers->user.regs[REGISTER_ALLOCATION];
}

uint64_t stopped_stub_state(const struct thread_registers *registers)
{
    (void)registers;
    return 0;
}

void stopped_bind_stub_state(struct thread_registers *registers, uint64_t state)
{
    (void)registers, (void)state;
}

static bool lowers_allocation_pointer(uint32_t word)
{
    int64_t added;
    return adds_constant(word, &added) && first_register(word) == REGISTER_ALLOCATION;
}

/* ldr x16, [x28]; sub x27, x27, #bytes; cmp x27, x16; b.lo */
bool stopped_is_between_steps(const uint8_t around[STOPPED_BYTES_AROUND])
{
    uint32_t words[STOPPED_BYTES_AROUND / INSTRUCTION_BYTES];
    memcpy(words, around, sizeof words);
    return lowers_allocation_pointer(words[0]) || lowers_allocation_pointer(words[1]) ||
           lowers_allocation_pointer(words[2]);
}
