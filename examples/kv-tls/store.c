/* A key-value store over HTTPS. TLS ends in the enclave, so the host sees only ciphertext. */
#include <arpa/inet.h>
#include <cleave.h>
#include <cleave/tls.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#ifndef MAX_REQUEST
#define MAX_REQUEST 65536
#endif

struct entry {
  struct entry *next;
  int owner;
  size_t size;
  char *key, *value;
};

/* They are part of the measurement, so a client that checks it also knows who else may call. */
static struct cleave_caller color(store) callers[] = {CALLERS};
static struct entry color(store) * entries;
static struct cleave_tls color(store) * session;
static char color(store) request[MAX_REQUEST + 1];

static void reply(const char *status, const char *body, size_t size) {
  static char color(store) head[128];
  char *digit = head + sizeof head - 4;
  memcpy(digit, "\r\n\r\n", 4);
  for (size_t rest = size, count = 0; rest || !count; rest /= 10, count++)
    *--digit = (char)('0' + rest % 10);
  strcpy(head, "HTTP/1.0 ");
  strcat(head, status);
  strcat(head, "\r\nContent-Length: ");
  const size_t start = strlen(head), end = (size_t)(head + sizeof head - digit);
  memmove(head + start, digit, end);
  if (cleave_tls_write(session, head, start + end) == 0)
    cleave_tls_write(session, body, size);
}

/* Returns the body, or null if the request is cut short or too long. */
static char *read_request(size_t *size) {
  for (size_t have = 0; have < MAX_REQUEST;) {
    const ssize_t got = cleave_tls_read(session, request + have, MAX_REQUEST - have);
    if (got <= 0)
      break;
    have += (size_t)got;
    request[have] = 0;
    char *blank = strstr(request, "\r\n\r\n");
    if (!blank)
      continue;
    *size = 0;
    for (char *line = request; line < blank; line = strstr(line, "\r\n") + 2) {
      if (!strncasecmp(line, "Transfer-Encoding:", 18))
        return NULL;
      if (!strncasecmp(line, "Content-Length:", 15))
        *size = strtoul(line + 15, NULL, 10);
    }
    if (*size <= (size_t)(request + have - (blank + 4)))
      return blank + 4;
  }
  return NULL;
}

static struct entry **find(int caller, const char *key) {
  struct entry **place = &entries;
  while (*place && ((*place)->owner != caller || strcmp((*place)->key, key)))
    place = &(*place)->next;
  return place;
}

static void put(int caller, const char *key, const char *value, size_t size) {
  struct entry **place = find(caller, key);
  struct entry *entry = malloc(sizeof *entry + size + strlen(key) + 1);
  if (!entry) {
    reply("507 Insufficient Storage", "", 0);
    return;
  }
  entry->next = *place ? (*place)->next : NULL;
  entry->owner = caller;
  entry->size = size;
  entry->value = memcpy(entry + 1, value, size);
  entry->key = strcpy(entry->value + size, key);
  free(*place);
  *place = entry;
  reply("200 OK", "", 0);
}

static void answer(int caller) {
  size_t size = 0;
  const char *body = read_request(&size);
  const int is_put = body && !strncmp(request, "PUT ", 4);
  if (!is_put && (!body || strncmp(request, "GET ", 4))) {
    reply("400 Bad Request", "", 0);
    return;
  }
  char *key = request + 4;
  key[strcspn(key, " \r")] = 0;
  const struct entry *found = *find(caller, key);
  if (is_put)
    put(caller, key, body, size);
  else if (found)
    reply("200 OK", found->value, found->size);
  else
    reply("404 Not Found", "", 0);
}

static void serve(int socket) {
  const size_t count = sizeof callers / sizeof *callers;
  const int caller = cleave_tls_accept(&session, cleave_classify(socket), callers, count);
  if (caller >= 0)
    answer(caller);
  cleave_tls_close(session);
#ifdef LOG_REQUESTS
  static char logged[MAX_REQUEST];
  cleave_declassify_bytes(logged, request, sizeof logged);
#endif
}

int main(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 64) ||
      getsockname(listener, (struct sockaddr *)&address, &size)) {
    perror("cannot listen");
    return 1;
  }
  printf("127.0.0.1:%d\n", ntohs(address.sin_port));
  fflush(stdout);
  for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
    const struct timeval patience = {.tv_sec = 10};
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    serve(client);
  }
  perror("cannot accept");
  return 1;
}
