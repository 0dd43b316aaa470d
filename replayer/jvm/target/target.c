// Opens and closes a JVM's target, takes in the first pass's events, and lists the operations.
#include "replayer/jvm/runtime.h"
#include "replayer/jvm/target/jdwp.h"

#include <stdlib.h>

static void open_target(struct target *target)
{
    struct jvm_target *jvm = jvm_target_of(target);
    jvm->history = history_open_on(target->timeline, target->interrupt);
    jvm->bookmark = timeline_bookmark(target->timeline);
}

static void close_target(struct target *target)
{
    struct jvm_target *jvm = jvm_target_of(target);
    jdwp_session_free(jvm->jdwp);
    history_close(jvm->history);
    jvm_sources_free(jvm);
    free(jvm->references.items);
}

static void take_event(void *context, struct message response, const void *data)
{
    struct jvm_target *jvm = context;
    if (response.type == JVM_RESPONSE_SOURCE)
        jvm_sources_add_lines(jvm, response, data);
    if (response.type != JVM_RESPONSE_WRITE)
        return;
    struct console_entry entry = {
        .kind = response.console.sink == SINK_STDERR ? ENTRY_STDERR : ENTRY_STDOUT,
        .entries_before = response.console.index,
        .text = data,
        .size = response.size,
        .origin = "",
    };
    console_add(&jvm->base.console, console_entry_copy(entry, 0));
}

void jvm_op_catch_up(struct target *target)
{
    struct jvm_target *jvm = jvm_target_of(target);
    if (jvm->jdwp) // its client has no console, and asks the JVM about classes
        return;
    timeline_take_events(target->timeline, &jvm->bookmark,
                         (struct observer){.handle = take_event, .context = jvm});
}

static void arrive(struct target *target, const struct move *move)
{
    (void)move;
    struct jvm_target *jvm = jvm_target_of(target);
    jvm->earlier_references += jvm->references.count;
    jvm->references.count = 0;
}

static void free_stop(struct stop *stop)
{
    jvm_stop_free((struct jvm_stop *)stop);
}

static uint64_t progress(struct target *target)
{
    return history_progress(jvm_target_of(target)->history);
}

const struct target_ops jvm_target_ops = {
    .size = sizeof(struct jvm_target),
    .open = open_target,
    .close = close_target,
    .catch_up = jvm_op_catch_up,

    .plan = jvm_op_plan,
    .describe = jvm_op_describe,
    .arrive = arrive,
    .free_stop = free_stop,
    .progress = progress,

    .script_text = jvm_op_script_text,
    .breakable_spots = jvm_op_breakable_spots,
    .resolve_site = jvm_op_resolve_site,
    .check_ignore_list = jvm_op_check_ignore_list,
    .check_syntax = jvm_op_check_syntax,

    .collect_hits = jvm_op_collect_hits,
    .count_passed = jvm_op_count_passed,
    .entry_arguments = jvm_op_entry_arguments,

    .open_watch = jvm_op_open_watch,
    .close_watch = jvm_op_close_watch,
    .check_last_change = jvm_op_check_last_change,

    .stacks = jvm_op_stacks,
    .scopes = jvm_op_scopes,
    .variables = jvm_op_variables,
    .evaluate = jvm_op_evaluate,
    .trail = jvm_op_trail,
    .thrown = jvm_op_thrown,
    .member_names = jvm_op_member_names,
    .member_expression = jvm_op_member_expression,

    .jdwp = &jvm_jdwp_ops,
};
