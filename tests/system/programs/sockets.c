// Talks to itself over the loopback interface and a Unix socket, and waits in each way.
#define _GNU_SOURCE
#include "show.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_in bound(int socket) {
  struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  SHOW(bind(socket, (void *)&address, length));
  SHOW(getsockname(socket, (void *)&address, &length) + length);
  return address;
}

static void waits(int ready, int idle) {
  struct pollfd polled[] = {{idle, POLLIN, -1}, {ready, POLLIN, -1}, {-1, POLLIN, -1}};
  SHOW(poll(polled, 3, 1000));
  printf("%d %d %d\n", polled[0].revents, polled[1].revents, polled[2].revents);

  fd_set set;
  FD_ZERO(&set);
  FD_SET(ready, &set);
  FD_SET(idle, &set);
  SHOW(select(ready + idle, &set, NULL, NULL, &(struct timeval){1, 0}));
  printf("%d %d\n", !!FD_ISSET(ready, &set), !!FD_ISSET(idle, &set));

  int watcher = epoll_create1(0), counter = eventfd(1, 0);
  struct epoll_event event = {EPOLLIN, {.ptr = "first"}}, events[4];
  SHOW(epoll_ctl(watcher, EPOLL_CTL_ADD, ready, &event));
  event.data.ptr = "second";
  SHOW(epoll_ctl(watcher, EPOLL_CTL_ADD, ready, &event));
  SHOW(epoll_wait(watcher, events, 4, 1000));
  puts(events[0].data.ptr);
  SHOW(epoll_ctl(watcher, EPOLL_CTL_DEL, ready, NULL));
  SHOW(epoll_ctl(watcher, EPOLL_CTL_ADD, counter, &event));
  SHOW(epoll_wait(watcher, events, 4, 1000));
  puts(events[0].data.ptr);
  close(counter);
  SHOW(epoll_wait(watcher, events, 4, 1));
}

int main(void) {
  int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in address = bound(listener), peer;
  socklen_t length = sizeof peer;
  SHOW(listen(listener, 1));
  SHOW(connect(client, (void *)&address, sizeof address));
  int server = accept(listener, (void *)&peer, &length);
  puts(inet_ntoa(peer.sin_addr));

  int option = 1;
  length = sizeof option;
  SHOW(setsockopt(server, SOL_SOCKET, SO_KEEPALIVE, &option, length));
  SHOW(getsockopt(server, SOL_SOCKET, SO_TYPE, &option, &length) + option);

  char text[16] = "";
  struct iovec pieces[] = {{"ab", 2}, {"cde", 3}};
  SHOW(sendmsg(client, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 2}, 0));
  waits(server, client);
  SHOW(recvmsg(server, &(struct msghdr){.msg_iov = &(struct iovec){text, 15}, .msg_iovlen = 1}, 0));
  puts(text);
  SHOW(recv(server, text, 1, MSG_DONTWAIT));
  SHOW(shutdown(client, SHUT_WR) + recv(server, text, 1, 0));

  int datagrams = socket(AF_INET, SOCK_DGRAM, 0);
  address = bound(datagrams);
  length = sizeof peer;
  SHOW(sendto(datagrams, "hi", 2, 0, (void *)&address, sizeof address));
  SHOW(recvfrom(datagrams, text, sizeof text, 0, (void *)&peer, &length));
  SHOW(peer.sin_port == address.sin_port);

  struct sockaddr_un named = {AF_UNIX, "socket"};
  SHOW(bind(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&named, sizeof named));
  SHOW(connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&named, sizeof named));
  return unlink("socket");
}
