// Decodes a function's first instructions. Those that a hook's jump overwrites are rewritten, so
// that they can run somewhere else.
#include "recorder/launcher/prologue.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum { JUMP_NEAR = 0xe9, JUMP_SHORT = 0xeb, TWO_BYTE_OPCODE = 0x0f };
enum { BRANCH_SHORT = 0x70, BRANCH_NEAR = 0x80, CONDITION_BITS = 0x0f };

static bool emit(struct patch_site *site, const void *bytes, size_t size)
{
    if (site->code_size + size > sizeof site->code)
        return false;
    memcpy(site->code + site->code_size, bytes, size);
    site->code_size += size;
    return true;
}

// Points the displacement at `at`, in the instruction just emitted, to `target` bytes into the
// original function.
static bool aim(struct patch_site *site, size_t at, int64_t target)
{
    if (site->fixup_count == sizeof site->fixups)
        return false;
    int32_t displacement = (int32_t)(target - site->code_size);
    memcpy(site->code + at, &displacement, sizeof displacement);
    site->fixups[site->fixup_count++] = (uint8_t)at;
    return true;
}

static bool emit_jump(struct patch_site *site, int64_t target)
{
    return emit(site, (uint8_t[5]){JUMP_NEAR}, 5) && aim(site, site->code_size - 4U, target);
}

// `end` is where the instruction ends in the original.
static bool move_instruction(struct patch_site *site, const uint8_t *code, size_t end,
                             const ZydisDecodedInstruction *instruction)
{
    size_t start = site->code_size;
    if (!(instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE))
        return emit(site, code, instruction->length);
    if (!instruction->raw.imm[0].is_relative)
        return emit(site, code, instruction->length) &&
               aim(site, start + instruction->raw.disp.offset,
                   (int64_t)end + instruction->raw.disp.value);

    int64_t target = (int64_t)end + instruction->raw.imm[0].value.s;
    if (target >= 0 && target < JUMP_SIZE)
        return false;
    if (instruction->raw.imm[0].size == 32)
        return emit(site, code, instruction->length) &&
               aim(site, start + instruction->raw.imm[0].offset, target);
    if (instruction->opcode == JUMP_SHORT)
        return emit_jump(site, target);
    uint8_t near[6] = {TWO_BYTE_OPCODE, BRANCH_NEAR | (instruction->opcode & CONDITION_BITS)};
    return (instruction->opcode & ~CONDITION_BITS) == BRANCH_SHORT &&
           emit(site, near, sizeof near) && aim(site, start + 2, target);
}

bool prologue_move(const uint8_t *code, size_t size, struct patch_site *site)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    size_t done = 0;
    while (done < JUMP_SIZE) {
        ZydisDecodedInstruction instruction;
        if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code + done, size - done,
                                                      &instruction)) ||
            !move_instruction(site, code + done, done + instruction.length, &instruction))
            return false;
        done += instruction.length;
    }
    return emit_jump(site, (int64_t)done);
}

bool prologue_is_sound(const struct patch_site *site)
{
    if (site->code_size > sizeof site->code || site->fixup_count > sizeof site->fixups)
        return false;
    for (int i = 0; i < site->fixup_count; i++)
        if (site->fixups[i] + sizeof(int32_t) > site->code_size)
            return false;
    return true;
}

bool prologue_first_field_read(const uint8_t *code, size_t size, uint32_t *offset)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    for (size_t done = 0; ZYAN_SUCCESS(
             ZydisDecoderDecodeFull(&decoder, code + done, size - done, &instruction, operands));
         done += instruction.length) {
        if (instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
            operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operands[1].mem.base == ZYDIS_REGISTER_RDI) {
            *offset = (uint32_t)operands[1].mem.disp.value;
            return true;
        }
    }
    return false;
}
