#include "recorder/launcher/instructions.h"

#include <Zydis/Zydis.h>
#include <elf.h>
#include <emmintrin.h>
#include <string.h>
#include <sys/mman.h>

// All of them have two opcode bytes: the escape, and one of the other three.
enum { ESCAPE = 0x0f, OPCODE_RDTSC = 0x31, OPCODE_RDTSCP = 0x01, OPCODE_RDRAND = 0xc7 };
enum { RDTSCP_LAST_BYTE = 0xf9, RDRAND_LEAST_LAST_BYTE = 0xf0 };

// Decoding that starts at any byte falls into step with the real instructions well within this.
enum { RUN_UP = 128 };

enum { WINDOW_SIZE = 2 << 20 }; // of a mapped file that is in memory at a time

static const char *name_of(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_RDTSC:
        return "RDTSC";
    case ZYDIS_MNEMONIC_RDTSCP:
        return "RDTSCP";
    case ZYDIS_MNEMONIC_RDRAND:
        return "RDRAND";
    case ZYDIS_MNEMONIC_RDSEED:
        return "RDSEED";
    case ZYDIS_MNEMONIC_RDPID:
        return "RDPID";
    default:
        return NULL;
    }
}

// Decodes the code around a match, since most matching bytes are part of some other instruction.
static const char *confirm(const uint8_t *code, size_t size, size_t place)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisMnemonic last = ZYDIS_MNEMONIC_INVALID;
    for (size_t at = place > RUN_UP ? place - RUN_UP : 0; at <= place;) {
        ZydisDecodedInstruction instruction;
        bool is_valid = ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&decoder, NULL, code + at, size - at, &instruction));
        last = is_valid ? instruction.mnemonic : ZYDIS_MNEMONIC_INVALID;
        at += is_valid ? instruction.length : 1;
    }
    return name_of(last);
}

static bool matches(const uint8_t *at)
{
    return at[0] == ESCAPE &&
           (at[1] == OPCODE_RDTSC || (at[1] == OPCODE_RDTSCP && at[2] == RDTSCP_LAST_BYTE) ||
            (at[1] == OPCODE_RDRAND && at[2] >= RDRAND_LEAST_LAST_BYTE));
}

static __m128i bytes_equal(const uint8_t *at, int value)
{
    return _mm_cmpeq_epi8(_mm_loadu_si128((const void *)at), _mm_set1_epi8((char)value));
}

// Says quickly whether a match may start in the next 16 bytes. An addon can have tens of megabytes
// of code.
static bool may_match(const uint8_t *at)
{
    __m128i opcodes = bytes_equal(at + 1, OPCODE_RDTSC) | bytes_equal(at + 1, OPCODE_RDTSCP) |
                      bytes_equal(at + 1, OPCODE_RDRAND);
    return _mm_movemask_epi8(bytes_equal(at, ESCAPE) & opcodes) != 0;
}

// Looks at the instructions that start in one window of the code.
static const char *search(const uint8_t *code, size_t size, size_t window)
{
    for (size_t start = window; start < size && start < window + WINDOW_SIZE;
         start += sizeof(__m128i)) {
        size_t end = start + sizeof(__m128i);
        if (end < size && !may_match(code + start))
            continue;
        for (size_t at = start; at < end && at + 2 < size; at++) {
            const char *name = matches(code + at) ? confirm(code, size, at) : NULL;
            if (name)
                return name;
        }
    }
    return NULL;
}

// Headers are copied out, since the file may lie at any alignment. Sections are searched, because a
// segment may mix code with constants.
const char *instructions_find_unrecordable(const uint8_t *file, size_t size, bool is_mapped)
{
    Elf64_Ehdr header;
    Elf64_Shdr section;
    if (size < sizeof header || memcmp(file, ELFMAG, SELFMAG) != 0)
        return NULL;
    memcpy(&header, file, sizeof header);
    if (header.e_machine != EM_X86_64 || header.e_shoff > size ||
        header.e_shnum > (size - header.e_shoff) / sizeof section)
        return NULL;
    const char *name = NULL;
    for (size_t i = 0; !name && i < header.e_shnum; i++) {
        memcpy(&section, file + header.e_shoff + i * sizeof section, sizeof section);
        bool is_code = section.sh_type == SHT_PROGBITS && (section.sh_flags & SHF_EXECINSTR) &&
                       section.sh_offset <= size && section.sh_size <= size - section.sh_offset;
        for (size_t window = 0; is_code && !name && window < section.sh_size;
             window += WINDOW_SIZE) {
            name = search(file + section.sh_offset, section.sh_size, window);
            if (is_mapped)
                madvise((void *)file, size, MADV_DONTNEED);
        }
    }
    return name;
}
