#include "recorder/launcher/native_stacks.h"

#include "base/memory.h"
#include "recorder/launcher/elf_file.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_NAME = 300 };

struct named_frame {
    char *path;
    uint64_t address;
    bool is_addon, was_looked_up;
    char *function; // or NULL
    uint64_t function_start;
};

struct lookup {
    struct named_frame *frames;
    size_t count;
    const char *path;
};

// A compiler names its copies and parts of a function with suffixes such as ".cold".
static void match_symbol(void *context, const char *name, uint64_t address, uint64_t size)
{
    const struct lookup *lookup = context;
    for (struct named_frame *frame = lookup->frames; frame < lookup->frames + lookup->count;
         frame++) {
        if (frame->address - address < size && !frame->function && *name &&
            strcmp(frame->path, lookup->path) == 0) {
            frame->function = format_text("%.*s", (int)strcspn(name, "."), name);
            frame->function_start = address;
        }
    }
}

static void look_up_file(struct named_frame *frames, size_t count, const char *path)
{
    struct elf_file file;
    struct error ignored; // its frames are shown by their addresses
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        elf_file_open(&file, path, &ignored)) {
        elf_file_symbols(&file, match_symbol,
                         &(struct lookup){.frames = frames, .count = count, .path = path});
        elf_file_close(&file);
    }
    for (size_t i = 0; i < count; i++)
        frames[i].was_looked_up |= strcmp(frames[i].path, path) == 0;
}

// libstdc++ is loaded only here, after a fault. It is installed wherever Node is.
static void demangle(char **name)
{
    void *library = strncmp(*name, "_Z", 2) == 0 ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
    char *(*function)(const char *, char *, size_t *, int *) =
        library ? dlsym(library, "__cxa_demangle") : NULL;
    char *plain = function ? function(*name, NULL, NULL, NULL) : NULL;
    if (plain) {
        free(*name);
        *name = plain;
    }
}

static bool is_system_library(const char *path)
{
    static const char *const prefixes[] = {"libc.", "libc-", "libpthread", "libstdc++", "libgcc"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(basename(path), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

// A fault in memcpy() or an abort is blamed on the code that called it, and by preference on an
// addon.
static const struct named_frame *frame_to_blame(const struct named_frame *frames, size_t count)
{
    const struct named_frame *blamed = NULL;
    for (const struct named_frame *frame = frames; frame < frames + count; frame++) {
        if (is_system_library(frame->path))
            continue;
        if (frame->is_addon)
            return frame;
        blamed = blamed ?: frame;
    }
    return blamed ?: frames;
}

static void append_frame(struct buffer *text, const struct named_frame *frame, bool with_offset)
{
    const char *file = basename(frame->path);
    char *line;
    if (!frame->function)
        line = format_text("0x%" PRIx64 " (%s)", frame->address, file);
    else if (with_offset)
        line = format_text("%.*s+0x%" PRIx64 " (%s)", LONGEST_NAME, frame->function,
                           frame->address - frame->function_start, file);
    else
        line = format_text("%.*s (%s)", LONGEST_NAME, frame->function, file);
    if (text->size)
        buffer_append(text, "\n", 1);
    buffer_append(text, line, strcspn(line, "\n"));
    free(line);
}

char *native_stack_describe(const struct ending_notes *notes)
{
    struct named_frame frames[NATIVE_FRAMES_NOTED];
    size_t count = notes->frame_count;
    count = MIN(count, NATIVE_FRAMES_NOTED);
    if (!count)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const struct native_frame *noted = &notes->frames[i];
        frames[i] = (struct named_frame){
            .path = format_text("%.*s", (int)sizeof noted->path, noted->path),
            .address = noted->address,
            .is_addon = noted->is_addon,
        };
    }
    for (size_t i = 0; i < count; i++) {
        if (!frames[i].was_looked_up)
            look_up_file(frames, count, frames[i].path);
        const struct native_frame *noted = &notes->frames[i];
        if (!frames[i].function && *noted->exported) {
            frames[i].function = format_text("%.*s", (int)sizeof noted->exported, noted->exported);
            frames[i].function_start = noted->exported_start;
        }
        if (frames[i].function)
            demangle(&frames[i].function);
    }

    struct buffer text = {0};
    append_frame(&text, frame_to_blame(frames, count), false);
    for (size_t i = 0; i < count; i++) {
        append_frame(&text, &frames[i], true);
        free(frames[i].function);
        free(frames[i].path);
    }
    buffer_append(&text, "", 1);
    return (char *)text.data;
}
