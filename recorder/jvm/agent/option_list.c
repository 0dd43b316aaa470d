// This follows Arguments::parse() in HotSpot's arguments.cpp. The `java` launcher has already
// expanded JDK_JAVA_OPTIONS and @files.
#include "recorder/jvm/agent/option_list.h"

#include "base/text.h"
#include "recorder/jvm/agent/jvm.h"
#include "recorder/syscalls/imports.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define EARLY_VARIABLE "JAVA_TOOL_OPTIONS"
#define LATE_VARIABLE "_JAVA_OPTIONS"
#define SPACES " \t\n\v\f\r"

enum { LARGEST_FILE = 16 << 20 };

static const char options_file[] = "-XX:VMOptionsFile=", flags_file[] = "-XX:Flags=";

static void *allocated(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

void option_list_add(struct option_list *list, const char *text)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 1;
        list->items = allocated(reallocarray(list->items, list->capacity, sizeof *list->items));
    }
    list->items[list->count++] = (JavaVMOption){.optionString = (char *)text};
}

// Gives the text, to be freed; or NULL.
static char *read_file(const char *path)
{
    char *text = allocated(malloc(LARGEST_FILE));
    int depth = inside_enter();
    int file = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    ssize_t got = -1;
    while (file >= 0 && (got = read(file, text + size, LARGEST_FILE - size)) > 0)
        size += (size_t)got;
    if (file >= 0)
        close(file);
    inside_leave(depth);
    if (got < 0 || size == LARGEST_FILE) {
        free(text);
        return NULL;
    }
    text[size] = 0;
    return text;
}

// Gives the word at `*at` after `prefix` and without its quotes, and moves past it. Gives NULL if a
// quote is unmatched.
static char *take_word(const char **at, const char *prefix)
{
    char *word = allocated(malloc(strlen(prefix) + strlen(*at) + 1));
    char *end = stpcpy(word, prefix);
    char quote = 0;
    for (; **at && (quote || !strchr(SPACES, **at)); ++*at) {
        if (quote ? **at == quote : **at == '"' || **at == '\'')
            quote ^= **at;
        else
            *end++ = **at;
    }
    *end = 0;
    if (!quote)
        return allocated(realloc(word, (size_t)(end - word) + 1));
    free(word);
    return NULL;
}

// A file of flags has comments, and leaves out each option's "-XX:".
static bool add_words(struct option_list *list, const char *text, bool are_flags)
{
    while (*(text += strspn(text, SPACES))) {
        if (are_flags && *text == '#') {
            text = strchrnul(text, '\n');
            continue;
        }
        char *word = take_word(&text, are_flags ? "-XX:" : "");
        if (!word)
            return false;
        option_list_add(list, word);
    }
    return true;
}

static bool add_file(struct option_list *list, const char *path, bool are_flags)
{
    char *text = read_file(path);
    bool is_added = text && add_words(list, text, are_flags);
    free(text);
    return is_added;
}

// Each place may name one file of options, and that file may name no other.
static bool add_expanded(struct option_list *list, const JavaVMOption *options, size_t count)
{
    size_t first = list->count;
    bool has_file = false;
    for (size_t i = 0; i < count; i++) {
        const char *option = options[i].optionString;
        if (!starts_with(option, options_file))
            option_list_add(list, option);
        else if (has_file || !add_file(list, option + strlen(options_file), false))
            return false;
        else
            has_file = true;
    }
    for (size_t i = first; i < list->count; i++)
        if (starts_with(list->items[i].optionString, options_file))
            return false;
    return true;
}

static bool add_variable(struct option_list *list, const char *name)
{
    struct option_list words = {0};
    bool is_added = add_words(&words, getenv(name) ?: "", false) &&
                    add_expanded(list, words.items, words.count);
    free(words.items);
    return is_added;
}

// Only the last file of flags counts, and it comes before all else.
static bool add_after_flags(struct option_list *list, const struct option_list *others)
{
    const char *path = NULL;
    for (size_t i = 0; i < others->count; i++)
        if (starts_with(others->items[i].optionString, flags_file))
            path = others->items[i].optionString + strlen(flags_file);
    if (path && !add_file(list, path, true))
        return false;
    list->flag_count = list->count;
    for (size_t i = 0; i < others->count; i++)
        option_list_add(list, others->items[i].optionString);
    return true;
}

bool option_list_gather(struct option_list *list, const JavaVMInitArgs *given)
{
    struct option_list all = {0};
    bool is_gathered = add_variable(&all, EARLY_VARIABLE) &&
                       add_expanded(&all, given->options, (size_t)given->nOptions) &&
                       add_variable(&all, LATE_VARIABLE) && add_after_flags(list, &all);
    free(all.items);
    return is_gathered;
}

static char *get_other_variable(const char *name)
{
    return text_is(name, EARLY_VARIABLE) || text_is(name, LATE_VARIABLE) ? NULL : getenv(name);
}

static void *hook_getenv(const char *name)
{
    return text_is(name, "getenv") ? get_other_variable : NULL;
}

static void announce(const char *name)
{
    const char *value = getenv(name);
    char *line;
    int size = value ? asprintf(&line, "Picked up %s: %s\n", name, value) : -1;
    if (size < 0)
        return;
    int depth = inside_enter();
    (void)!write(STDERR_FILENO, line, (size_t)size);
    inside_leave(depth);
    free(line);
}

void option_list_take_over_variables(void)
{
    if (!getenv(EARLY_VARIABLE) && !getenv(LATE_VARIABLE))
        return;
    imports_redirect(JVM_LIBRARY, hook_getenv);
    announce(EARLY_VARIABLE);
    announce(LATE_VARIABLE);
}
