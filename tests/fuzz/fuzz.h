/* What libFuzzer calls. Each target aborts when a promise of its parser does not hold. */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
