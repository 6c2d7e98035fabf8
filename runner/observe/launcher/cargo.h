/* What the shim for Cargo tells the programs that Cargo starts in its tests' place. */
#pragma once

#include "runner/observe/places.h"

#define CARGO_RUNNER JOB_OBSERVERS "/cargo/runner"
#define CARGO_RUSTDOC JOB_OBSERVERS "/cargo/rustdoc"

/* Variables, each with one item on a line. */
#define OWN_RUNNER "SKEP_CARGO_RUNNER"   /* the project's own, and its arguments */
#define OWN_RUSTDOC "SKEP_CARGO_RUSTDOC" /* the same */
#define TO_RESTORE "SKEP_CARGO_RESTORE"  /* NAME=VALUE as it was, or NAME if it was not set */
