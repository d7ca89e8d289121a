-- Nothing here depends on the time, on chance, or on the order of an unsorted result.
PRAGMA foreign_keys = ON;
CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT UNIQUE NOT NULL, town TEXT, notes TEXT);
CREATE TABLE orders(
  id INTEGER PRIMARY KEY,
  customer REFERENCES customers ON DELETE CASCADE,
  placed TEXT,
  amount REAL CHECK (amount > 0),
  cents INTEGER GENERATED ALWAYS AS (CAST(amount * 100 AS INTEGER)));
CREATE TABLE changes(what TEXT, was REAL, is_now REAL);
CREATE INDEX orders_by_customer ON orders(customer, placed DESC);
CREATE TRIGGER note_change AFTER UPDATE OF amount ON orders
  BEGIN INSERT INTO changes VALUES ('order ' || old.id, old.amount, new.amount); END;

BEGIN;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
INSERT INTO customers SELECT i, printf('customer %04d', i), 'town ' || (i * 7 % 23),
  json_object('tier', i % 3, 'tags', json_array('t' || (i % 5), 'é' || (i % 2))) FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)
INSERT INTO orders(customer, placed, amount)
SELECT 1 + i * 7919 % 2000, date('2020-01-01', (i % 1461) || ' days'), 1 + i * 104729 % 9973 / 8.0
FROM n;
COMMIT;

-- Joins, groups, windows and subqueries.
.headers on
.mode box
SELECT town, count(*) AS orders, round(avg(amount), 3) AS mean, max(cents) AS most
FROM orders JOIN customers ON customers.id = customer GROUP BY town ORDER BY mean DESC LIMIT 8;
.mode markdown
SELECT month, total, total - lag(total) OVER (ORDER BY month) AS change,
  rank() OVER (ORDER BY total DESC) AS place
FROM (SELECT strftime('%Y-%m', placed) AS month, sum(cents) AS total FROM orders GROUP BY 1)
ORDER BY month LIMIT 14;
.mode json
SELECT name, notes ->> '$.tier' AS tier, tag.value AS tag FROM customers, json_each(notes, '$.tags') tag
WHERE customers.id IN (SELECT customer FROM orders WHERE amount > 1247) ORDER BY 1, 3 LIMIT 6;
.mode list
EXPLAIN QUERY PLAN SELECT placed FROM orders WHERE customer = 7 ORDER BY placed DESC;

-- Savepoints, triggers, upserts and cascades.
BEGIN;
UPDATE orders SET amount = amount * 2 WHERE id % 9000 = 0;
SAVEPOINT careful;
DELETE FROM customers WHERE id > 10;
SELECT count(*) FROM orders;
ROLLBACK TO careful;
INSERT INTO customers(name) VALUES ('customer 0007')
  ON CONFLICT(name) DO UPDATE SET town = 'elsewhere' RETURNING id, town;
COMMIT;
SELECT * FROM changes ORDER BY what;

-- Errors.
INSERT INTO orders(customer, amount) VALUES (1, -5);
INSERT INTO orders(customer, amount) VALUES (99999, 5);
SELECT missing FROM orders;
SELECT abs(-9223372036854775808);

-- Text, numbers, dates and blobs.
SELECT upper('straße'), length('日本語'), hex('é'), unicode('€'), 'abc' GLOB '[a-c]*', 'a%' LIKE 'A\%' ESCAPE '\';
SELECT 1e308 * 10, 0.1 + 0.2, 7 / 2, 7 % -3, 1 << 62, printf('%10.4e %,d', 12345.678, 1234567890);
SELECT round(sqrt(2), 12), round(exp(1), 12), round(sin(1), 12), round(pow(1.5, 20), 8), ceil(-0.5);
SELECT datetime(1700000000, 'unixepoch'), julianday('2000-02-29'), date('2024-01-31', '+1 month', 'weekday 1');
SELECT hex(sha3(zeroblob(3000000))), quote(substr(x'00ff10', 2)), 'item 42' REGEXP '^[a-z]+ \d+$';

-- Full-text search and an R-tree.
CREATE VIRTUAL TABLE search USING fts5(name, town);
INSERT INTO search SELECT name, town FROM customers;
SELECT highlight(search, 0, '[', ']'), town FROM search('name:001* AND town:7') ORDER BY 1;
CREATE VIRTUAL TABLE places USING rtree(id, west, east, south, north);
INSERT INTO places SELECT id, id % 97, id % 97 + 2, id % 89, id % 89 + 3 FROM customers;
SELECT group_concat(id) FROM (SELECT id FROM places WHERE west > 94 AND north < 30 ORDER BY id);

-- Other files.
.mode csv
.once customers.csv
SELECT * FROM customers;
.import customers.csv imported
ATTACH 'archive.db' AS archive;
CREATE TABLE archive.old AS SELECT * FROM orders WHERE placed < '2020-03-01';
SELECT (SELECT count(*) FROM imported), count(*), sum(cents) FROM archive.old;
DETACH archive;
SELECT writefile('note.bin', x'c0ffee'), hex(readfile('note.bin'));
.backup copy.db
DELETE FROM orders WHERE id > 5000;
VACUUM;
ANALYZE;
.sha3sum
.schema orders
.headers off
PRAGMA integrity_check;
