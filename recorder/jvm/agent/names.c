// Gives the names of types, classes and source files.
#include "recorder/jvm/agent/objects.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

char *format(const char *pattern, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, pattern);
    if (vasprintf(&text, pattern, arguments) < 0)
        abort();
    va_end(arguments);
    return text;
}

bool is_class(jclass class, const char *wanted)
{
    OWNED char *signature = NULL;
    return !JVMTI(GetClassSignature, class, &signature, NULL) && !strcmp(signature, wanted);
}

char *name_of_type(const char *signature)
{
    static const char *const primitives[] = {"Zboolean", "Bbyte",  "Cchar",   "Sshort", "Iint",
                                             "Jlong",    "Ffloat", "Ddouble", "Vvoid"};
    if (*signature == '[') {
        char *element = name_of_type(signature + 1), *name = format("%s[]", element);
        free(element);
        return name;
    }
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (*signature == *primitives[i])
            return format("%s", primitives[i] + 1);
    char *name = format("%.*s", (int)strcspn(signature + 1, ";"), signature + 1);
    for (char *at = name; (at = strchr(at, '/'));)
        *at = '.';
    return name;
}

char *class_name(jclass class)
{
    OWNED char *signature = NULL;
    return JVMTI(GetClassSignature, class, &signature, NULL) ? format("?")
                                                             : name_of_type(signature);
}

const char *next_type(const char *type)
{
    type += strspn(type, "[");
    return (*type == 'L' ? strchr(type, ';') : type) + 1;
}

// Gives the path from the root of the sources, or "" if the class does not say.
char *source_path(jclass class)
{
    OWNED char *file = NULL, *signature = NULL;
    if (JVMTI(GetSourceFileName, class, &file) || JVMTI(GetClassSignature, class, &signature, NULL))
        return strdup("");
    const char *slash = strrchr(signature, '/');
    return format("%.*s%s", slash ? (int)(slash - signature) : 0, signature + 1, file);
}
