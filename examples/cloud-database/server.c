/* The database. Each handler is one transaction of the sealed store, in which SQLite has its file.
 */
#include "../cloud_examples.h"
#include "../sqlite/database.h"
#include "../sqlite/tables.h"
#include "../sqlite/transactions.h"
#include "protocol.h"

#include <inttypes.h>

static number number_from(const char *sql) {
  QUERY("BEGIN", 0);
  const number result = column(query(sql, nullptr), 0);
  end_transaction(false);
  return result;
}

static bool is_loaded;

static int on_load(struct cleave_request *request, void *) {
  if (is_loaded)
    return answer(request, FAILURE, "the warehouse is already loaded");
  load();
  is_loaded = true;
  return SUCCESS;
}

static int on_transact(struct cleave_request *request, void *) {
  if (request->size != sizeof(number))
    return answer(request, FAILURE, "expected the number of a transaction");
  const enum effect effect = transact(*(const number *)request->body) ? CHANGED : UNCHANGED;
  return cleave_reply(request, &effect, sizeof effect);
}

/* The changes since loading, by the rows that they have left. An order and a payment each add one,
 * and a delivery takes ten from new_order. */
static int on_count(struct cleave_request *request, void *) {
  return answer(request, SUCCESS, "%lld",
                number_from("SELECT ordered + paid + (9000 + ordered - waiting) / 10 FROM"
                            " (SELECT count(*) - 30000 AS ordered FROM orders),"
                            " (SELECT count(*) - 30000 AS paid FROM history),"
                            " (SELECT count(*) AS waiting FROM new_order)"));
}

static int on_check(struct cleave_request *request, void *) {
  const int broken = count_inconsistencies();
  return answer(request, SUCCESS, "%d %" PRIu64, broken, digest());
}

static int on_cache(struct cleave_request *request, void *) {
  return answer(request, SUCCESS, "%lld", number_from("PRAGMA cache_size"));
}

static int once_loaded(struct cleave_request *request, void *handler) {
  return is_loaded ? ((cleave_handler *)handler)(request, nullptr)
                   : answer(request, FAILURE, "there is no warehouse yet; send `load` first");
}

void cleave_function_init(void) {
  char pragmas[128];
  /* No crash can split a handler, so the journal serves only ROLLBACK. */
  snprintf(pragmas, sizeof pragmas,
           "PRAGMA journal_mode = MEMORY; PRAGMA locking_mode = EXCLUSIVE;"
           "PRAGMA temp_store = MEMORY; PRAGMA cache_size = %d",
           count_setting("cached_pages", 25'000));
  open_database("tpcc.db", pragmas);
  is_loaded = number_from("SELECT count(*) FROM sqlite_schema") > 0;
  cleave_on("load", on_load, nullptr);
  cleave_on("cache", on_cache, nullptr);
  cleave_on("transact", once_loaded, on_transact);
  cleave_on("count", once_loaded, on_count);
  cleave_on("check", once_loaded, on_check);
}
