/* The inspector's side of observing tests. All in this folder runs only there. */
#pragma once

#include "runner/inspector/operation.h"

operation_function operation_read_tests;
