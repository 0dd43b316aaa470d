#include "server/library/curl.h"

#include <dlfcn.h>

bool curl_load(struct curl *curl, struct error *error)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    // On Debian and Ubuntu, any machine that has git has this build.
    library = library ? library : dlopen("libcurl-gnutls.so.4", RTLD_NOW);
    if (!library)
        return fail(error, "push needs libcurl; install it (libcurl4 on Debian and Ubuntu)");
#define FIND(name)                                                                                 \
    curl->name = dlsym(library, "curl_" #name);                                                    \
    if (!curl->name)                                                                               \
        return fail(error, "this libcurl has no curl_" #name "; install a newer one");
    EACH_CURL_FUNCTION(FIND)
#undef FIND
    return true;
}
