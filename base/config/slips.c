#include "base/config/slips.h"

static bool is_in_name(char character)
{
    return lt_is_letter(character) || lt_is_digit(character) || character == '_';
}

/* The name in `scope` that `text` begins with, or NULL. */
static const char *name_at(struct lt_arena *arena, const char *text, const struct lt_type_scope *scope)
{
    size_t size = 0;
    while (is_in_name(text[size]))
        size++;
    const char *name = lt_arena_copy(arena, text, size);
    while (scope && !lt_type_field(scope->variables, name))
        scope = scope->outer;
    return scope ? name : NULL;
}

void lt_warn_of_bare_name(struct lt_reader *reader, const struct lt_node *scalar, size_t offset,
                          const struct lt_type_scope *scope)
{
    const char *at = scalar->text.data + offset;
    const char *name = *at == '$' ? name_at(reader->arena, at + 1, scope) : NULL;
    if (name)
        lt_warning(reader, lt_node_place_at(scalar, offset),
                   "$%s is only text here; write ${%s} for its value, or $$%s to keep the text", name, name, name);
}

void lt_warn_of_placeholders(struct lt_reader *reader, const struct lt_node *node, const struct lt_type *names)
{
    for (size_t i = 0; node && node->kind == LT_NODE_SCALAR && i < node->text.size; i++) {
        const char *at = node->text.data + i;
        bool is_braced = *at == '{' && (!i || at[-1] != '$');
        if (!is_braced && !(*at == ':' && i && at[-1] == '/'))
            continue;
        const char *name = name_at(reader->arena, at + 1, &(struct lt_type_scope){.variables = names});
        if (name && (!is_braced || at[strlen(name) + 1] == '}'))
            lt_warning(reader, lt_node_place_at(node, i), "%c%s%s is only text here; write ${%s} for its value", *at,
                       name, is_braced ? "}" : "", name);
    }
}

static bool is_between(struct lt_text text, const char *opening, const char *closing)
{
    return lt_text_starts_with(text, opening) && lt_text_ends_with(text, closing);
}

void lt_warn_of_curly_quotes(struct lt_reader *reader, const struct lt_node *node)
{
    if (node && node->is_plain && (is_between(node->text, "“", "”") || is_between(node->text, "‘", "’")))
        lt_warning(reader, node->place,
                   "these curly quotes are part of the text; type straight ones, in their place or round them");
    for (size_t i = 0; node && i < node->count; i++) {
        lt_warn_of_curly_quotes(reader, node->children[i]->key);
        lt_warn_of_curly_quotes(reader, node->children[i]);
    }
}
