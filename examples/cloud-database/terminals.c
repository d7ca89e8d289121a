/* What clients reach. It keeps no state, and has no code for retries. */
#include "../cloud_examples.h"
#include "protocol.h"

enum { MOST_TERMINALS = 64, MOST_TRANSACTIONS = 100'000 };

static int terminals;

/* "FIRST COUNT" runs those transactions, with one in flight for each terminal. The reply is how
 * many changes the database has acknowledged. */
static int on_run(struct cleave_request *request, void *) {
  long long first, count;
  char extra;
  if (sscanf(request->body, "%15lld %15lld %c", &first, &count, &extra) != 2 || first < 1 ||
      count < 1 || count > MOST_TRANSACTIONS)
    return answer(request, FAILURE, "expected FIRST COUNT, with a count from 1 to %d",
                  MOST_TRANSACTIONS);

  struct cleave_flow *flows[MOST_TERMINALS] = {};
  long long asked = 0, heard = 0, changes = 0;
  for (; heard < count; heard++) {
    for (; asked < count && asked < heard + terminals; asked++)
      flows[asked % terminals] =
          cleave_ask("database", "transact", &(long long){first + asked}, sizeof first);
    const enum effect *effect = hear(request, "database", flows[heard % terminals], nullptr);
    if (!effect)
      break;
    changes += *effect == CHANGED;
    cleave_flow_free(flows[heard % terminals]);
  }
  for (long long left = heard; left < asked; left++)
    cleave_flow_free(flows[left % terminals]);
  return heard == count ? answer(request, SUCCESS, "%lld", changes) : FAILURE;
}

static int pass_on(struct cleave_request *request, void *) {
  struct cleave_flow *flow = cleave_ask("database", request->type, request->body, request->size);
  size_t size;
  const void *reply = hear(request, "database", flow, &size);
  const int outcome = reply ? cleave_reply(request, reply, size) : FAILURE;
  cleave_flow_free(flow);
  return outcome;
}

void cleave_function_init(void) {
  terminals = count_setting("terminals", MOST_TERMINALS);
  cleave_on("run", on_run, nullptr);
  cleave_on("load", pass_on, nullptr);
  cleave_on("count", pass_on, nullptr);
  cleave_on("check", pass_on, nullptr);
  cleave_on("cache", pass_on, nullptr);
}
