// Counts a JVM's live objects by class.
#include "replayer/jvm/queries/queries.h"
#include "replayer/jvm/target/target.h"

static void take_class(void *counts, struct message response, const void *data)
{
    if (response.type == JVM_RESPONSE_CLASS)
        class_counts_add(counts, data, response.instances.count, response.instances.bytes);
}

bool jvm_query_heap(struct target *target, struct class_counts *counts, FILE *snapshot,
                    struct error *error)
{
    (void)snapshot;
    return jvm_request(jvm_present(jvm_target_of(target))->inspection,
                       (struct message){.type = JVM_REQUEST_HEAP}, NULL,
                       (struct observer){.handle = take_class, .context = counts}, error);
}
