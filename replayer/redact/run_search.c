// Searches a whole recording for secrets, without replaying it.
#include "replayer/redact/contents.h"
#include "replayer/redact/secrets.h"

static void search_content(void *search, struct content content)
{
    secret_search_content(search, content.path, content.data, content.size);
}

bool secrets_find(struct reader *reader, const struct secret_options *options, secret_list *secrets,
                  struct error *error)
{
    struct secret_search *search = secret_search_begin(options, &reader_run(reader)->command);
    ARRAY_EACH (process, &reader_run(reader)->processes)
        secret_search_process(search, process);
    bool searched =
        options->skips_reads ||
        contents_read(reader, (struct content_taker){.take = search_content, .context = search},
                      options->deadline_ms, error);
    return secret_search_end(search, reader_path(reader), secrets, error) && searched;
}
