/* The job's network: a namespace of its own, with loopback and nothing else. */
#pragma once

#include "common/error.h"

int network_enter(struct error *err);
