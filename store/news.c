#include "store/news.h"

#include "base/table.h"
#include "store/calls.h"
#include "store/duties.h"

static struct lt_news of_calls(const char *channel)
{
    return (struct lt_news){LT_NEWS_OF_CALLS, (int64_t)lt_hash(lt_text_of(channel))};
}

static struct lt_news only_if(bool is_so, struct lt_news news)
{
    return is_so ? news : (struct lt_news){LT_NO_NEWS};
}

static struct lt_news first_of(const struct lt_operation *operation)
{
    const struct lt_duty_action *duty = (const void *)operation;
    switch (operation->kind) {
    case LT_EVENT_APPEND:
        return (struct lt_news){LT_NEWS_OF_LOG, ((const struct lt_event_append *)operation)->head};
    case LT_EVENT_RELEASE:
        return (struct lt_news){LT_NEWS_OF_LOG};
    case LT_SUBSCRIPTION_PUT:
    case LT_SUBSCRIPTION_DROP:
        return only_if(((const struct lt_subscription_action *)operation)->is_passed_on,
                       (struct lt_news){LT_NEWS_OF_MEMO});
    case LT_MEMO_SEND: {
        int64_t node = ((const struct lt_memo_send *)operation)->node;
        return only_if(node, (struct lt_news){LT_NEWS_OF_MEMO, node});
    }
    case LT_DUTY_CLAIM:
    case LT_REPORT_PUT:
        return (struct lt_news){LT_NEWS_OF_REPORT};
    case LT_DUTY_RELEASE:
        return lt_same(duty->name, LT_STEWARDSHIP) ? (struct lt_news){LT_NEWS_OF_VACANCY} : of_calls(duty->name);
    case LT_CALL_PUT: {
        const struct lt_call_put *put = (const void *)operation;
        return only_if(put->is_new, of_calls(put->channel));
    }
    case LT_CALL_SETTLE:
        return of_calls(((const struct lt_call_settle *)operation)->channel);
    case LT_SPACE_PAUSE:
        return (struct lt_news){LT_NEWS_OF_PAUSE};
    case LT_COMPONENT_STOP:
    case LT_COMPONENT_SIZE:
        return (struct lt_news){LT_NEWS_OF_COMPONENTS};
    case LT_DEPLOYMENT_ADD:
    case LT_DEPLOYMENT_UNDO:
    case LT_NODE_DRAIN:
        return (struct lt_news){LT_NEWS_OF_ORDERS};
    default:
        return (struct lt_news){LT_NO_NEWS};
    }
}

size_t lt_news_of(const struct lt_operation *operation, struct lt_news news[LT_MOST_NEWS])
{
    news[0] = first_of(operation);
    size_t count = news[0].kind != LT_NO_NEWS;
    const struct lt_subscription_action *put = (const void *)operation;
    if (operation->kind == LT_SUBSCRIPTION_PUT && put->audience)
        news[count++] = (struct lt_news){LT_NEWS_OF_AUDIENCE, put->audience};
    return count;
}
