#include "replayer/jvm/agent/first_versions.h"

#include <search.h>

enum { LAST_KEY_INDEX = 0xffff };

struct line_table {
    const jvmtiLineNumberEntry *entries;
    int count;
};

static void *versions; // a tree, by key

static int compare_keys(const void *left, const void *right)
{
    const struct first_version *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

struct variable_table variable_table_of(jmethodID method)
{
    struct variable_table table = {0};
    JVMTI(GetLocalVariableTable, method, &table.count, &table.entries);
    return table;
}

void variable_table_free(struct variable_table table)
{
    for (int i = 0; i < table.count; i++) {
        release(table.entries[i].name);
        release(table.entries[i].signature);
        release(table.entries[i].generic_signature);
    }
    release(table.entries);
}

const struct first_version *first_version_find(uint64_t key)
{
    struct first_version wanted = {.key = key};
    struct first_version **found = tfind(&wanted, &versions, compare_keys);
    return found ? *found : NULL;
}

void first_version_keep(jmethodID method)
{
    uint64_t key = method_info_of(method)->key;
    if (first_version_find(key))
        return;
    struct first_version *first = malloc(sizeof *first);
    if (!first)
        abort();
    *first = (struct first_version){.key = key};
    JVMTI(GetBytecodes, method, &first->size, &first->code);
    JVMTI(GetLineNumberTable, method, &first->line_count, &first->lines);
    JVMTI(GetLocalVariableTable, method, &first->variable_count, &first->variables);
    tsearch(first, &versions, compare_keys);
}

static struct line_table present_lines(jmethodID method)
{
    const struct method_info *info = method_info_of(method);
    return (struct line_table){.entries = info->lines, .count = info->line_count};
}

static struct line_table first_lines(const struct first_version *first)
{
    return (struct line_table){.entries = first->lines, .count = first->line_count};
}

// Gives the start of a line's nth entry, from 0; or -1.
static jlocation start_of_line(struct line_table table, int line, int nth)
{
    for (int i = 0; i < table.count; i++)
        if (table.entries[i].line_number == line && !nth--)
            return table.entries[i].start_location;
    return -1;
}

// Gives where `to` has the entry that starts at `index` in `from`, or -1.
static jlocation counterpart(struct line_table from, jlocation index, struct line_table to)
{
    for (int i = 0; i < from.count; i++) {
        if (from.entries[i].start_location != index)
            continue;
        int nth = 0;
        for (int before = 0; before < i; before++)
            nth += from.entries[before].line_number == from.entries[i].line_number;
        return start_of_line(to, from.entries[i].line_number, nth);
    }
    return -1;
}

const struct first_version *first_version_of(jmethodID method)
{
    const struct first_version *first =
        versions ? first_version_find(method_info_of(method)->key) : NULL;
    if (!first)
        return NULL;
    struct line_table present = present_lines(method);
    bool has_moved = false;
    for (int i = 0; i < present.count; i++) {
        jvmtiLineNumberEntry entry = present.entries[i];
        if (start_of_line(first_lines(first), entry.line_number, 0) < 0)
            return NULL;
        has_moved |= i >= first->line_count || first->lines[i].line_number != entry.line_number ||
                     first->lines[i].start_location != entry.start_location;
    }
    return has_moved ? first : NULL;
}

// Any other bytecode gets an index beyond the end of the first version.
jlocation first_version_to_key(jmethodID method, jlocation index)
{
    const struct first_version *first = first_version_of(method);
    if (!first)
        return index;
    jlocation start = counterpart(present_lines(method), index, first_lines(first));
    return start >= 0 ? start : (first->size + index) & LAST_KEY_INDEX;
}

jlocation first_version_from_key(jmethodID method, jlocation key_index)
{
    const struct first_version *first = first_version_of(method);
    if (!first)
        return key_index;
    jlocation start = counterpart(first_lines(first), key_index, present_lines(method));
    if (start >= 0)
        return start;
    jlocation index = (key_index - first->size) & LAST_KEY_INDEX;
    return first_version_to_key(method, index) == key_index ? index : -1;
}

jlocation first_version_location(jmethodID method, jlocation index)
{
    const struct first_version *first = first_version_of(method);
    if (!first || index < 0)
        return index;
    struct line_table present = present_lines(method);
    jlocation begun = -1;
    for (int i = 0; i < present.count; i++)
        if (present.entries[i].start_location <= index && present.entries[i].start_location > begun)
            begun = present.entries[i].start_location;
    jlocation start = counterpart(present, begun, first_lines(first));
    return start >= 0 ? start : start_of_line(first_lines(first), line_at(method, index, NULL), 0);
}

int first_version_find_slot(jthread thread, int depth, int slot)
{
    jmethodID method;
    jlocation index;
    if (!versions || JVMTI(GetFrameLocation, thread, depth, &method, &index))
        return slot;
    const struct first_version *first = first_version_of(method);
    const char *name = NULL;
    for (int i = 0; first && i < first->variable_count; i++)
        if (first->variables[i].slot == slot &&
            is_in_scope(&first->variables[i], first_version_location(method, index)))
            name = first->variables[i].name;
    struct variable_table table = variable_table_of(method);
    for (int i = 0; name && i < table.count; i++)
        if (!strcmp(table.entries[i].name, name) && is_in_scope(&table.entries[i], index))
            slot = table.entries[i].slot;
    variable_table_free(table);
    return slot;
}
