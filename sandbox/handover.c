#include "sandbox/handover.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

struct parcel {
    char byte;
    struct iovec data;
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct msghdr *wrap(struct parcel *parcel)
{
    *parcel = (struct parcel){.data = {&parcel->byte, 1}};
    parcel->message = (struct msghdr){.msg_iov = &parcel->data,
                                      .msg_iovlen = 1,
                                      .msg_control = parcel->control,
                                      .msg_controllen = sizeof(parcel->control)};
    return &parcel->message;
}

int handover_send(int socket, int fd)
{
    struct parcel parcel;
    struct msghdr *message = wrap(&parcel);
    struct cmsghdr *header = message->msg_control;
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof(fd));
    memcpy(CMSG_DATA(header), &fd, sizeof(fd));
    return sendmsg(socket, message, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

int handover_receive(int socket)
{
    struct parcel parcel;
    struct msghdr *message = wrap(&parcel);
    if (recvmsg(socket, message, MSG_CMSG_CLOEXEC) < 0)
        return -1;
    struct cmsghdr *header = CMSG_FIRSTHDR(message);
    int fd = -1;
    if (header && header->cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(header), sizeof(fd));
    else
        errno = EPIPE;
    return fd;
}
