#include "recorder/jvm/resolve.h"

#include "recorder/launcher/prologue.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// If a JDK has two spellings of a symbol, the later one in this table wins.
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

static const struct {
    const char *name;
    enum jvm_internal function;
} internals[] = {
    {"_ZN13SharedRuntime24throw_StackOverflowErrorEP10JavaThread", JVM_THROW_AT_CALL},
    {"_ZN18InterpreterRuntime24throw_StackOverflowErrorEP10JavaThread", JVM_THROW_AT_ENTRY},
    {"_ZN13SharedRuntime32throw_delayed_StackOverflowErrorEP10JavaThread", JVM_THROW_AFTER_CALL},
    {"_ZN18InterpreterRuntime32throw_delayed_StackOverflowErrorEP10JavaThread",
     JVM_THROW_AT_RETURN},
    {"_ZN2os28stack_shadow_pages_availableEP6ThreadRK12methodHandlePh", JVM_HAS_STACK_ROOM},
    {"_ZN6Method30fast_exception_handler_bci_forERK12methodHandleP5KlassiP10JavaThread",
     JVM_FIND_HANDLER},
    {"_ZN14Deoptimization19load_class_by_indexERK18constantPoolHandleiP10JavaThread",
     JVM_LOAD_AT_TRAP},
    {"_ZN10JavaThread25security_get_caller_classEi", JVM_FIND_CALLER},
    {"_ZNK6Method33is_ignored_by_security_stack_walkEv", JVM_IS_IGNORED_FRAME},
    {"_ZN9CodeCache9find_blobEPv", JVM_FIND_CODE},
    {"_ZN10JavaThread40check_special_condition_for_native_transEPS_", JVM_LEAVE_NATIVE},
    {"_ZN10HandleMark10initializeEP6Thread", JVM_BEGIN_HANDLES},
    {"_ZN10HandleMarkD1Ev", JVM_END_HANDLES},
    {"_ZN16SystemDictionary15resolve_or_failEP6Symbol6HandleS2_bP10JavaThread", JVM_RESOLVE_CLASS},
    {"_ZN16SystemDictionary15resolve_or_failEP6Symbol6HandlebP10JavaThread", JVM_RESOLVE_CLASS},
    {"_ZN16SystemDictionary24load_instance_class_implEP6Symbol6HandleP10JavaThread",
     JVM_LOAD_CLASS},
    {"_ZN12ConstantPool24restore_unshareable_infoEP10JavaThread", JVM_RESTORE_POOL},
    {"_ZN17ConstantPoolCache21adjust_method_entriesEPb", JVM_ADJUST_CALLS},
    {"_Z25report_java_out_of_memoryPKc", JVM_REPORT_NO_MEMORY},
    {"_ZN7VMError14report_and_dieEP6ThreadjPhPvS3_", JVM_REPORT_CRASH},
    {"_ZN7VMError14report_and_dieEP6ThreadjPhPKvS4_", JVM_REPORT_CRASH},
    {"_ZN11JvmtiExport22add_default_read_edgesE6HandleP10JavaThread", JVM_ADD_READS},
    {"_ZN16SystemDictionary30resolve_instance_class_or_nullEP6Symbol6HandleS2_P10JavaThread",
     JVM_AWAIT_LOADED_CLASS},
    {"_ZN16SystemDictionary30resolve_instance_class_or_nullEP6Symbol6HandleP10JavaThread",
     JVM_AWAIT_LOADED_CLASS},
    {"_ZN16SystemDictionary23handle_parallel_"
     "loadingEP10JavaThreadjP6SymbolP15ClassLoaderData6HandlePb",
     JVM_AWAIT_PARALLEL_LOAD},
    {"_ZN16SystemDictionary21find_or_define_helperEP6Symbol6HandleP13InstanceKlassP10JavaThread",
     JVM_AWAIT_DEFINED_CLASS},
    {"_ZN18VM_RedefineClasses12lock_classesEv", JVM_AWAIT_REDEFINITION},
    {"jmm_GetLastGCStat", JVM_READ_LAST_COLLECTION},
    {"jmm_GetVMGlobals", JVM_READ_OPTIONS},
    {"_ZN8Verifier6verifyEP13InstanceKlassbP10JavaThread", JVM_VERIFY_CLASS},
    {"_ZN13ClassVerifier13verify_methodERK12methodHandleP10JavaThread", JVM_VERIFY_METHOD},
};

enum { BUCKETS = 1 << 13 };

struct symbol_search {
    bool may_be_wanted[BUCKETS];
    struct jvm_map *map;
    const struct elf_file *library;
    const struct spelling *found[JVM_SYMBOLS];
};

const struct module *jvm_find_module(const struct process *process)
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

// The JVM waits while its 60,000 symbols are read, so nearly all are passed over by a cheap hash.
static size_t bucket_of(const char *name)
{
    size_t length = strlen(name);
    return (length * 131 + (uint8_t)name[length / 2] * 31 + (uint8_t)name[length / 4]) % BUCKETS;
}

static void fill_buckets(struct symbol_search *search)
{
    for (size_t i = 0; i < COUNT_OF(internals); i++)
        search->may_be_wanted[bucket_of(internals[i].name)] = true;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        search->may_be_wanted[bucket_of(spellings[i].name)] = true;
}

static void take_internal(struct symbol_search *search, const char *name, uint64_t address,
                          uint64_t size)
{
    for (size_t i = 0; i < COUNT_OF(internals); i++) {
        if (strcmp(name, internals[i].name) != 0)
            continue;
        struct patch_site site = {.offset = address, .size = (uint32_t)size};
        const uint8_t *code = elf_file_at(search->library, address, PROLOGUE_BYTES);
        if (code && prologue_move(code, PROLOGUE_BYTES, &site))
            search->map->internals[internals[i].function] = site;
    }
}

static void take_symbol(void *context, const char *name, uint64_t address, uint64_t size)
{
    struct symbol_search *search = context;
    if (!search->may_be_wanted[bucket_of(name)])
        return;
    take_internal(search, name, address, size);
    for (const struct spelling *each = spellings; each < spellings + COUNT_OF(spellings); each++) {
        if (strcmp(name, each->name) != 0 ||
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

char *jvm_resolve(const char *path, const struct elf_file *library, struct jvm_map *map,
                  struct error *error)
{
    char version[32] = "";
    read_version(path, version);
    long major = strtol(version, NULL, 10);
    if (major < OLDEST_JDK || major > NEWEST_JDK) {
        fail_as(error, ERROR_UNSUPPORTED, "%s is of JDK %s, and reprise knows %d to %d", path,
                *version ? version : "with no release file", OLDEST_JDK, NEWEST_JDK);
        return NULL;
    }
    *map = (struct jvm_map){0};
    struct symbol_search search = {.map = map, .library = library};
    fill_buckets(&search);
    elf_file_symbols(library, take_symbol, &search);
    for (int symbol = 0; symbol < JVM_NEEDED_SYMBOLS; symbol++) {
        if (!search.found[symbol]) {
            fail_as(error, ERROR_UNSUPPORTED,
                    "%s is stripped, or not HotSpot; use a build such as Temurin", path);
            return NULL;
        }
    }
    return format_text("java %s", version);
}
