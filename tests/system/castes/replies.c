#include "tests/system/castes/replies.h"

#include <stdlib.h>

size_t calls_made(void)
{
    return strtoul(sh_ok("wc -l < calls"), NULL, 10);
}

const char *message_sent(int call, int message)
{
    return field(parsed(sh_ok("sed -n %dp calls", call + 1)),
                 scratch_text("body.messages.%d.content", message));
}
