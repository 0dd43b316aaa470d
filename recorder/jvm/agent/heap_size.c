#include "recorder/jvm/agent/heap_size.h"

#include "recorder/jvm/agent/internals.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// The size is a multiple of a page, so the tape has this bit in the same number.
enum { HAS_COMPRESSED_REFERENCES = 1 };

// Gives the address of an option's value, or NULL.
static const void *find_flag(const char *name)
{
    size_t size = internals_size_of_type("JVMFlag"), flags, name_offset, value_offset;
    if (!size || !internals_find_field("JVMFlag", "flags", &flags) ||
        !internals_find_field("JVMFlag", "_name", &name_offset) ||
        !internals_find_field("JVMFlag", "_addr", &value_offset))
        return NULL;
    // The last flag has no name.
    for (char *flag = *(char **)flags; *(char **)(flag + name_offset); flag += size)
        if (!strcmp(*(char **)(flag + name_offset), name))
            return *(void **)(flag + value_offset);
    return NULL;
}

// Gives 0 if it is unknown.
static int64_t read_choice(void)
{
    const int64_t *size = find_flag("MaxHeapSize");
    const bool *compresses = find_flag("UseCompressedOops");
    if (!size || !compresses)
        return 0;
    return (*size & -(int64_t)PAGE_BYTES) | (*compresses ? HAS_COMPRESSED_REFERENCES : 0);
}

void heap_size_transfer(void)
{
    if (!tape_has_rules(RULES_WITH_ALL_OPTIONS) || !is_java_thread_on_tape())
        return;
    int64_t choice = read_choice();
    tape_begin(EVENT_HEAP_SIZE);
    tape_integer(choice);
    tape_end();
}

void heap_size_add_options(struct option_list *options)
{
    static char size_option[sizeof "-XX:MaxHeapSize=-9223372036854775808"];
    int64_t choice = tape_has_rules(RULES_WITH_ALL_OPTIONS) ? tape_look_ahead(EVENT_HEAP_SIZE) : 0;
    if (!choice)
        return;
    snprintf(size_option, sizeof size_option, "-XX:MaxHeapSize=%" PRId64,
             choice & ~HAS_COMPRESSED_REFERENCES);
    option_list_add(options, size_option);
    option_list_add(options, choice & HAS_COMPRESSED_REFERENCES ? "-XX:+UseCompressedOops"
                                                                : "-XX:-UseCompressedOops");
}
