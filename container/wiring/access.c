/* The wiring of logins and the audit log. */
#include "base/file.h"
#include "container/wiring/wiring.h"
#include "workflow/authenticator.h"

void lt_server_open_access(struct lt_server *server, const char *data)
{
    server->access = (struct lt_access_setup){
        .logins = lt_logins_new(server->jobs),
        .audit = lt_journal_new(lt_path_join(server->arena, data, LT_AUDIT_FILE)),
        .clock = server->environment.clock,
        .server = server,
        .host = lt_caller_host,
    };
    lt_chain_add(&server->chain, lt_access_handler(&server->access));
}
