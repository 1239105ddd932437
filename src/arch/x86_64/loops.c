#include "arch/planning.h"

#include "arch/x86_64/encode.h"
#include "arch/x86_64/loop_copy.h"
#include "arch/x86_64/moving.h"
#include "base/macros.h"

enum { MAX_DECODED = 2 * LOOP_MAX_INSTRUCTIONS, ALWAYS = -1 };

struct search {
    const struct span *code;
    uint32_t site;
    unsigned decoded;
    uint32_t path[LOOP_MAX_INSTRUCTIONS]; /* addresses; it ends with the site's */
};

/* Decoding at every site would slow the start. A tight loop closes with a two-byte jump. */
static bool may_jump_back(const struct span *code, const struct matched_site *site)
{
    uint32_t end = MIN(site->collect, site->address - INT8_MIN);
    const uint8_t *bytes = span_at(code, site->resume, end - site->resume);
    int site_bytes = (int)(site->resume - site->address);
    for (int at = 0; bytes && at + 2 <= (int)(end - site->resume); at++)
        if ((bytes[at] == OPCODE_JUMP_SHORT || (bytes[at] & 0xf0) == 0x70) &&
            at + 2 + (int8_t)bytes[at + 1] <= -site_bytes)
            return true;
    return false;
}

static bool is_jump(const ZydisDecodedInstruction *instruction)
{
    return instruction_is_branch(instruction) && instruction->mnemonic == ZYDIS_MNEMONIC_JMP;
}

static bool is_jump_if(const ZydisDecodedInstruction *instruction)
{
    unsigned first = instruction->opcode_map == ZYDIS_OPCODE_MAP_0F ? 0x80 : 0x70;
    return instruction_is_branch(instruction) && (instruction->opcode & 0xf0U) == first;
}

/* A write to the stack may overflow it, one to r15 allocates, and r11 holds the countdown. */
static bool can_be_copied(const ZydisDecodedInstruction *instruction,
                          const ZydisDecodedOperand *operands)
{
    for (const ZydisDecodedOperand *it = operands; it < operands + instruction->operand_count;
         it++) {
        if (!(it->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        ZydisRegister base =
            it->type == ZYDIS_OPERAND_TYPE_MEMORY
                ? it->mem.base
                : ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, it->reg.value);
        if (base == ZYDIS_REGISTER_RSP || base == ZYDIS_REGISTER_R15 ||
            base == ZYDIS_REGISTER_R11 ||
            (it->type == ZYDIS_OPERAND_TYPE_REGISTER && it->reg.value == ZYDIS_REGISTER_RIP))
            return false;
    }
    return true;
}

static bool find_way_back(struct search *search, uint32_t address, unsigned depth)
{
    if (depth == LOOP_MAX_INSTRUCTIONS || ++search->decoded > MAX_DECODED)
        return false;
    search->path[depth] = address;
    if (address == search->site)
        return true;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!instruction_decode(search->code, address, &instruction, operands))
        return false;
    uint32_t next = address + instruction.length;
    if (is_jump(&instruction))
        return find_way_back(search, instruction_target(&instruction, address), depth + 1);
    if (!is_jump_if(&instruction))
        return can_be_copied(&instruction, operands) && find_way_back(search, next, depth + 1);
    uint32_t target = instruction_target(&instruction, address);
    bool is_promising = target <= search->site;
    return find_way_back(search, is_promising ? target : next, depth + 1) ||
           find_way_back(search, is_promising ? next : target, depth + 1);
}

/* A jump back to `target`, from the top of the loop. `condition` may be ALWAYS. */
static bool append_jump_back(struct moved_code *out, int condition, int target)
{
    uint8_t jump[6], *end;
    int distance = target - (out->size_bytes + 2);
    if (distance >= INT8_MIN)
        end = ENCODE(jump, condition == ALWAYS ? OPCODE_JUMP_SHORT : (uint8_t)(0x70 | condition),
                     (uint8_t)distance);
    else if (condition == ALWAYS)
        end = encode_int32(ENCODE(jump, OPCODE_JUMP), distance - 3);
    else
        end = encode_int32(ENCODE(jump, 0x0f, (uint8_t)(0x80 | condition)), distance - 4);
    return moved_append_bytes(out, jump, (size_t)(end - jump));
}

/* Appends the instruction at `step[0]`, after which the loop goes on at `step[1]`. */
static bool append_step(struct moved_loop *out, const struct search *search, const uint32_t *step)
{
    ZydisDecodedInstruction instruction;
    instruction_decode(search->code, step[0], &instruction, NULL);
    bool is_last = step[1] == search->site;
    if (is_last || !is_jump(&instruction)) {
        out->map.addresses[out->map.count] = step[0];
        out->map.offsets[out->map.count++] = out->code.size_bytes;
    }
    if (!is_jump_if(&instruction))
        return (is_jump(&instruction) ||
                moved_append(&out->code, search->code, &instruction, step[0])) &&
               (!is_last || append_jump_back(&out->code, ALWAYS, 0));

    uint32_t next = step[0] + instruction.length;
    bool is_taken = step[1] != next;
    unsigned stays_if = (instruction.opcode & 0x0fU) ^ !is_taken; /* the low bit negates */
    uint32_t way_out = is_taken ? next : instruction_target(&instruction, step[0]);
    if (!is_last)
        return moved_append_jump_if(&out->code, stays_if ^ 1, way_out);
    return append_jump_back(&out->code, (int)stays_if, 0) && moved_append_jump(&out->code, way_out);
}

bool loop_plan(const struct span *code, const struct matched_site *site, struct moved_loop *out)
{
    if (site->trampoline.form != SITE_INLINE || !may_jump_back(code, site))
        return false;
    struct search search = {.code = code, .site = site->address};
    if (!find_way_back(&search, site->resume, 0))
        return false;
    *out = (struct moved_loop){.code.size_bytes = LOOP_COUNTING_BYTES,
                               .map = {.patch_end = site->address + site->patch_bytes,
                                       .resume = site->resume,
                                       .collect = site->collect}};
    bool fits = moved_append_bytes(&out->code, span_at(code, site->address, site->patch_bytes),
                                   site->patch_bytes) &&
                append_jump_back(&out->code, IF_BELOW, LOOP_COLLECT_OFFSET - LOOP_PRELUDE_BYTES);
    for (const uint32_t *step = search.path; fits && *step != site->address; step++)
        fits = append_step(out, &search, step);
    return fits;
}
