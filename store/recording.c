#include "store/recording.h"

#include <stdlib.h>
#include <string.h>

const char *run_fact(const struct run *run, int process, const char *name)
{
    ARRAY_EACH (fact, &run->facts)
        if (fact->process == process && strcmp(fact->name, name) == 0)
            return fact->value;
    return NULL;
}

bool text_list_has(const text_list *list, const char *text)
{
    ARRAY_EACH (each, list)
        if (!strcmp(*each, text))
            return true;
    return false;
}

void text_list_free(text_list *list)
{
    ARRAY_EACH (text, list)
        free(*text);
    free(list->items);
    *list = (text_list){0};
}

void mark_free(struct mark *mark)
{
    free(mark->name);
    free(mark->file);
    free(mark->variant);
    free(mark->message);
}

void mark_list_free(mark_list *list)
{
    ARRAY_EACH (mark, list)
        mark_free(mark);
    free(list->items);
    *list = (mark_list){0};
}

void related_error_list_free(related_error_list *list)
{
    ARRAY_EACH (error, list) {
        free(error->message);
        free(error->point);
        free(error->file);
    }
    free(list->items);
    *list = (related_error_list){0};
}

void failure_free(struct failure *failure)
{
    free(failure->test);
    free(failure->message);
    free(failure->point);
    free(failure->file);
    free(failure->test_file);
    related_error_list_free(&failure->related);
}

void failure_list_free(failure_list *list)
{
    ARRAY_EACH (failure, list)
        failure_free(failure);
    free(list->items);
    *list = (failure_list){0};
}

void process_free(struct process *process)
{
    free(process->runtime);
    free(process->directory);
    text_list_free(&process->argv);
    text_list_free(&process->environment);
    ARRAY_EACH (module, &process->modules) {
        free(module->path);
        free(module->build_id);
    }
    free(process->modules.items);
    ARRAY_EACH (worker, &process->workers)
        free(worker->url);
    free(process->workers.items);
    *process = (struct process){0};
}

void run_free(struct run *run)
{
    text_list_free(&run->command);
    free(run->recorder);
    ARRAY_EACH (process, &run->processes)
        process_free(process);
    free(run->processes.items);
    ARRAY_EACH (warning, &run->warnings)
        free(warning->text);
    free(run->warnings.items);
    ARRAY_EACH (fact, &run->facts) {
        free(fact->name);
        free(fact->value);
    }
    free(run->facts.items);
    failure_list_free(&run->failures);
    *run = (struct run){0};
}
