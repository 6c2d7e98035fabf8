/* Why a run ended as it did. STATES AND REASONS in skep(1) explains each. */
#pragma once

#include "common/contract/contract.h"

enum {
    INTERRUPTED = 1, /* something other than the job ended it, so another try could differ */
    CURABLE = 2,     /* a host that was denied may be the cause */
};

/* X(constant, name in a record, state that it gives, traits) */
#define REASONS(X)                                                                                 \
    X(WORKER_ASKED, "worker_asked", PENDING_APPROVAL, 0)                                           \
    X(NETWORK_DENIED, "network_denied", PENDING_APPROVAL, 0)                                       \
    X(SETUP_NEEDS_NETWORK, "setup_needs_network", PENDING_APPROVAL, 0)                             \
    X(TESTS_REWRITTEN, "tests_rewritten", PENDING_APPROVAL, 0)                                     \
    X(WORKER_REPORTED, "worker_reported", FAILED, CURABLE)                                         \
    X(NO_CHANGE, "no_change", FAILED, CURABLE)                                                     \
    X(REVERIFY_FAILED, "reverify_failed", FAILED, CURABLE)                                         \
    X(TESTS_LOST, "tests_lost", FAILED, 0)                                                         \
    X(NO_PROOF, "no_proof", FAILED, 0)                                                             \
    X(PIN_UNAVAILABLE, "pin_unavailable", FAILED, CURABLE)                                         \
    X(RISK_FLAGGED, "risk_flagged", FAILED, 0)                                                     \
    X(STRICT, "strict", FAILED, 0)                                                                 \
    X(LIMIT_EXCEEDED, "limit_exceeded", FAILED, 0)                                                 \
    X(PROVIDER_BUDGET, "provider_budget", FAILED, 0)                                               \
    X(APPROVAL_NEEDED, "approval_needed", FAILED, 0)                                               \
    X(APPROVAL_DENIED, "approval_denied", FAILED, 0)                                               \
    X(CANCELLED, "cancelled", FAILED, INTERRUPTED)                                                 \
    X(SETUP_FAILED, "setup_failed", FAILED, 0)                                                     \
    X(AUDIT_FAILED, "audit_failed", FAILED, 0)                                                     \
    X(LOCK_FAILED, "lock_failed", FAILED, 0)                                                       \
    X(INVALID_EVENTS, "invalid_events", FAILED, 0)                                                 \
    X(INVALID_RESULT, "invalid_result", FAILED, 0)                                                 \
    X(INVALID_ARTIFACT, "invalid_artifact", FAILED, 0)                                             \
    X(GIT_REPLACED, "git_replaced", FAILED, 0)                                                     \
    X(CAPTURE_FAILED, "capture_failed", FAILED, 0)                                                 \
    X(DIFF_FAILED, "diff_failed", FAILED, 0)                                                       \
    X(MERGE_CONFLICT, "merge_conflict", FAILED, 0)                                                 \
    X(UNFINISHED_CHANGE, "unfinished_change", FAILED, 0)                                           \
    X(INSPECTOR_FAILED, "inspector_failed", FAILED, 0)                                             \
    X(WORKER_NOT_STARTED, "worker_not_started", FAILED, 0)                                         \
    X(SANDBOX_FAILED, "sandbox_failed", FAILED, INTERRUPTED)                                       \
    X(SUPERVISOR_ERROR, "supervisor_error", FAILED, INTERRUPTED)                                   \
    X(NOT_STARTED, "not_started", FAILED, 0)                                                       \
    X(NO_CANNED_RESULT, "no_canned_result", FAILED, 0)                                             \
    X(INVALID_SKILL, "invalid_skill", FAILED, 0)                                                   \
    X(INVALID_REPLY, "invalid_reply", FAILED, 0)                                                   \
    X(SKILL_FAILED, "skill_failed", FAILED, 0)                                                     \
    X(TELEMETRY_CHANGED, "telemetry_changed", FAILED, 0)                                           \
    X(WORKER_REJECTED, "worker_rejected", REJECTED, 0)                                             \
    X(VERSION_SKEW, "version_skew", REJECTED, 0)                                                   \
    X(WALL_CLOCK_EXCEEDED, "wall_clock_exceeded", WORKER_TIMEOUT, 0)                               \
    X(HEARTBEAT_LOST, "heartbeat_lost", WORKER_TIMEOUT, 0)                                         \
    X(NO_TERMINAL_EVENT, "process_exit_without_terminal", WORKER_CRASHED, 0)                       \
    X(SUPERVISOR_LOST, "supervisor_lost", WORKER_CRASHED, INTERRUPTED)

#define REASON_CONSTANT(constant, name, state, traits) REASON_##constant,
enum reason {
    REASON_NONE,
    REASONS(REASON_CONSTANT)
};

/* NULL for REASON_NONE, and past the last. */
const char *reason_name(int reason);
enum state reason_state(enum reason reason);
bool reason_is(enum reason reason, int trait);
