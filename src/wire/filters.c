#include "wire/filters.h"

#include "arch/arch.h"

#include <linux/seccomp.h>
#include <string.h>

static size_t start_of(const struct filters *filters, size_t filter)
{
    return filter ? filters->ends[filter - 1] : 0;
}

void filters_add(struct filters *filters, const struct sock_filter *rules, size_t rule_count)
{
    size_t start = start_of(filters, filters->count);
    if (filters->count == FILTERS_MAX_COUNT || rule_count > FILTERS_MAX_RULES - start) {
        filters->has_unknown = true;
        return;
    }
    memcpy(filters->rules + start, rules, rule_count * sizeof *rules);
    filters->ends[filters->count] = (uint16_t)(start + rule_count);
    filters->count++;
}

static uint32_t compute(unsigned operation, uint32_t a, uint32_t b)
{
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return a / b;
    case BPF_OR:
        return a | b;
    case BPF_AND:
        return a & b;
    case BPF_XOR:
        return a ^ b;
    case BPF_LSH:
        return a << b % 32;
    case BPF_RSH:
        return a >> b % 32;
    default:
        return -a;
    }
}

static uint32_t rules_skipped(const struct sock_filter *jump, uint32_t a, uint32_t b)
{
    unsigned test = BPF_OP(jump->code);
    bool holds = test == BPF_JEQ   ? a == b
                 : test == BPF_JGT ? a > b
                 : test == BPF_JGE ? a >= b
                                   : a & b;
    return test == BPF_JA ? jump->k : holds ? jump->jt : jump->jf;
}

/* Classic BPF, as far as seccomp_check_filter in the kernel lets it through. A filter that asks
 * where the call comes from is taken to kill. */
static uint32_t verdict(const struct sock_filter *rules, size_t count,
                        const struct seccomp_data *call)
{
    enum { PC_OFFSET = offsetof(struct seccomp_data, instruction_pointer) };
    uint32_t a = 0, x = 0, memory[BPF_MEMWORDS] = {0};
    for (size_t at = 0; at < count; at++) {
        const struct sock_filter *rule = &rules[at];
        unsigned class = BPF_CLASS(rule->code), mode = BPF_MODE(rule->code);
        uint32_t operand = BPF_SRC(rule->code) == BPF_X ? x : rule->k;
        uint32_t *cell = &memory[rule->k % BPF_MEMWORDS];
        if (class == BPF_RET)
            return BPF_RVAL(rule->code) == BPF_A ? a : rule->k;
        if (class == BPF_LD && mode == BPF_ABS) {
            if (rule->k > sizeof *call - sizeof a || rule->k - PC_OFFSET < sizeof(uint64_t))
                break;
            memcpy(&a, (const char *)call + rule->k, sizeof a);
        } else if (class == BPF_LD || class == BPF_LDX) {
            *(class == BPF_LD ? &a : &x) = mode == BPF_MEM   ? *cell
                                           : mode == BPF_LEN ? sizeof *call
                                                             : rule->k;
        } else if (class == BPF_ST || class == BPF_STX) {
            *cell = class == BPF_ST ? a : x;
        } else if (class == BPF_ALU) {
            if (BPF_OP(rule->code) == BPF_DIV && !operand)
                break;
            a = compute(BPF_OP(rule->code), a, operand);
        } else if (class == BPF_JMP) {
            at += rules_skipped(rule, a, operand);
        } else if (BPF_MISCOP(rule->code) == BPF_TAX) {
            x = a;
        } else {
            a = x;
        }
    }
    return SECCOMP_RET_KILL_PROCESS;
}

bool filters_allow(const struct filters *filters, long number, const long arguments[6])
{
    struct seccomp_data call = {.nr = (int)number, .arch = ARCH_SECCOMP_MACHINE};
    memcpy(call.args, arguments, sizeof call.args);
    for (size_t i = 0; i < filters->count; i++) {
        size_t start = start_of(filters, i);
        uint32_t action = verdict(filters->rules + start, filters->ends[i] - start, &call) &
                          SECCOMP_RET_ACTION_FULL;
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
            return false;
    }
    return !filters->has_unknown;
}
