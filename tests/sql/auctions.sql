-- A query of each shape in the Nexmark benchmark, by its number there, and then four shapes that it lacks.
CREATE TABLE person (id BIGINT, name STRING, state STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)
WITH ('connector' = 'filesystem', 'path' = '${FOLDER}/person.jsonl', 'format' = 'json');
CREATE TABLE auction (
  id BIGINT, seller BIGINT, category INT, expires TIMESTAMP(3), ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '4' SECOND
) WITH ('connector' = 'filesystem', 'path' = '${FOLDER}/auction.jsonl', 'format' = 'json');
CREATE TABLE bid (
  auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, ts TIMESTAMP(3), seen AS PROCTIME(),
  WATERMARK FOR ts AS ts - INTERVAL '4' SECOND
) WITH ('connector' = 'filesystem', 'path' = '${FOLDER}/bid.jsonl', 'format' = 'json');
CREATE TABLE labels (id BIGINT, label STRING)
WITH ('connector' = 'filesystem', 'path' = '${FOLDER}/labels.jsonl', 'format' = 'json');
CREATE TEMPORARY FUNCTION count_char AS 'CountChar';
CREATE VIEW closing AS
SELECT a.id, a.seller, a.category, MAX(b.price) AS price
FROM auction a, bid b WHERE a.id = b.auction AND b.ts BETWEEN a.ts AND a.expires GROUP BY a.id, a.seller, a.category;
CREATE VIEW per_slide AS
SELECT auction, COUNT(*) AS bids, window_start, window_end
FROM TABLE(HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '60' SECOND)) GROUP BY auction, window_start, window_end;

-- 0, 1, 2, 10, 14, 21 and 22 keep no state: they pass, convert, filter, format, call a function, match and split.
SELECT auction, CAST(0.908 * price AS BIGINT), DATE_FORMAT(ts, 'yyyy-MM-dd HH:mm'), count_char(url, 'a'),
  CASE WHEN channel = 'web' THEN '0' ELSE REGEXP_EXTRACT(url, 'id=([0-9]+)', 1) END, SPLIT_INDEX(url, '/', 3)
FROM bid WHERE MOD(auction, 3) = 0;
-- 3
SELECT p.name, p.state, a.id FROM auction a JOIN person p ON a.seller = p.id WHERE a.category = 1 AND p.state IN ('OR', 'CA');
-- 4
SELECT category, AVG(price) FROM closing GROUP BY category;
-- 5
SELECT s.auction, s.bids FROM per_slide s
JOIN (SELECT MAX(bids) AS most, window_start, window_end FROM per_slide GROUP BY window_start, window_end) m
ON s.window_start = m.window_start AND s.window_end = m.window_end AND s.bids >= m.most;
-- 6
SELECT bidder, AVG(price) OVER (PARTITION BY bidder ORDER BY ts ROWS BETWEEN 10 PRECEDING AND CURRENT ROW) FROM bid;
-- 7
SELECT b.auction, b.price FROM bid b
JOIN (SELECT MAX(price) AS most, window_time AS ts FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '30' SECOND))
  GROUP BY window_start, window_end, window_time) m
ON b.price = m.most WHERE b.ts BETWEEN m.ts - INTERVAL '30' SECOND AND m.ts;
-- 8
SELECT p.id, CAST(p.window_start AS STRING) FROM
(SELECT id, window_start, window_end FROM TABLE(TUMBLE(TABLE person, DESCRIPTOR(ts), INTERVAL '2' MINUTE))
  GROUP BY id, window_start, window_end) p
JOIN (SELECT seller, window_start, window_end FROM TABLE(TUMBLE(TABLE auction, DESCRIPTOR(ts), INTERVAL '2' MINUTE))
  GROUP BY seller, window_start, window_end) a
ON p.id = a.seller AND p.window_start = a.window_start AND p.window_end = a.window_end;
-- 9. With two sort keys, Flink 2.3 retracts nothing here, and its table then depends on which source is read first.
SELECT id, bidder, price FROM (
  SELECT a.id, b.bidder, b.price, ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price * 1000 + b.bidder DESC) AS n
  FROM auction a, bid b WHERE a.id = b.auction AND b.ts BETWEEN a.ts AND a.expires
) WHERE n <= 1;
-- 11
SELECT bidder, COUNT(*), CAST(SESSION_START(ts, INTERVAL '10' SECOND) AS STRING) FROM bid
GROUP BY bidder, SESSION(ts, INTERVAL '10' SECOND);
-- 13
SELECT b.auction, b.price, l.label FROM bid b JOIN labels FOR SYSTEM_TIME AS OF b.seen AS l ON MOD(b.auction, 7) = l.id;
-- 15 and 16
SELECT channel, DATE_FORMAT(ts, 'HH:mm'), COUNT(*) FILTER (WHERE price < 500), COUNT(DISTINCT bidder),
  COUNT(DISTINCT auction) FILTER (WHERE price >= 500) FROM bid GROUP BY channel, DATE_FORMAT(ts, 'HH:mm');
-- 17
SELECT auction, COUNT(*), MIN(price), MAX(price), AVG(price), SUM(price) FROM bid GROUP BY auction;
-- 18
SELECT auction, bidder, price FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY bidder, auction ORDER BY ts DESC) AS n FROM bid)
WHERE n <= 1;
-- 19
SELECT auction, price, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC) AS n FROM bid)
WHERE n <= 3;
-- 20 and 23
SELECT b.price, a.category, p.name FROM bid b JOIN auction a ON b.auction = a.id JOIN person p ON p.id = b.bidder;
-- A pattern.
SELECT * FROM bid MATCH_RECOGNIZE (
  PARTITION BY auction ORDER BY ts MEASURES low.price AS low, high.price AS high AFTER MATCH SKIP PAST LAST ROW
  PATTERN (low high) DEFINE high AS high.price > 2 * low.price
);
-- A Top-N of a changelog, an anti join, and mini-batches in two phases.
SELECT * FROM (SELECT seller, id, price, ROW_NUMBER() OVER (PARTITION BY seller ORDER BY price, id) AS n FROM closing) WHERE n <= 2;
SELECT id FROM person WHERE id NOT IN (SELECT seller FROM auction);
SET 'table.exec.mini-batch.enabled' = 'true';
SET 'table.exec.mini-batch.allow-latency' = '5 s';
SET 'table.exec.mini-batch.size' = '50';
SET 'table.optimizer.distinct-agg.split.enabled' = 'true';
SELECT channel, COUNT(DISTINCT bidder), MAX(price) FROM bid GROUP BY channel;
RESET;
-- 12. It follows processing time, so a cluster gives another table each time.
SELECT bidder, COUNT(*) FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(seen), INTERVAL '10' SECOND))
GROUP BY bidder, window_start, window_end;
