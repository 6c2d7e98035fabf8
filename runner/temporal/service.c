#include "runner/temporal/service.h"

#include <string.h>

#include "common/digest.h"
#include "wire.pb-c.h"

#define SERVICE "/temporal.api.workflowservice.v1.WorkflowService/"
#define ENCODING "json/plain"
/* The server answers an idle poll after a minute. */
#define POLL_MS 70000
#define CALL_MS 10000
#define LONGEST_SECONDS ((int64_t)1 << 40)

struct request {
    const char *method;
    const ProtobufCMessage *message;
    int64_t timeout_ms;
    int interrupt;
};

static int call(struct service *service, struct request request, struct buffer *reply,
                struct error *err)
{
    auto_free char *path = format(SERVICE "%s", request.method);
    /* Temporal Cloud routes by it. */
    auto_free char *header = format("temporal-namespace: %s", service->name_space);
    auto_buffer struct buffer packed = {0};
    char *room = buffer_reserve(&packed, protobuf_c_message_get_packed_size(request.message));
    buffer_resize(&packed, protobuf_c_message_pack(request.message, (uint8_t *)room));
    const struct grpc_call unary = {path, header, &packed, request.timeout_ms, request.interrupt};
    return grpc_call(&service->channel, &unary, reply, err);
}

static int tell(struct service *service, const char *method, const ProtobufCMessage *message,
                struct error *err)
{
    auto_buffer struct buffer reply = {0};
    return call(service, (struct request){method, message, CALL_MS, -1}, &reply, err);
}

static void message_free(void *address)
{
    ProtobufCMessage *message = *(ProtobufCMessage **)address;
    if (message)
        protobuf_c_message_free_unpacked(message, NULL);
}

static void *unpack(const ProtobufCMessageDescriptor *kind, const struct buffer *reply,
                    struct error *err)
{
    void *message =
        protobuf_c_message_unpack(kind, NULL, reply->length, (const uint8_t *)buffer_text(reply));
    if (!message) {
        error_set(err, "the server's reply is malformed");
        err->number = GRPC_INTERNAL;
    }
    return message;
}

static ProtobufCBinaryData bytes_of(const char *data, size_t length)
{
    return (ProtobufCBinaryData){length, (uint8_t *)data};
}

/* The messages around one value of JSON. They point into the struct. */
struct parcel {
    struct buffer text;
    Wire__Metadatum encoding, *metadata;
    Wire__Payload payload, *first;
    Wire__Payloads payloads;
};

static Wire__Payloads *parcel_wrap(struct parcel *parcel, const cJSON *value)
{
    if (!value)
        return NULL;
    json_print(&parcel->text, value, false);
    wire__metadatum__init(parcel->metadata = &parcel->encoding);
    parcel->encoding.key = "encoding";
    parcel->encoding.value = bytes_of(ENCODING, strlen(ENCODING));
    wire__payload__init(parcel->first = &parcel->payload);
    parcel->payload.n_metadata = 1;
    parcel->payload.metadata = &parcel->metadata;
    parcel->payload.data = bytes_of(parcel->text.data, parcel->text.length);
    wire__payloads__init(&parcel->payloads);
    parcel->payloads.n_payloads = 1;
    parcel->payloads.payloads = &parcel->first;
    return &parcel->payloads;
}

static void parcel_free(struct parcel *parcel)
{
    buffer_free(&parcel->text);
}

static char *text_of(ProtobufCBinaryData bytes)
{
    return copy_span(bytes.len ? (const char *)bytes.data : "", bytes.len);
}

static cJSON *read_input(const Wire__Payloads *input, struct error *err)
{
    if (!input || input->n_payloads != 1) {
        error_set(err, "the activity takes one argument, an object");
        return NULL;
    }
    const Wire__Payload *payload = input->payloads[0];
    auto_free char *encoding = NULL;
    for (size_t i = 0; i < payload->n_metadata; i++) {
        if (text_is(payload->metadata[i]->key, "encoding"))
            replace_text(&encoding, text_of(payload->metadata[i]->value));
    }
    if (text_is(encoding, ENCODING))
        return json_parse(payload->data.len ? (const char *)payload->data.data : "",
                          payload->data.len, JSON_EXACT, err);
    error_set(err, "the argument is encoded as %.100s", encoding ? encoding : "nothing");
    error_fix(err, "send it as " ENCODING ", with no payload codec");
    return NULL;
}

static int64_t milliseconds(const Wire__Time *time)
{
    if (!time || time->seconds < 0 || time->seconds > LONGEST_SECONDS || time->nanos < 0)
        return 0;
    return time->seconds * 1000 + time->nanos / 1000000;
}

/* Only the server's own times are compared, as our clock may differ. */
static int64_t time_left(const Wire__Task *task)
{
    int64_t attempt = milliseconds(task->start_to_close);
    int64_t whole = milliseconds(task->schedule_to_close);
    int64_t rest = whole - (milliseconds(task->started) - milliseconds(task->scheduled));
    if (!whole || (attempt && attempt < rest))
        return attempt;
    return rest > 0 ? rest : 1;
}

int activity_read(struct activity *activity, const struct buffer *reply, struct error *err)
{
    cleanup(message_free) Wire__Task *task = unpack(&wire__task__descriptor, reply, err);
    if (!task || !task->token.len)
        return task ? 0 : -1;
    auto_error struct error fault = {0};
    auto_free char *key = format("%s %s %s", task->workflow ? task->workflow->run_id : "",
                                 task->activity_run_id, task->activity_id);
    buffer_add(&activity->token, task->token.data, task->token.len);
    activity->type = copy_text(task->type ? task->type->name : "");
    activity->name = format("temporal-%.32s", digest_bytes(key, strlen(key)).hex);
    activity->attempt = task->attempt;
    activity->time_left_ms = time_left(task);
    activity->heartbeat_timeout_ms = milliseconds(task->heartbeat_timeout);
    if (!(activity->input = read_input(task->input, &fault)))
        activity->fault = error_text(&fault);
    return 1;
}

void activity_free(struct activity *activity)
{
    buffer_free(&activity->token);
    free_at(&activity->type);
    free_at(&activity->name);
    json_free(&activity->input);
    free_at(&activity->fault);
}

int service_check(struct service *service, struct error *err)
{
    Wire__Named name_space = WIRE__NAMED__INIT;
    name_space.name = (char *)service->name_space;
    return tell(service, "DescribeNamespace", &name_space.base, err);
}

int service_poll(struct service *service, int interrupt, struct activity *activity,
                 struct error *err)
{
    Wire__Named queue = WIRE__NAMED__INIT;
    Wire__Poll poll = WIRE__POLL__INIT;
    queue.name = (char *)service->task_queue;
    poll.name_space = (char *)service->name_space;
    poll.task_queue = &queue;
    poll.identity = (char *)service->identity;
    auto_buffer struct buffer reply = {0};
    const struct request request = {"PollActivityTaskQueue", &poll.base, POLL_MS, interrupt};
    return call(service, request, &reply, err) < 0 ? -1 : activity_read(activity, &reply, err);
}

static Wire__Report report_on(const struct service *service, const struct activity *activity,
                              Wire__Payloads *details)
{
    Wire__Report report = WIRE__REPORT__INIT;
    report.token = bytes_of(activity->token.data, activity->token.length);
    report.details = details;
    report.identity = (char *)service->identity;
    report.name_space = (char *)service->name_space;
    return report;
}

int service_heartbeat(struct service *service, const struct activity *activity,
                      const cJSON *details, int64_t timeout_ms, struct error *err)
{
    cleanup(parcel_free) struct parcel parcel = {0};
    auto_buffer struct buffer reply = {0};
    const Wire__Report report = report_on(service, activity, parcel_wrap(&parcel, details));
    const struct request request = {"RecordActivityTaskHeartbeat", &report.base, timeout_ms, -1};
    if (call(service, request, &reply, err) < 0)
        return -1;
    cleanup(message_free) Wire__Pulse *pulse = unpack(&wire__pulse__descriptor, &reply, err);
    if (!pulse)
        return -1;
    if (pulse->cancel_requested)
        return PULSE_CANCEL;
    return pulse->paused || pulse->reset ? PULSE_SET_ASIDE : PULSE_GO_ON;
}

int service_complete(struct service *service, const struct activity *activity, const cJSON *result,
                     struct error *err)
{
    cleanup(parcel_free) struct parcel parcel = {0};
    const Wire__Report report = report_on(service, activity, parcel_wrap(&parcel, result));
    return tell(service, "RespondActivityTaskCompleted", &report.base, err);
}

int service_fail(struct service *service, const struct activity *activity, const cJSON *failure,
                 struct error *err)
{
    cleanup(parcel_free) struct parcel parcel = {0};
    Wire__ApplicationFailure application = WIRE__APPLICATION_FAILURE__INIT;
    application.type = (char *)json_text(failure, "type", "");
    application.non_retryable = !json_flag(failure, "retryable");
    application.details = parcel_wrap(&parcel, json_get(failure, "details"));
    Wire__Failure whole = WIRE__FAILURE__INIT;
    whole.message = (char *)json_text(failure, "message", "");
    whole.source = "skep";
    whole.application = &application;
    Wire__FailureReport report = WIRE__FAILURE_REPORT__INIT;
    report.token = bytes_of(activity->token.data, activity->token.length);
    report.failure = &whole;
    report.identity = (char *)service->identity;
    report.name_space = (char *)service->name_space;
    return tell(service, "RespondActivityTaskFailed", &report.base, err);
}

int service_confirm_cancel(struct service *service, const struct activity *activity,
                           struct error *err)
{
    const Wire__Report report = report_on(service, activity, NULL);
    return tell(service, "RespondActivityTaskCanceled", &report.base, err);
}
