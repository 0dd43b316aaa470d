// A client may change the heap of an inspection process, and paths in it would then lead elsewhere
// in other processes. So before the first change, the process is forked. That *witness* gives the
// paths in its place, and the two know each other's objects by address.
//
// A call may set off a collection, which changes addresses. The inspection process is then made
// again from the witness. This time it first takes note of every object, which is too slow to do
// always, and then repeats the commands that it had.
#include "base/log.h"
#include "replayer/jvm/target/jdwp.h"

enum { MOST_LOGGED_BYTES = 16 << 20, REPEAT_MS = 10000 };

static void forget_commands(struct witness *witness)
{
    ARRAY_EACH (command, &witness->commands)
        free(command->data.data);
    ARRAY_FREE(&witness->commands);
    witness->logged_bytes = 0;
    witness->can_repeat = false;
}

void jdwp_witness_free(struct witness *witness)
{
    forget_commands(witness);
    replica_free(witness->process);
    witness->process = NULL;
}

struct replica *jdwp_witness_of_present(struct jvm_target *jvm)
{
    const struct witness *witness = &jvm->jdwp->witness;
    const struct jvm_stop *present = jvm_present(jvm);
    return witness->generation == present->generation ? witness->process : present->inspection;
}

static bool changes_heap(struct message request)
{
    return request.type == JVM_REQUEST_JDWP && jdwp_changes_heap(request.inspect.command);
}

void jdwp_witness_before(struct jvm_target *jvm, struct message request)
{
    struct witness *witness = &jvm->jdwp->witness;
    struct jvm_stop *present = jvm_present(jvm);
    if (witness->generation == present->generation)
        return;
    jdwp_witness_free(witness);
    if (!changes_heap(request))
        return;
    struct error error;
    witness->generation = present->generation;
    if (jdwp_carry(present->inspection, CARRY_MARK, (struct wire){0}, NULL, &error))
        witness->process = replica_fork(present->inspection, &error);
    if (!witness->process)
        return;

    replica_limit_time(witness->process, 0);
    witness->can_repeat = true;
}

static uint64_t hash_of(const struct jdwp_reply *reply)
{
    return XXH3_64bits_withSeed(reply->data.data, reply->data.size, reply->code);
}

// The client's ids mean the same in the new process only if each reply is the same.
static bool repeat(struct replica *copy, const struct logged_command *command, struct error *error)
{
    struct jdwp_reply reply = {0};
    bool is_same = jdwp_request(copy, command->request, command->data.data, &reply, error) &&
                   hash_of(&reply) == command->reply_hash;
    jdwp_reply_free(&reply);
    return is_same;
}

static bool remake_inspection(struct jvm_target *jvm)
{
    static const uint8_t every_class[sizeof(uint64_t)];
    struct witness *witness = &jvm->jdwp->witness;
    struct error error;
    struct replica *copy = replica_fork(witness->process, &error);
    struct wire classes = {.at = every_class, .end = every_class + sizeof every_class};
    bool fine = copy && jdwp_carry(copy, CARRY_MARK, classes, NULL, &error);
    if (fine)
        replica_limit_time(copy, REPEAT_MS);
    ARRAY_EACH (command, &witness->commands)
        fine = fine && repeat(copy, command, &error);
    forget_commands(witness);
    LOG("jdwp", "a call has collected garbage, and its process %s made again",
        fine ? "is" : "cannot be");
    if (!fine) {
        replica_free(copy);
        return false;
    }

    replica_free(jvm_present(jvm)->inspection);
    jvm_present(jvm)->inspection = copy;
    return true;
}

static bool has_collected(struct replica *copy)
{
    struct buffer reply = {0};
    struct error error;
    bool has = jdwp_carry(copy, CARRY_CHECK_MARK, (struct wire){0}, &reply, &error) && reply.size &&
               *reply.data;
    free(reply.data);
    return has;
}

bool jdwp_witness_after(struct jvm_target *jvm, struct message request, const void *data,
                        const struct jdwp_reply *reply)
{
    struct witness *witness = &jvm->jdwp->witness;
    if (!witness->can_repeat)
        return true;
    if (changes_heap(request) && has_collected(jvm_present(jvm)->inspection))
        return !remake_inspection(jvm);
    struct logged_command command = {.request = request, .reply_hash = hash_of(reply)};
    if (request.size)
        buffer_append(&command.data, data, request.size);
    ARRAY_PUSH(&witness->commands, command);
    witness->logged_bytes += sizeof command + request.size;
    if (witness->logged_bytes > MOST_LOGGED_BYTES)
        forget_commands(witness);
    return true;
}
