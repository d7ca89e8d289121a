/* TPC-C's tables for one warehouse, and its conditions of consistency. Money is in cents. */
#include "tables.h"

#include "database.h"

#define UP_TO(last)                                                                                \
  "WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s LIMIT " #last ")"

void load(void) {
  seed(0);
  run_script(
      "BEGIN;"
      "CREATE TABLE progress AS SELECT 0 AS last;"
      "CREATE TABLE warehouse AS SELECT 30000000 AS ytd, any(0, 2000) AS tax, text(60, 80) AS "
      "address;"
      "CREATE TABLE district (id INTEGER PRIMARY KEY, ytd, tax, next_order, address);"
      "CREATE TABLE item (id INTEGER PRIMARY KEY, price, name, data);"
      "CREATE TABLE stock (item INTEGER PRIMARY KEY, quantity, ytd, orders, info, data);"
      "CREATE TABLE customer (district, id, last, first, address, has_bad_credit, discount, "
      "balance,"
      "  ytd, payments, deliveries, data, PRIMARY KEY (district, id));"
      "CREATE TABLE history (district, customer, time, amount, data);"
      "CREATE TABLE orders (district, id, customer, time, carrier, lines,"
      "  PRIMARY KEY (district, id)) WITHOUT ROWID;"
      "CREATE TABLE new_order (district, id, PRIMARY KEY (district, id)) WITHOUT ROWID;"
      "CREATE TABLE line (district, order_id, position, item, delivered, quantity, amount, info,"
      "  PRIMARY KEY (district, order_id, position)) WITHOUT ROWID;"

      UP_TO(10) "INSERT INTO district SELECT n, 3000000, any(0, 2000), 3001, text(60, 80) FROM "
                "s;" UP_TO(
                    100000) "INSERT INTO item SELECT n, any(100, 10000), text(14, 24), text(26, "
                            "50) FROM s;"
                            "INSERT INTO stock SELECT id, any(10, 100), 0, 0, text(240, 240), "
                            "text(26, 50) FROM item;" UP_TO(
                                3000) "INSERT INTO customer SELECT id, n,"
                                      "  last_name(iif(n <= 1000, n - 1, skewed(255, 0, 999))), "
                                      "text(8, 16), text(70, 90),"
                                      "  any(1, 10) = 1, any(0, 5000), -1000, 1000, 1, 0, "
                                      "text(300, 500) FROM district CROSS JOIN s;"
                                      "INSERT INTO history SELECT district, id, 0, 1000, text(12, "
                                      "24) FROM customer;"
                                      "INSERT INTO orders SELECT district, id, id * 1777 % 3000 + "
                                      "1, 0,"
                                      "  iif(id <= 2100, any(1, 10), NULL), any(5, 15) FROM "
                                      "customer;"
                                      "INSERT INTO new_order SELECT district, id FROM orders WHERE "
                                      "carrier IS NULL;" UP_TO(
                                          15) "INSERT INTO line SELECT district, id, n, any(1, "
                                              "100000), iif(carrier, 0, NULL), 5,"
                                              "  iif(carrier, 0, any(1, 999999)), text(24, 24) "
                                              "FROM orders CROSS JOIN s WHERE n <= lines;"
                                              "CREATE INDEX by_name ON customer (district, last, "
                                              "first);"
                                              "CREATE INDEX by_customer ON orders (district, "
                                              "customer, id);"
                                              "COMMIT;");
}

/* Each counts what breaks it. The numbers are those of the specification's clause 3.3.2. */
static const char *const conditions[] = {
    /* 1 */ "SELECT ytd != (SELECT sum(ytd) FROM district) FROM warehouse",
    /* 2 */
    "SELECT count(*) FROM district d WHERE"
    " next_order - 1 != (SELECT max(id) FROM orders WHERE district = d.id) OR"
    " next_order - 1 != (SELECT max(id) FROM new_order WHERE district = d.id)",
    /* 3 */
    "SELECT count(*) FROM (SELECT 1 FROM new_order GROUP BY district"
    " HAVING max(id) - min(id) + 1 != count(*))",
    /* 4 and 6 */
    "SELECT count(*) + ((SELECT sum(lines) FROM orders) != (SELECT count(*) FROM line)) FROM "
    "orders o"
    " WHERE lines != (SELECT count(*) FROM line WHERE district = o.district AND order_id = o.id)",
    /* 5 */
    "SELECT count(*) FROM orders LEFT JOIN new_order n USING (district, id)"
    " WHERE (carrier IS NULL) = (n.id IS NULL)",
    /* 7 */
    "SELECT count(*) FROM line l JOIN orders o ON o.district = l.district AND o.id = order_id"
    " WHERE (carrier IS NULL) != (delivered IS NULL)",
    /* 8 and 9 */
    "SELECT count(*) FROM (SELECT district, sum(amount) AS paid FROM history GROUP BY district)"
    " JOIN district d ON d.id = district WHERE ytd != paid",
    /* 12 */
    "SELECT count(*) FROM (SELECT o.district, customer, sum(iif(delivered IS NULL, 0, amount)) AS "
    "owed"
    " FROM line l CROSS JOIN orders o ON o.district = l.district AND o.id = order_id GROUP BY 1, "
    "2) s"
    " CROSS JOIN customer c ON c.district = s.district AND c.id = customer WHERE balance + ytd != "
    "owed",
    "SELECT count(*) FROM pragma_integrity_check WHERE integrity_check != 'ok'",
};

int count_inconsistencies(void) {
  number broken = 0;
  QUERY("BEGIN", 0);
  for (unsigned next = 0; next < sizeof conditions / sizeof *conditions; next++)
    broken += column(query(conditions[next], 0), 0);
  end_transaction(0);
  return (int)broken;
}

uint64_t digest(void) {
  static const char *const tables[] = {"SELECT * FROM warehouse", "SELECT * FROM district",
                                       "SELECT * FROM stock",     "SELECT * FROM customer",
                                       "SELECT * FROM history",   "SELECT * FROM orders",
                                       "SELECT * FROM new_order", "SELECT * FROM line"};
  uint64_t sum = 0;
  for (unsigned next = 0; next < sizeof tables / sizeof *tables; next++)
    for (sqlite3_stmt *row = query(tables[next], 0); row;
         row = sqlite3_step(row) == SQLITE_ROW ? row : 0)
      for (int index = 0; index < sqlite3_column_count(row); index++)
        for (const unsigned char *text = sqlite3_column_text(row, index); text && *text; text++)
          sum = (sum ^ *text) * 1099511628211;
  return sum;
}
