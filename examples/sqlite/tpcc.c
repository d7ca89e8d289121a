/* Runs TPC-C as its input says. It knows nothing of Cleave.
 *
 * Its argument is SQLite's pragmas. Each line of input gets one of output:
 *
 *   load           makes the tables
 *   last           the number of the last transaction that changed anything
 *   mix FROM TO    runs those transactions, and prints nanoseconds for each and a checksum
 *   go FROM        runs them without end, and prints the number of each change once it is committed
 *   check          how many conditions are broken, and a digest of the tables
 *
 * A transaction depends only on its number. So after any crashes the tables must be the same. */
#include "database.h"
#include "tables.h"
#include "transactions.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int count, char **words) {
  char line[100];
  number from, to;
  setvbuf(stdout, NULL, _IOLBF, 0);
  open_database("tpcc.db", count > 1 ? words[1] : "");
  while (fgets(line, sizeof line, stdin)) {
    if (!strcmp(line, "load\n")) {
      load();
      puts("loaded");
    } else if (!strcmp(line, "last\n")) {
      QUERY("BEGIN", 0);
      printf("%lld\n", column(QUERY("SELECT last FROM progress", 0), 0));
      end_transaction(0);
    } else if (!strcmp(line, "check\n")) {
      const int broken = count_inconsistencies();
      printf("%d %" PRIu64 "\n", broken, digest());
    } else if (sscanf(line, "mix %lld %lld", &from, &to) == 2) {
      const double start = nanoseconds();
      for (number which = from; which <= to; which++)
        transact(which);
      printf("%.0f %" PRIu64 "\n", (nanoseconds() - start) / (double)(to - from + 1), shown);
    } else if (sscanf(line, "go %lld", &from) == 1) {
      for (;; from++)
        if (transact(from))
          printf("%lld\n", from);
    } else {
      return 2;
    }
  }
  return 0;
}
