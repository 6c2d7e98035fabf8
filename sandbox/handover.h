/* Passing a descriptor out of the sandbox over a Unix socket. Both return -1 with errno set. */
#pragma once

int handover_send(int socket, int fd);
/* The caller closes the result. */
int handover_receive(int socket);
