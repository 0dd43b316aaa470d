// Chooses among the methods of one name, by section 15.12.2, and works out the type of the result.
//
// Inference is simpler than javac's. A type variable stands for the types of the arguments that are
// passed for it, and what the result is used for has no say.
#include "replayer/jvm/agent/evaluator/classes.h"

enum phase { BY_SUBTYPING, WITH_BOXING, WITH_VARIABLE_ARITY };

struct choice {
    struct evaluation *evaluation;
    struct call_site site;
    const char *types[MOST_ARGUMENTS]; // of the arguments
    struct lineage lineage;

    struct candidate {
        struct overload overload;
        const struct supertype *class;
        bool fits; // in the phase that is being tried
    } * candidates;
    int count;
};

static bool is_constructor(const struct choice *choice)
{
    return *choice->site.name == '<';
}

static void infer(struct evaluation *evaluation, const char *parameter, const char *argument,
                  struct type_variables *variables)
{
    parameter += *parameter == '+';
    argument += *argument == '+';
    if (strchr("*-", *argument) || !strcmp(argument, NULL_TYPE))
        return;
    if (*parameter == '[' && *argument == '[')
        infer(evaluation, parameter + 1, argument + 1, variables);
    struct type_variable *variable =
        *parameter == 'T' ? signature_variable(variables, parameter) : NULL;
    if (variable && variable->is_open) {
        const char *type = argument[1] ? argument : signature_of_box(*argument);
        variable->type = *variable->type ? signature_union(variable->type, type) : type;
    }
    const char *wanted = signature_arguments(parameter);
    if (!wanted || *argument != 'L')
        return;
    argument = classes_as_supertype(evaluation, argument, signature_erase(parameter));
    const char *given = argument ? signature_arguments(argument) : NULL;
    for (; given && !strchr(">", *given) && !strchr(">", *wanted);
         given = signature_end(given), wanted = signature_end(wanted))
        infer(evaluation, signature_first(wanted), signature_first(given), variables);
}

static int split_parameters(const char *list, const char *parameters[MOST_ARGUMENTS],
                            const char **result)
{
    int count = 0;
    for (list += *list == '('; *list && *list != ')' && count < MOST_ARGUMENTS;
         list = signature_end(list))
        parameters[count++] = signature_first(list);
    *result = signature_first(list + (*list == ')'));
    return count;
}

// What is inferred becomes a wildcard, since javac might have chosen a supertype of it.
static void infer_all(const struct choice *choice, const struct overload *overload,
                      const char *const *declared, struct type_variables *variables)
{
    struct type_variables inferred = *variables;
    for (int i = 0; i < inferred.count; i++)
        inferred.items[i].type = "";
    for (int i = 0; i < choice->site.count; i++) {
        bool is_gathered = overload->gathers && i >= overload->count - 1;
        const char *parameter = declared[is_gathered ? overload->count - 1 : i];
        if (parameter && *parameter)
            infer(choice->evaluation, parameter + is_gathered, choice->types[i], &inferred);
    }
    for (int i = 0; i < inferred.count; i++)
        if (*inferred.items[i].type)
            variables->items[i].type = signature_format("+%s", inferred.items[i].type);
}

static const char *type_with(const char *erased, const struct type_variables *variables, int count)
{
    const char *arguments = "";
    for (int i = 0; i < count; i++)
        arguments = signature_format("%s%s", arguments, variables->items[i].type);
    return count ? signature_format("%.*s<%s>;", (int)strlen(erased) - 1, erased, arguments)
                 : erased;
}

// Replaces erased types with generic ones. Only with `infers` does it look at the arguments.
static void apply_generics(const struct choice *choice, struct candidate *candidate, bool infers)
{
    struct overload *overload = &candidate->overload;
    OWNED char *generic = NULL;
    JVMTI(GetMethodName, overload->method, NULL, NULL, &generic);
    struct type_variables variables = {0};
    classes_bind(candidate->class, &variables);
    int of_class = variables.count;
    bool is_diamond = is_constructor(choice) && strstr(candidate->class->type, "<>");
    for (int i = 0; i < of_class; i++)
        variables.items[i].is_open = is_diamond;

    // A generic signature leaves out the outer object that a constructor takes first.
    const char *written[MOST_ARGUMENTS], *declared[MOST_ARGUMENTS] = {0}, *result = "";
    int count =
        generic ? split_parameters(signature_bind(generic, choice->site.type_arguments, &variables),
                                   written, &result)
                : 0;
    for (int i = 0; i < count && count <= overload->count; i++)
        declared[overload->count - count + i] = written[i];
    if (infers)
        infer_all(choice, overload, declared, &variables);
    for (int i = 0; i < overload->count; i++)
        if (declared[i] && is_reference(*overload->parameters[i]))
            overload->parameters[i] =
                signature_substitute(declared[i], &variables) ?: overload->parameters[i];
    const struct type_variable *variable =
        *result == 'T' ? signature_variable(&variables, result) : NULL;
    overload->is_inferred = variable && variable >= variables.items + of_class;
    if (is_reference(*overload->result))
        overload->result = signature_substitute(result, &variables) ?: overload->result;
    if (is_constructor(choice))
        overload->result = is_diamond ? type_with(candidate->class->erased, &variables, of_class)
                                      : candidate->class->type;
}

// Gives the flags of the method if it has that name and was written in the source, or else -1.
static jint flags_if_named(jmethodID method, const char *name)
{
    OWNED char *own = NULL;
    jint flags = 0;
    if (JVMTI(GetMethodName, method, &own, NULL, NULL) || strcmp(own, name) != 0)
        return -1;
    JVMTI(GetMethodModifiers, method, &flags);
    return flags & (JVM_ACC_BRIDGE | JVM_ACC_SYNTHETIC) ? -1 : flags;
}

static void add_candidates(struct choice *choice, const struct supertype *class)
{
    jint count = 0;
    jboolean is_interface = false;
    OWNED jmethodID *methods = NULL;
    JVMTI(GetClassMethods, class->class, &count, &methods);
    JVMTI(IsInterface, class->class, &is_interface);
    for (int i = 0; i < count; i++) {
        jint flags = flags_if_named(methods[i], choice->site.name);
        if (flags < 0 ||
            (is_interface && (flags & JVM_ACC_STATIC) && class > choice->lineage.items))
            continue;
        choice->candidates =
            realloc(choice->candidates, ((size_t)choice->count + 1) * sizeof *choice->candidates);
        if (!choice->candidates)
            abort();
        struct candidate *candidate = &choice->candidates[choice->count++];
        *candidate = (struct candidate){
            .class = class,
            .overload = {.method = methods[i], .class = class->class, .flags = flags}};
        struct overload *overload = &candidate->overload;
        overload->count = split_parameters(method_info_of(methods[i])->signature,
                                           overload->parameters, &overload->result);
        apply_generics(choice, candidate, false);
    }
}

static const char *parameter_at(const struct overload *overload, int index, enum phase phase)
{
    return phase == WITH_VARIABLE_ARITY && index >= overload->count - 1
               ? overload->parameters[overload->count - 1] + 1
               : overload->parameters[index];
}

static bool is_applicable(const struct choice *choice, const struct overload *overload,
                          enum phase phase)
{
    int count = choice->site.count;
    if (phase != WITH_VARIABLE_ARITY && count != overload->count)
        return false;
    if (phase == WITH_VARIABLE_ARITY &&
        (!(overload->flags & JVM_ACC_VARARGS) || !overload->count || count < overload->count - 1 ||
         *overload->parameters[overload->count - 1] != '['))
        return false;
    for (int i = 0; i < count; i++) {
        const char *parameter = parameter_at(overload, i, phase);
        if ((choice->site.arguments[i].has_null_operand && !is_reference(*parameter)) ||
            !conversions_can_pass(choice->evaluation, choice->types[i], parameter,
                                  phase != BY_SUBTYPING))
            return false;
    }
    return true;
}

static bool is_as_specific(const struct choice *choice, const struct overload *first,
                           const struct overload *second, enum phase phase)
{
    int count = choice->site.count > second->count ? choice->site.count : second->count;
    for (int i = 0; i < count; i++)
        if (!conversions_can_pass(choice->evaluation, parameter_at(first, i, phase),
                                  parameter_at(second, i, phase), false))
            return false;
    return true;
}

// Of methods with the same parameters, the first in the lineage overrides the others.
static struct candidate *choose_in(struct choice *choice, enum phase phase, bool heeds_access)
{
    struct candidate *all = choice->candidates;
    int count = 0;
    for (int i = 0; i < choice->count; i++) {
        all[i].fits = (!heeds_access || classes_can_access(choice->evaluation, all[i].class->erased,
                                                           all[i].overload.flags)) &&
                      is_applicable(choice, &all[i].overload, phase);
        count += all[i].fits;
    }
    for (int i = 0; i < choice->count; i++) {
        bool is_best = all[i].fits;
        for (int j = 0; j < choice->count && is_best; j++)
            is_best =
                !all[j].fits || is_as_specific(choice, &all[i].overload, &all[j].overload, phase);
        if (is_best)
            return &all[i];
    }
    if (count)
        evaluation_fail(choice->evaluation, "that call fits %d methods equally well", count);
    return NULL;
}

static struct candidate *choose(struct choice *choice)
{
    for (int heeds_access = 1; heeds_access >= 0; heeds_access--) {
        for (enum phase phase = BY_SUBTYPING; phase <= WITH_VARIABLE_ARITY; phase++) {
            struct candidate *chosen = choose_in(choice, phase, heeds_access);
            if (*choice->evaluation->error)
                return NULL;
            if (!chosen)
                continue;
            chosen->overload.gathers = phase == WITH_VARIABLE_ARITY;
            return chosen;
        }
    }
    return NULL;
}

static void trace_owner(struct evaluation *evaluation, struct typed owner, struct lineage *lineage)
{
    classes_lineage(evaluation, owner.signature ?: conversions_type_of(evaluation, owner),
                    owner.value.l, lineage);
}

void overloads_choose(struct evaluation *evaluation, struct typed owner, struct call_site site,
                      struct overload *chosen)
{
    struct choice choice = {.evaluation = evaluation, .site = site};
    for (int i = 0; i < site.count; i++)
        choice.types[i] = conversions_type_of(evaluation, site.arguments[i]);
    trace_owner(evaluation, owner, &choice.lineage);
    for (int i = 0; i < choice.lineage.count && !(i && is_constructor(&choice)); i++)
        add_candidates(&choice, &choice.lineage.items[i]);
    struct candidate *best = choose(&choice);
    if (best)
        apply_generics(&choice, best, true);
    *chosen = best ? best->overload : (struct overload){0};
    free(choice.candidates);
}

const char *overloads_declarer(struct evaluation *evaluation, struct typed owner, const char *name)
{
    struct lineage lineage;
    trace_owner(evaluation, owner, &lineage);
    for (int i = 0; i < lineage.count; i++) {
        jint count = 0;
        OWNED jmethodID *methods = NULL;
        JVMTI(GetClassMethods, lineage.items[i].class, &count, &methods);
        for (int j = 0; j < count; j++)
            if (flags_if_named(methods[j], name) >= 0)
                return lineage.items[i].erased;
    }
    return NULL;
}
