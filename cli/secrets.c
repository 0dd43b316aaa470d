// What the commands share about a run's secrets.
#include "cli/command.h"
#include "replayer/secrets/scrubber.h"
#include "store/clock.h"

#include <stdlib.h>
#include <string.h>

secret_list know_secrets(struct reader *reader, int64_t limit_ms)
{
    secret_list secrets;
    struct error error;
    struct secret_wishes wishes = {.skips_reads = !limit_ms,
                                   .deadline_ms = limit_ms > 0 ? steady_ms() + limit_ms : 0};
    if (!secrets_find(reader, &wishes, &secrets, &error))
        say("cannot name all of its secrets: %s", error.text);
    return secrets;
}

char *describe_secrets(const secret_list *secrets)
{
    text_list names = secret_names(secrets);
    struct buffer text = {0};
    buffer_append(&text, "", 0);
    ARRAY_EACH (name, &names) {
        buffer_append(&text, ", ", text.size ? 2 : 0);
        buffer_append(&text, *name, strlen(*name));
    }
    text_list_free(&names);
    return (char *)text.data;
}

void mask_secrets(struct reader *reader, const secret_list *secrets)
{
    struct scrubber *mask = scrubber_create(secrets, WITH_STARS);
    scrub_run(mask, reader_run(reader));
    scrubber_free(mask);
}
