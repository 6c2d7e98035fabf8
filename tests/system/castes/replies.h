/* What the tests of the castes that call a model share. */
#pragma once

#include "tests/system/agents/model.h"

#define MODEL_SUITE(name) TestSuite(name, .init = model_enter, .fini = fixture_leave)
#define MODEL "--broker openai --model tiny"

size_t calls_made(void);
/* A message of a call, each counted from 0. The first message is the system's. */
const char *message_sent(int call, int message);
