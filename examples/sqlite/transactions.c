/* TPC-C's five transactions in their usual mix, without waits. */
#include "transactions.h"

#include "database.h"

enum { ITEMS = 100000 };

uint64_t shown;

static void show(number value) { shown = shown * 31 + (uint64_t)value; }

static number any_customer(number district) {
  if (between(1, 100) > 60)
    return skewed(1023, 1, 3000);
  return column(QUERY("SELECT id FROM customer WHERE district = ?1 AND last = last_name(?2)"
                      " ORDER BY first LIMIT 1 OFFSET (SELECT (count(*) - 1) / 2 FROM customer"
                      " WHERE district = ?1 AND last = last_name(?2))",
                      district, skewed(255, 0, 999)),
                0);
}

/* Each returns whether it has changed anything that is to be kept. */

static int new_order(number district, number time) {
  const number customer = skewed(1023, 1, 3000), lines = between(5, 15);
  const int has_unknown_item = between(1, 100) == 1;
  show(column(QUERY("SELECT tax FROM warehouse", 0), 0));
  show(column(QUERY("SELECT discount, last FROM customer WHERE district = ? AND id = ?", district,
                    customer),
              0));
  const number order =
      column(QUERY("SELECT next_order, tax FROM district WHERE id = ?", district), 0);
  QUERY("UPDATE district SET next_order = next_order + 1 WHERE id = ?", district);
  QUERY("INSERT INTO orders VALUES (?, ?, ?, ?, NULL, ?)", district, order, customer, time, lines);
  QUERY("INSERT INTO new_order VALUES (?, ?)", district, order);
  for (number position = 1; position <= lines; position++) {
    const number item = has_unknown_item && position == lines ? ITEMS + 1 : skewed(8191, 1, ITEMS);
    const number quantity = between(1, 10);
    const number price = column(QUERY("SELECT price, name, data FROM item WHERE id = ?", item), 0);
    if (!price)
      return 0;
    QUERY("UPDATE stock SET quantity = quantity - ?2 + iif(quantity - ?2 < 10, 91, 0),"
          " ytd = ytd + ?2, orders = orders + 1 WHERE item = ?1",
          item, quantity);
    QUERY("INSERT INTO line SELECT ?1, ?2, ?3, item, NULL, ?5, ?6, substr(info, ?1 * 24 - 23, 24)"
          " FROM stock WHERE item = ?4",
          district, order, position, item, quantity, quantity * price);
    show(quantity * price);
  }
  return 1;
}

static int payment(number district, number time) {
  const number amount = between(100, 500000), customer = any_customer(district);
  QUERY("UPDATE warehouse SET ytd = ytd + ?", amount);
  QUERY("UPDATE district SET ytd = ytd + ? WHERE id = ?", amount, district);
  QUERY("UPDATE customer SET balance = balance - ?1, ytd = ytd + ?1, payments = payments + 1,"
        " data = iif(has_bad_credit, substr(printf('%d %d %d|%s', ?3, ?2, ?1, data), 1, 500), data)"
        " WHERE district = ?2 AND id = ?3",
        amount, district, customer);
  QUERY("INSERT INTO history VALUES (?, ?, ?, ?, text(12, 24))", district, customer, time, amount);
  show(column(QUERY("SELECT balance, address FROM customer WHERE district = ? AND id = ?", district,
                    customer),
              0));
  return 1;
}

static int order_status(number district) {
  const number order =
      column(QUERY("SELECT max(id) FROM orders WHERE district = ? AND customer = ?", district,
                   any_customer(district)),
             0);
  show(column(
      QUERY("SELECT sum(amount) FROM line WHERE district = ? AND order_id = ?", district, order),
      0));
  return 0;
}

static int delivery(number time) {
  const number carrier = between(1, 10);
  for (number district = 1; district <= 10; district++) {
    const number order =
        column(QUERY("SELECT min(id) FROM new_order WHERE district = ?", district), 0);
    QUERY("DELETE FROM new_order WHERE district = ? AND id = ?", district, order);
    QUERY("UPDATE orders SET carrier = ? WHERE district = ? AND id = ?", carrier, district, order);
    QUERY("UPDATE line SET delivered = ? WHERE district = ? AND order_id = ?", time, district,
          order);
    QUERY(
        "UPDATE customer SET deliveries = deliveries + 1, balance = balance +"
        " (SELECT sum(amount) FROM line WHERE district = ?1 AND order_id = ?2) WHERE district = ?1"
        " AND id = (SELECT customer FROM orders WHERE district = ?1 AND id = ?2)",
        district, order);
  }
  return 1;
}

static int stock_level(number district) {
  show(column(QUERY("SELECT count(DISTINCT item) FROM line l JOIN stock s USING (item)"
                    " WHERE district = ?1 AND s.quantity < ?2"
                    " AND order_id >= (SELECT next_order - 20 FROM district WHERE id = ?1)",
                    district, between(10, 20)),
              0));
  return 0;
}

int transact(number which) {
  seed((uint64_t)which);
  const number kind = between(1, 100), district = between(1, 10);
  QUERY("BEGIN", 0);
  const int is_kept = kind <= 45   ? new_order(district, which)
                      : kind <= 88 ? payment(district, which)
                      : kind <= 92 ? order_status(district)
                      : kind <= 96 ? delivery(which)
                                   : stock_level(district);
  if (is_kept)
    QUERY("UPDATE progress SET last = ?", which);
  end_transaction(is_kept);
  return is_kept;
}
