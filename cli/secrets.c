// What the commands share about a run's secrets.
#include "cli/command.h"
#include "replayer/secrets/scrubber.h"

#include <stdlib.h>
#include <string.h>

secret_list know_secrets(struct reader *reader, bool skips_reads)
{
    secret_list secrets;
    struct error error;
    if (!secrets_find(reader, &(struct secret_wishes){.skips_reads = skips_reads}, &secrets,
                      &error))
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
