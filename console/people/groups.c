/* Groups. One exists by having a member in the users file, or by being named in an `allow`. */
#include <stdlib.h>

#include "auth/users_file.h"
#include "console/people/people.h"
#include "console/resources.h"

#define GROUP_MARK "group:"

/* One for each time that a group is met. */
struct mentions {
    const struct lt_aside *aside;
    struct management__Group *all;
    size_t count;
};

static void mention(struct mentions *mentions, const char *name, bool is_named)
{
    const struct lt_name_range *page = mentions->aside->wish;
    struct lt_arena *arena = mentions->aside->scratch;
    char *shown = lt_stub_string(arena, name);
    if (strcmp(shown, page->from) >= 0)
        *LT_PUSH(arena, mentions->all, mentions->count) =
            (struct management__Group){shown, !is_named, lt_wire_boolean(is_named)};
}

static int compare_groups(const void *left, const void *right)
{
    return strcmp(((const struct management__Group *)left)->name, ((const struct management__Group *)right)->name);
}

static void gather(struct mentions *mentions, const struct lt_value *users)
{
    for (size_t i = 0; i < users->record.count; i++) {
        const struct lt_value *groups = lt_record_get(users->record.members[i].value, "groups");
        for (size_t j = 0; j < groups->list.count; j++)
            mention(mentions, groups->list.items[j]->text.data, false);
    }
    struct _management__ListRightsResponse rights = lt_rights_survey(mentions->aside, NULL);
    for (int i = 0; i < rights.__sizeright; i++)
        for (int j = 0; j < rights.right[i].__sizeholder; j++)
            if (lt_text_starts_with(lt_text_of(rights.right[i].holder[j]), GROUP_MARK))
                mention(mentions, rights.right[i].holder[j] + strlen(GROUP_MARK), true);
    if (mentions->count)
        qsort(mentions->all, mentions->count, sizeof *mentions->all, compare_groups);
}

static enum lt_move list(const struct lt_aside *aside)
{
    const struct lt_name_range *page = aside->wish;
    const struct lt_value *users = lt_users_file_load(aside->scratch, aside->management->home, aside->error);
    if (!users)
        return LT_FAULT;
    struct mentions mentions = {aside};
    gather(&mentions, users);
    struct management__Group *groups = mentions.all;
    size_t count = 0;
    for (size_t i = 0; i < mentions.count; i++) {
        if (!count || !lt_same(groups[count - 1].name, groups[i].name))
            groups[count++] = groups[i];
        else if (groups[i].members)
            groups[count - 1].members++;
        else
            groups[count - 1].named = groups[i].named;
    }
    bool has_more = count > page->most;
    return lt_stub_reply(aside->call,
                         &(struct _management__ListGroupsResponse){(int)(has_more ? page->most : count), groups,
                                                                   has_more ? groups[page->most - 1].name : NULL});
}

enum lt_move lt_manage_list_groups(struct lt_stub_call *call, const void *request)
{
    const struct _management__ListGroups *given = request;
    struct lt_name_range page;
    if (!lt_page_read_range(call, NULL, given->after, given->maxCount, &page))
        return LT_FAULT;
    return lt_serve_aside(call, list, &page, sizeof page);
}
