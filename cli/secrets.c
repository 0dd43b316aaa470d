// What the commands share about a run's secrets.

#include "cli/command.h"

#include <stdlib.h>
#include <string.h>

secret_list know_secrets(struct reader *reader, int64_t limit_ms)
{
    struct query_scope scope = terminal_scope(reader);
    return findings_secrets(&scope, limit_ms);
}

// Joins the first `most` texts, and frees the list.
static char *joined(text_list texts, const char *separator, size_t most)
{
    struct buffer text = {0};
    buffer_append(&text, "", 0);
    for (size_t i = 0; i < texts.count && i < most; i++) {
        buffer_append(&text, separator, i ? strlen(separator) : 0);
        buffer_append(&text, texts.items[i], strlen(texts.items[i]));
    }
    char *all = texts.count > most ? format_text("%s and %zu more", text.data, texts.count - most)
                                   : copy_text((char *)text.data);
    free(text.data);
    text_list_free(&texts);
    return all;
}

char *describe_secrets(const secret_list *secrets)
{
    return joined(secret_descriptions(secrets), "; ", SIZE_MAX);
}

char *name_sure_secrets(const secret_list *secrets)
{
    enum { MOST_NAMES = 6 };
    secret_list sure = secrets_of_class(secrets, false);
    char *names = joined(secret_names(&sure), ", ", MOST_NAMES);
    free(sure.items);
    return names;
}

void tell_of_redaction(const struct reader *original, const char *copy,
                       const struct redacted *result)
{
    char *replaced = describe_secrets(&result->replaced), *kept = describe_secrets(&result->kept);
    if (result->replaced.count)
        say("%s has stand-ins for %s", copy, replaced);
    else
        say("%s needs no stand-ins%s", copy, result->excepted.count ? "" : ": no secret was found");
    char *excepted = describe_secrets(&result->excepted);
    if (result->excepted.count)
        say("it keeps, as you asked: %s", excepted);
    free(excepted);
    if (result->kept.count)
        say("it keeps what only looks like a secret, and the run depends on: %s", kept);
    if (result->is_whole)
        say("the copy replays exactly%s",
            reader_run(original)->complete ? "" : ", as far as the run was recorded");
    free(replaced);
    free(kept);
}
