/* Short ways to run SQL, and TPC-C's random numbers. */
#include <sqlite3.h>
#include <stdint.h>

typedef sqlite3_int64 number;

/* It ends the program at any error. */
void open_database(const char *path, const char *pragmas);
void run_script(const char *sql);

/* Runs a statement, whose text must be a literal, to its first row. Returns null if it has none.
 * The row lasts until the same statement runs again, or the transaction ends. */
#define QUERY(sql, ...) query(sql, (number[]){__VA_ARGS__})
sqlite3_stmt *query(const char *sql, const number *parameters);
number column(sqlite3_stmt *row, int index);
void end_transaction(int is_kept);

/* SQL has the last two as `any` and `skewed`, and also text(SHORTEST, LONGEST) and
 * last_name(NUMBER). */
void seed(uint64_t value);
number between(number low, number high);
number skewed(number mask, number low, number high);
