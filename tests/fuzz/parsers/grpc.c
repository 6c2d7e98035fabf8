/* A gRPC reply's frame, and a server's address. Nothing is dialled. */
#include "runner/temporal/grpc.h"

#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_error struct error err = {0};
    auto_buffer struct buffer message = {0};
    if (accepted(grpc_unframe(&input.parts[0], &message, &err) == 0, &err))
        assert(message.length + 5 == input.parts[0].length);
    struct endpoint endpoint = {.address = input.text[1]};
    if (accepted(endpoint_check(&endpoint, &err) == 0, &err))
        assert(!strpbrk(endpoint.address, "/@?# \r\n"));
    return 0;
}
