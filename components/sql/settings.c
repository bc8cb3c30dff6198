#include "components/sql/settings.h"

static void scan(struct lt_reader *reader, const struct lt_sql_settings *settings, const struct lt_node *source,
                 unsigned reading, struct lt_sql_script *script)
{
    struct lt_error error = {.arena = reader->arena};
    size_t offset;
    size_t before = script->count;
    if (source->kind != LT_NODE_SCALAR)
        lt_mistake(reader, source->place, "expected SQL as text; write a statement that holds \": \" after a |");
    else if (!lt_sql_scan(reader->arena, &settings->database.engine->dialect, source->text.data, reading, script,
                          &offset, &error))
        lt_mistake(reader, lt_node_place_at(source, offset), "%s", error.reason);
    else if (script->count == before)
        lt_mistake(reader, source->place, "expected a statement, found none");
}

static void read_setup(struct lt_reader *reader, const struct lt_node *node, struct lt_sql_settings *settings)
{
    settings->database.may_create = true;
    if (node->kind == LT_NODE_SEQUENCE) {
        for (size_t i = 0; i < node->count; i++)
            scan(reader, settings, node->children[i], 0, &settings->setup);
        return;
    }
    bool is_path = node->kind == LT_NODE_SCALAR && !node->is_block && lt_text_ends_with(node->text, ".sql");
    const struct lt_node *source = is_path ? lt_read_file(reader, node) : node;
    if (source)
        scan(reader, settings, source, LT_SQL_SPLIT, &settings->setup);
}

void lt_sql_read_component(struct lt_reader *reader, const struct lt_node *node, struct lt_component *component)
{
    struct lt_sql_settings *settings = component->settings = LT_NEW(reader->arena, struct lt_sql_settings);
    struct lt_error error = {.arena = reader->arena};
    const struct lt_node *database = lt_read_required(reader, node, "database");
    const char *setting = lt_read_string(reader, database, NULL);
    settings->database.engine = &lt_sqlite_engine;
    if (setting && !lt_sql_locate(reader->arena, component->home, setting, &settings->database, &error))
        lt_mistake(reader, database->place, "%s", error.reason);
    if (!lt_node_is_null(lt_node_get(node, "setup")))
        read_setup(reader, lt_node_get(node, "setup"), settings);
}

/* `changes` is always there, and `rows` unless the app asks for columns of the first row in its place. */
static const struct lt_type *read_outputs(struct lt_reader *reader, const struct lt_node *node,
                                          const struct lt_type *declared)
{
    struct lt_arena *arena = reader->arena;
    struct lt_type *outputs = lt_type_record_new(arena);
    for (size_t i = 0; declared && i < declared->field_count; i++)
        *lt_type_set_field(arena, outputs, declared->fields[i].name, declared->fields[i].type) = declared->fields[i];
    if (!outputs->field_count)
        lt_type_set_field(arena, outputs, "rows", lt_type_list_of(arena, lt_type_builtin(LT_TYPE_ANY)));
    if (!lt_type_field(outputs, "changes"))
        lt_type_set_field(arena, outputs, "changes", lt_type_builtin(LT_TYPE_LONG));

    const struct lt_field *rows = lt_type_field(outputs, "rows");
    const struct lt_type *list = rows ? lt_type_required(rows->type) : lt_type_builtin(LT_TYPE_ANY);
    enum lt_type_kind row = list->kind == LT_TYPE_LIST ? lt_type_required(list->item)->kind : list->kind;
    if (row != LT_TYPE_ANY && (row != LT_TYPE_RECORD || list->kind != LT_TYPE_LIST))
        lt_mistake(reader, lt_node_get(lt_node_get(node, "outputs"), "rows")->place,
                   "rows is a list of records: write `list of NAME` with a record from `types`, or `list of any`");
    return outputs;
}

struct query {
    struct lt_reader *reader;
    struct lt_method *method;
    struct lt_type *inferred; /* the method's inputs, when it declares none */
};

static void resolve(const struct query *query, const struct lt_node *source, const struct lt_sql_statement *statement,
                    struct lt_sql_parameter *parameter)
{
    struct lt_arena *arena = query->reader->arena;
    const struct lt_method *method = query->method;
    const struct lt_field *output = lt_sql_is_call(statement) ? lt_type_field(method->outputs, parameter->name) : NULL;
    if (query->inferred && !output)
        lt_type_set_field(arena, query->inferred, parameter->name, lt_type_builtin(LT_TYPE_ANY));
    const struct lt_field *input = lt_type_field(method->inputs, parameter->name);
    parameter->input = input ? lt_type_required(input->type) : NULL;
    parameter->output = output ? lt_type_required(output->type) : NULL;
    if (!input && !output)
        lt_mistake(query->reader, lt_node_place_at(source, parameter->offset), ":%s is not an input%s", parameter->name,
                   lt_type_field_hint(arena, method->inputs, parameter->name));
}

static bool steers_transaction(struct lt_text verb)
{
    return lt_text_is_any_case(verb, "begin") || lt_text_is_any_case(verb, "commit") ||
           lt_text_is_any_case(verb, "end") || lt_text_is_any_case(verb, "start");
}

static bool has_parameter(const struct lt_sql_script *script, const char *name)
{
    for (size_t i = 0; i < script->count; i++)
        for (size_t j = 0; j < script->statements[i].parameter_count; j++)
            if (lt_same(script->statements[i].parameters[j].name, name))
                return true;
    return false;
}

/* Finds an input that the query names only in a way that binds nothing, as in LIKE '%:name%'. */
static void warn_of_unbound(const struct query *query, const struct lt_node *source)
{
    static const char *const signs[] = {":", "${", "$"};
    const struct lt_type *inputs = query->method->inputs;
    for (size_t i = 0; inputs && i < inputs->field_count; i++) {
        const char *name = inputs->fields[i].name;
        const char *found = NULL;
        for (size_t j = 0; !found && j < LT_COUNT(signs); j++)
            found = strstr(source->text.data, lt_arena_format(query->reader->arena, "%s%s", signs[j], name));
        if (found && !has_parameter(query->method->settings, name))
            lt_warning(query->reader, lt_node_place_at(source, (size_t)(found - source->text.data)),
                       "the input %s is not bound: write :%s outside any quotes, as in '%%' || :%s || '%%'", name, name,
                       name);
    }
}

static void read_statements(const struct query *query, const struct lt_node *source, unsigned reading)
{
    struct lt_sql_settings *settings = query->method->component->settings;
    struct lt_sql_script *script = query->method->settings;
    size_t first = script->count;
    scan(query->reader, settings, source, reading | LT_SQL_PARAMETERS, script);
    if (script->count > first)
        warn_of_unbound(query, source);
    for (size_t i = first; i < script->count; i++) {
        struct lt_sql_statement *statement = &script->statements[i];
        for (size_t j = 0; j < statement->parameter_count; j++)
            resolve(query, source, statement, &statement->parameters[j]);
        settings->database.may_create |= lt_text_is_any_case(statement->verb, "create");
        /* With more words, BEGIN opens a block of PL/SQL or T-SQL, which only an item of a list can hold whole. */
        if (steers_transaction(statement->verb) && ((reading & LT_SQL_SPLIT) || !strchr(statement->text, ';')))
            lt_mistake(query->reader, lt_node_place_at(source, (size_t)(statement->verb.data - source->text.data)),
                       "leave out %.*s: the statements of a query already run as one transaction",
                       (int)statement->verb.size, statement->verb.data);
    }
}

void lt_sql_read_method(struct lt_reader *reader, const struct lt_node *node, struct lt_method *method)
{
    struct query query = {reader, method, method->inputs ? NULL : lt_type_record_new(reader->arena)};
    if (query.inferred)
        method->inputs = query.inferred;
    method->outputs = read_outputs(reader, node, method->outputs);
    method->settings = LT_NEW(reader->arena, struct lt_sql_script);
    const struct lt_node *list = lt_node_get(node, "query");
    if (list && list->kind == LT_NODE_SEQUENCE && list->count && !lt_node_get(node, "file")) {
        for (size_t i = 0; i < list->count; i++)
            read_statements(&query, list->children[i], 0);
        return;
    }
    const struct lt_node *source = lt_read_source(reader, node, "query");
    if (source)
        read_statements(&query, source, LT_SQL_SPLIT);
}
