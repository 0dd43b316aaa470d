#include "recorder/jvm/resolve.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Of two spellings for a symbol, the later wins.
static const struct spelling {
    const char *name;
    enum jvm_symbol symbol;
} spellings[] = {
    {"_ZN2os13PlatformEvent4parkEv", JVM_PARK_EVENT},
    {"_ZN13PlatformEvent4parkEv", JVM_PARK_EVENT},
    {"_ZN2os13PlatformEvent4parkEl", JVM_PARK_EVENT_TIMED},
    {"_ZN13PlatformEvent4parkEl", JVM_PARK_EVENT_TIMED},
    {"_ZN13PlatformEvent10park_nanosEl", JVM_PARK_EVENT_TIMED},
    {"_ZN6Parker4parkEbl", JVM_PARK},
    {"_ZTV18ReferenceProcessor", JVM_DISCOVERER},
    {"_ZN18ReferenceProcessor29_always_clear_soft_ref_policyE", JVM_ALWAYS_CLEAR},
    {"_ZN6Method22load_signature_classesERK12methodHandleP10JavaThread", JVM_SIGNATURE_LOADER},
    {"_ZN13InstanceKlass15initialize_implEP10JavaThread", JVM_INITIALIZER},
    {"_ZN13InstanceKlass25check_link_state_and_waitEP10JavaThread", JVM_LINK_WAIT},
};

struct search {
    struct jvm_map *map;
    const struct spelling *found[JVM_SYMBOLS];
};

const struct module *find_jvm_module(const struct process *process)
{
    ARRAY_EACH (module, &process->modules) {
        const char *tail = strstr(module->path, JVM_IN_HOME);
        if (tail && !tail[strlen(JVM_IN_HOME)])
            return module;
    }
    return NULL;
}

char *jvm_home(const char *library)
{
    return format_text("%.*s", (int)(strlen(library) - strlen(JVM_IN_HOME)), library);
}

static void take_symbol(void *context, const char *name, uint64_t address, uint64_t size)
{
    struct search *search = context;
    for (const struct spelling *each = spellings; each < spellings + COUNT_OF(spellings); each++) {
        if (strncmp(name, each->name, strlen("_ZN13")) != 0 || strcmp(name, each->name) != 0 ||
            (search->found[each->symbol] && search->found[each->symbol] > each))
            continue;
        search->found[each->symbol] = each;
        search->map->sites[each->symbol].offset = address;
        search->map->sites[each->symbol].size = size;
    }
}

static void read_version(const char *library, char version[32])
{
    char *home = jvm_home(library), *path = format_text("%s/release", home), *line = NULL;
    FILE *release = fopen(path, "re");
    for (size_t room; release && getline(&line, &room, release) > 0;)
        sscanf(line, "JAVA_VERSION=\"%31[0-9.]", version);
    if (release)
        fclose(release);
    free(line);
    free(path);
    free(home);
}

bool jvm_resolve(const char *path, const struct elf_file *library, struct jvm_map *map,
                 char **runtime, struct error *error)
{
    char version[32] = "";
    read_version(path, version);
    long major = strtol(version, NULL, 10);
    if (major < OLDEST_JDK || major > NEWEST_JDK)
        return fail(error, "%s is of JDK %s, and reprise knows %d to %d", path,
                    *version ? version : "with no release file", OLDEST_JDK, NEWEST_JDK);
    struct search search = {map};
    elf_file_symbols(library, take_symbol, &search);
    for (int symbol = 0; symbol < JVM_NEEDED_SYMBOLS; symbol++)
        if (!search.found[symbol])
            return fail(error, "%s is stripped, or not HotSpot; use a build such as Temurin", path);
    *runtime = format_text("java %s", version);
    return true;
}
