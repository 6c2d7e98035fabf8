#include "tests/system/approvals/scene.h"

#include <stdlib.h>

#include "common/words.h"

void scene_enter(void)
{
    fixture_enter();
    put("served", "");
    put("wrapped/skep",
        "#!/bin/sh\n"
        "case $1 in run | review)\n"
        "    exec probe offline -- python3 -IS \"$SCRATCH/tools/site.py\" '" PAGE "' \\\n"
        "        \"$BUILD/bin/skep\" \"$@\"\n"
        "esac\n"
        "exec \"$BUILD/bin/skep\" \"$@\"\n");
    setenv("PATH", scratch_text("%s/wrapped:%s", getenv("SCRATCH"), getenv("PATH")), 1);
    sh_ok("skep project setup repo --resolve site.test=127.0.0.1:8080 "
          "--resolve other.test=127.0.0.1:8080");
}

struct ended decide(const char *options)
{
    return ended_as(sh("skep review $ID --json %s", options));
}

const char *stored(const char *id, const char *path)
{
    return field(parsed(sh_ok("\"$BUILD/bin/skep\" review %s --json", id)), path);
}

const char *listed(const char *arguments, const char *path)
{
    return field(parsed(sh_ok("skep %s --json", arguments)), path);
}

const char *json(const char *text)
{
    char *copy = (char *)scratch_text("%s", text);
    for (char *at = copy; *at; at++) {
        if (*at == '\'')
            *at = '"';
    }
    return copy;
}

struct ran query(const char *sql)
{
    auto_free char *quoted = words_quote(sql);
    return sh("python3 -ISc 'import sqlite3, sys; "
              "sqlite3.connect(\"state/skep.db\").executescript(sys.argv[1])' %s",
              quoted);
}
