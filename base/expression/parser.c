/* Recursive descent, with a function for each level of precedence. After a mistake the lexer yields only its end, so
 * every rule still returns a tree, and only the entry points ask whether it is worth anything. */
#include "base/expression/functions.h"
#include "base/expression/lexer.h"
#include "base/scalar.h"

enum level {
    DISJUNCTION,
    CONJUNCTION,
    COMPARISON,
    JOINING,
    SUM,
    PRODUCT,
};

static const struct infix {
    const char *spelling;
    enum level level;
    enum lt_tree_operation operation;
} infixes[] = {
    {"OR", DISJUNCTION, LT_OP_OR},
    {"AND", CONJUNCTION, LT_OP_AND},
    {"=", COMPARISON, LT_OP_EQUAL},
    {"<>", COMPARISON, LT_OP_UNEQUAL},
    {"!=", COMPARISON, LT_OP_UNEQUAL},
    {"<", COMPARISON, LT_OP_LESS},
    {"<=", COMPARISON, LT_OP_AT_MOST},
    {">", COMPARISON, LT_OP_GREATER},
    {">=", COMPARISON, LT_OP_AT_LEAST},
    {"||", JOINING, LT_OP_JOIN},
    {"+", SUM, LT_OP_ADD},
    {"-", SUM, LT_OP_SUBTRACT},
    {"*", PRODUCT, LT_OP_MULTIPLY},
    {"/", PRODUCT, LT_OP_DIVIDE},
    {"%", PRODUCT, LT_OP_REMAINDER},
};

static const char *const keywords[] = {"AND", "OR",   "NOT",  "LIKE", "ESCAPE", "IN",
                                       "IS",  "WHEN", "THEN", "ELSE", "END",    "BETWEEN"};

struct parser {
    struct lt_arena *arena;
    struct lt_lexer lexer;
    int nesting;
};

typedef const struct lt_expression *rule(struct parser *parser);

static rule parse_expression;

/* Whether the token is this keyword or symbol. */
static bool sees(const struct parser *parser, const char *spelling)
{
    const struct lt_token *token = &parser->lexer.token;
    return token->kind != LT_TOKEN_END && lt_text_is_any_case(token->text, spelling);
}

static bool take(struct parser *parser, const char *spelling)
{
    if (!sees(parser, spelling))
        return false;
    lt_lexer_advance(&parser->lexer);
    return true;
}

static const struct infix *seen_infix(const struct parser *parser, enum level level)
{
    for (size_t i = 0; i < LT_COUNT(infixes); i++)
        if (infixes[i].level == level && sees(parser, infixes[i].spelling))
            return &infixes[i];
    return NULL;
}

static bool sees_keyword(const struct parser *parser)
{
    for (size_t i = 0; i < LT_COUNT(keywords); i++)
        if (sees(parser, keywords[i]))
            return true;
    return false;
}

static void fail_expecting(struct parser *parser, const char *expected)
{
    struct lt_lexer *lexer = &parser->lexer;
    const char *found = lexer->token.kind == LT_TOKEN_END ? "the end of the expression"
                                                          : lt_quote(lexer->error->arena, lexer->token.text);
    lt_lexer_fail(lexer, lexer->token.offset, "expected %s, found %s", expected, found);
}

static void expect(struct parser *parser, const char *spelling)
{
    if (!take(parser, spelling))
        fail_expecting(parser, spelling);
}

static void fail_too_deep(struct parser *parser, size_t offset)
{
    lt_lexer_fail(&parser->lexer, offset, "the expression is more than %d operations deep; split it into several",
                  LT_DEEPEST_EXPRESSION);
}

/* A node without operands, at the current token. */
static struct lt_expression *new_node(struct parser *parser, enum lt_tree_operation operation)
{
    struct lt_expression *node = LT_NEW(parser->arena, struct lt_expression);
    *node = (struct lt_expression){.operation = operation, .offset = parser->lexer.token.offset};
    return node;
}

static struct lt_expression *new_literal(struct parser *parser, const struct lt_value *value)
{
    struct lt_expression *node = new_node(parser, LT_OP_LITERAL);
    node->literal = value;
    return node;
}

static struct lt_expression *add_operand(struct parser *parser, struct lt_expression *node,
                                         const struct lt_expression *operand)
{
    *LT_PUSH(parser->arena, node->operands, node->count) = operand;
    if (operand->depth >= node->depth)
        node->depth = operand->depth + 1;
    if (node->depth > LT_DEEPEST_EXPRESSION)
        fail_too_deep(parser, node->offset);
    return node;
}

/* Makes the current token a node, and moves past it. */
static struct lt_expression *take_node(struct parser *parser, enum lt_tree_operation operation)
{
    struct lt_expression *node = new_node(parser, operation);
    lt_lexer_advance(&parser->lexer);
    return node;
}

static const struct lt_expression *take_literal(struct parser *parser, const struct lt_value *value)
{
    struct lt_expression *node = take_node(parser, LT_OP_LITERAL);
    node->literal = value;
    return node;
}

/* Every cycle in the grammar passes through here, which bounds the parser's own stack. */
static const struct lt_expression *descend(struct parser *parser, rule *parse)
{
    if (parser->nesting++ > LT_DEEPEST_EXPRESSION)
        fail_too_deep(parser, parser->lexer.token.offset);
    const struct lt_expression *node = parse(parser);
    parser->nesting--;
    return node;
}

/* Reads `a, b, c)`. */
static void parse_operands(struct parser *parser, struct lt_expression *node)
{
    do
        add_operand(parser, node, parse_expression(parser));
    while (take(parser, ","));
    if (!take(parser, ")"))
        fail_expecting(parser, "a comma or )");
}

/* The sign belongs to the literal, because the smallest long has no positive twin. */
static const struct lt_expression *parse_number(struct parser *parser, const char *sign)
{
    const struct lt_token *token = &parser->lexer.token;
    struct lt_text text =
        lt_text_of(lt_arena_format(parser->arena, "%s%.*s", sign, (int)token->text.size, token->text.data));
    const struct lt_value *number = lt_number_from_text(parser->arena, text);
    bool has_exponent = strpbrk(text.data, "eE");
    if (number && (number->kind != LT_DOUBLE || has_exponent))
        return take_literal(parser, number);
    const char *quoted = lt_quote(parser->lexer.error->arena, text);
    if (has_exponent)
        lt_lexer_fail(&parser->lexer, token->offset, "the number %s is too large for a double", quoted);
    else
        lt_lexer_fail(&parser->lexer, token->offset, "the number %s has more than %d digits", quoted,
                      LT_DECIMAL_DIGITS);
    return new_literal(parser, &lt_null);
}

static const struct lt_expression *parse_case(struct parser *parser)
{
    struct lt_expression *node = take_node(parser, LT_OP_CASE);
    expect(parser, "WHEN");
    do {
        add_operand(parser, node, parse_expression(parser));
        expect(parser, "THEN");
        add_operand(parser, node, parse_expression(parser));
    } while (take(parser, "WHEN"));
    add_operand(parser, node, take(parser, "ELSE") ? parse_expression(parser) : new_literal(parser, &lt_null));
    expect(parser, "END");
    return node;
}

/* Turns the bare name that stands before a parenthesis into a call. */
static void parse_call(struct parser *parser, struct lt_expression *node)
{
    struct lt_arena *scratch = parser->lexer.error->arena;
    const struct lt_function *function = lt_function_find(node->name);
    if (!function) {
        lt_lexer_fail(&parser->lexer, node->offset, "there is no function %s%s",
                      lt_quote(scratch, lt_text_of(node->name)), lt_function_hint(scratch, node->name));
        return;
    }
    node->operation = LT_OP_CALL;
    node->function = function;
    expect(parser, "(");
    if (!take(parser, ")"))
        parse_operands(parser, node);
    if (node->count < function->fewest || node->count > function->most)
        lt_lexer_fail(&parser->lexer, node->offset, "%s() takes %s, not %zu", function->name,
                      lt_function_arity(scratch, function), node->count);
}

static const struct lt_expression *parse_name(struct parser *parser)
{
    struct lt_token token = parser->lexer.token;
    struct lt_expression *node = take_node(parser, LT_OP_VARIABLE);
    node->name = lt_text_copy(parser->arena, lt_text_from(token.text, token.kind == LT_TOKEN_VARIABLE)).data;
    if (token.kind == LT_TOKEN_WORD && sees(parser, "("))
        parse_call(parser, node);
    return node;
}

static const struct lt_expression *parse_primary(struct parser *parser)
{
    const struct lt_token *token = &parser->lexer.token;
    if (token->kind == LT_TOKEN_NUMBER)
        return parse_number(parser, "");
    if (token->kind == LT_TOKEN_TEXT)
        return take_literal(parser, lt_value_text(parser->arena, LT_STRING, lt_token_unquote(parser->arena, token)));
    if (sees(parser, "TRUE") || sees(parser, "FALSE"))
        return take_literal(parser, lt_value_boolean(sees(parser, "TRUE")));
    if (sees(parser, "NULL"))
        return take_literal(parser, &lt_null);
    if (sees(parser, "CASE"))
        return parse_case(parser);
    if (token->kind == LT_TOKEN_VARIABLE || (token->kind == LT_TOKEN_WORD && !sees_keyword(parser)))
        return parse_name(parser);
    if (!take(parser, "(")) {
        fail_expecting(parser, "a value");
        return new_literal(parser, &lt_null);
    }
    const struct lt_expression *inner = parse_expression(parser);
    expect(parser, ")");
    return inner;
}

static const struct lt_expression *parse_member(struct parser *parser, const struct lt_expression *owner)
{
    if (parser->lexer.token.kind != LT_TOKEN_WORD) {
        fail_expecting(parser, "a name after the dot");
        return owner;
    }
    const char *name = lt_text_copy(parser->arena, parser->lexer.token.text).data;
    struct lt_expression *node = take_node(parser, LT_OP_MEMBER);
    node->name = name;
    return add_operand(parser, node, owner);
}

/* Whether `[index]` can only mean a member, as in `['user-agent']`. */
static bool is_member_name(const struct lt_value *index)
{
    int64_t position;
    return index && index->kind == LT_STRING && strlen(index->text.data) == index->text.size &&
           !lt_parse_integer(index->text, &position);
}

static const struct lt_expression *parse_index(struct parser *parser, const struct lt_expression *owner)
{
    struct lt_expression *node = add_operand(parser, take_node(parser, LT_OP_INDEX), owner);
    const struct lt_expression *index = parse_expression(parser);
    expect(parser, "]");
    if (!is_member_name(lt_expression_literal(index)))
        return add_operand(parser, node, index);
    node->operation = LT_OP_MEMBER;
    node->name = index->literal->text.data;
    return node;
}

static const struct lt_expression *parse_path(struct parser *parser)
{
    const struct lt_expression *node = parse_primary(parser);
    while (sees(parser, ".") || sees(parser, "["))
        node = take(parser, ".") ? parse_member(parser, node) : parse_index(parser, node);
    return node;
}

static const struct lt_expression *parse_signed(struct parser *parser)
{
    if (take(parser, "+")) {
        if (parser->lexer.token.kind != LT_TOKEN_NUMBER)
            fail_expecting(parser, "a number after the sign");
        return parse_primary(parser);
    }
    if (!sees(parser, "-"))
        return parse_path(parser);
    struct lt_expression *node = take_node(parser, LT_OP_NEGATE);
    if (parser->lexer.token.kind == LT_TOKEN_NUMBER)
        return parse_number(parser, "-");
    return add_operand(parser, node, descend(parser, parse_signed));
}

/* Reads operands that the infixes of one level join, from the left. */
static const struct lt_expression *parse_chain(struct parser *parser, enum level level, rule *parse_operand)
{
    const struct lt_expression *left = parse_operand(parser);
    for (const struct infix *infix = seen_infix(parser, level); infix; infix = seen_infix(parser, level)) {
        struct lt_expression *node = add_operand(parser, take_node(parser, infix->operation), left);
        left = add_operand(parser, node, parse_operand(parser));
    }
    return left;
}

static const struct lt_expression *parse_product(struct parser *parser)
{
    return parse_chain(parser, PRODUCT, parse_signed);
}

static const struct lt_expression *parse_sum(struct parser *parser)
{
    return parse_chain(parser, SUM, parse_product);
}

static const struct lt_expression *parse_joining(struct parser *parser)
{
    return parse_chain(parser, JOINING, parse_sum);
}

static const struct lt_expression *parse_is_null(struct parser *parser, const struct lt_expression *subject)
{
    struct lt_expression *node = add_operand(parser, take_node(parser, LT_OP_IS_NULL), subject);
    if (sees(parser, "NOT"))
        node = add_operand(parser, take_node(parser, LT_OP_NOT), node);
    expect(parser, "NULL");
    return node;
}

static const struct lt_expression *parse_like(struct parser *parser, const struct lt_expression *subject)
{
    struct lt_expression *node = add_operand(parser, take_node(parser, LT_OP_LIKE), subject);
    add_operand(parser, node, parse_joining(parser));
    return take(parser, "ESCAPE") ? add_operand(parser, node, parse_joining(parser)) : node;
}

static const struct lt_expression *parse_between(struct parser *parser, const struct lt_expression *subject)
{
    struct lt_expression *node = add_operand(parser, take_node(parser, LT_OP_BETWEEN), subject);
    add_operand(parser, node, parse_joining(parser));
    expect(parser, "AND");
    return add_operand(parser, node, parse_joining(parser));
}

static const struct lt_expression *parse_in(struct parser *parser, const struct lt_expression *subject)
{
    struct lt_expression *node = add_operand(parser, take_node(parser, LT_OP_IN), subject);
    if (take(parser, "(")) {
        parse_operands(parser, node);
        return node;
    }
    if (sees(parser, "["))
        fail_expecting(parser, "parentheses, as in IN (1, 2)");
    node->operation = LT_OP_IN_LIST;
    return add_operand(parser, node, parse_path(parser));
}

/* Reads a test that NOT may stand before. Returns `subject` when none follows it. */
static const struct lt_expression *parse_test(struct parser *parser, const struct lt_expression *subject)
{
    if (sees(parser, "LIKE"))
        return parse_like(parser, subject);
    if (sees(parser, "BETWEEN"))
        return parse_between(parser, subject);
    return sees(parser, "IN") ? parse_in(parser, subject) : subject;
}

static const struct lt_expression *parse_predicate(struct parser *parser)
{
    const struct lt_expression *subject = parse_joining(parser);
    const struct infix *comparison = seen_infix(parser, COMPARISON);
    if (comparison) {
        struct lt_expression *node = add_operand(parser, take_node(parser, comparison->operation), subject);
        add_operand(parser, node, parse_joining(parser));
        if (seen_infix(parser, COMPARISON))
            lt_lexer_fail(&parser->lexer, parser->lexer.token.offset,
                          "one comparison cannot follow another; join them with AND or OR");
        return node;
    }
    if (sees(parser, "IS"))
        return parse_is_null(parser, subject);
    if (!sees(parser, "NOT"))
        return parse_test(parser, subject);
    struct lt_expression *negation = take_node(parser, LT_OP_NOT);
    const struct lt_expression *test = parse_test(parser, subject);
    if (test == subject)
        fail_expecting(parser, "LIKE, IN or BETWEEN after NOT");
    return add_operand(parser, negation, test);
}

static const struct lt_expression *parse_negation(struct parser *parser)
{
    if (!sees(parser, "NOT"))
        return parse_predicate(parser);
    struct lt_expression *node = take_node(parser, LT_OP_NOT);
    return add_operand(parser, node, descend(parser, parse_negation));
}

static const struct lt_expression *parse_conjunction(struct parser *parser)
{
    return parse_chain(parser, CONJUNCTION, parse_negation);
}

static const struct lt_expression *parse_disjunction(struct parser *parser)
{
    return parse_chain(parser, DISJUNCTION, parse_conjunction);
}

static const struct lt_expression *parse_expression(struct parser *parser)
{
    return descend(parser, parse_disjunction);
}

const struct lt_expression *lt_expression_parse(struct lt_arena *arena, struct lt_text source, size_t *offset,
                                                struct lt_error *error)
{
    struct parser parser = {.arena = arena, .lexer = {.source = source, .error = error}};
    lt_lexer_advance(&parser.lexer);
    const struct lt_expression *expression = parse_expression(&parser);
    if (parser.lexer.token.kind != LT_TOKEN_END)
        fail_expecting(&parser, "an operator or the end of the expression");
    *offset = parser.lexer.has_failed ? parser.lexer.failure_offset : source.size;
    return parser.lexer.has_failed ? NULL : expression;
}

const struct lt_expression *lt_expression_parse_braced(struct lt_arena *arena, struct lt_text source, size_t *offset,
                                                       struct lt_error *error)
{
    struct parser parser = {.arena = arena, .lexer = {.source = source, .start = *offset, .error = error}};
    lt_lexer_advance(&parser.lexer);
    const struct lt_expression *expression = parse_expression(&parser);
    /* The brace is not taken, because what follows it is no expression. */
    if (!sees(&parser, "}"))
        fail_expecting(&parser, "an operator or the } that closes ${");
    *offset = parser.lexer.has_failed ? parser.lexer.failure_offset : parser.lexer.token.offset + 1;
    return parser.lexer.has_failed ? NULL : expression;
}
