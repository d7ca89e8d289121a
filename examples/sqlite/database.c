#include "database.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_STATEMENTS = 64 };

static sqlite3 *database;
static struct {
  const char *sql;
  sqlite3_stmt *statement;
} prepared[MOST_STATEMENTS];
static uint64_t state;

static void check(int status) {
  if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE) {
    fprintf(stderr, "tpcc: %s\n", sqlite3_errmsg(database));
    exit(1);
  }
}

void seed(uint64_t value) { state = value * 0xd1342543de82ef95; }

number between(number low, number high) {
  uint64_t mixed = state += 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
  return low + (number)((mixed ^ mixed >> 32) % (uint64_t)(high - low + 1));
}

number skewed(number mask, number low, number high) {
  const number first = between(0, mask);
  return ((first | between(low, high)) + 42) % (high - low + 1) + low;
}

static void sql_between(sqlite3_context *call, int count, sqlite3_value **values) {
  const number low = sqlite3_value_int64(values[count - 2]);
  const number high = sqlite3_value_int64(values[count - 1]);
  sqlite3_result_int64(call, count == 2 ? between(low, high)
                                        : skewed(sqlite3_value_int64(values[0]), low, high));
}

static void sql_text(sqlite3_context *call, int count, sqlite3_value **values) {
  char text[500];
  const int length = (int)between(sqlite3_value_int(values[0]), sqlite3_value_int(values[1]));
  for (int at = 0; at < length; at++)
    text[at] = (char)between('a', 'z');
  sqlite3_result_text(call, text, length, SQLITE_TRANSIENT);
}

static void sql_last_name(sqlite3_context *call, int count, sqlite3_value **values) {
  static const char *const parts[] = {"BAR", "OUGHT", "ABLE",  "PRI",   "PRES",
                                      "ESE", "ANTI",  "CALLY", "ATION", "EING"};
  const int n = sqlite3_value_int(values[0]);
  char *name = sqlite3_mprintf("%s%s%s", parts[n / 100], parts[n / 10 % 10], parts[n % 10]);
  sqlite3_result_text(call, name, -1, sqlite3_free);
}

void open_database(const char *path, const char *pragmas) {
  check(sqlite3_open(path, &database));
  check(sqlite3_create_function(database, "any", 2, SQLITE_UTF8, 0, sql_between, 0, 0));
  check(sqlite3_create_function(database, "skewed", 3, SQLITE_UTF8, 0, sql_between, 0, 0));
  check(sqlite3_create_function(database, "text", 2, SQLITE_UTF8, 0, sql_text, 0, 0));
  check(sqlite3_create_function(database, "last_name", 1, SQLITE_UTF8, 0, sql_last_name, 0, 0));
  run_script(pragmas);
}

void run_script(const char *sql) { check(sqlite3_exec(database, sql, NULL, NULL, NULL)); }

sqlite3_stmt *query(const char *sql, const number *parameters) {
  int slot = 0;
  while (prepared[slot].sql && prepared[slot].sql != sql)
    slot++;
  if (!prepared[slot].sql)
    check(sqlite3_prepare_v2(database, prepared[slot].sql = sql, -1, &prepared[slot].statement, 0));
  sqlite3_stmt *statement = prepared[slot].statement;
  sqlite3_reset(statement);
  for (int index = 0; index < sqlite3_bind_parameter_count(statement); index++)
    sqlite3_bind_int64(statement, index + 1, parameters[index]);
  const int status = sqlite3_step(statement);
  check(status);
  return status == SQLITE_ROW ? statement : NULL;
}

number column(sqlite3_stmt *row, int index) { return row ? sqlite3_column_int64(row, index) : 0; }

void end_transaction(int is_kept) {
  for (int slot = 0; prepared[slot].sql; slot++)
    sqlite3_reset(prepared[slot].statement);
  query(is_kept ? "COMMIT" : "ROLLBACK", NULL);
}
