-- Each grain gets pages of its own. Mixed with the hours of every key, the few rows that a report
-- needs lay one or two to a page. Prisma knows the table as a whole, and not its partitions.
ALTER TABLE usage_totals RENAME TO unpartitioned_totals;
CREATE TABLE usage_totals (LIKE unpartitioned_totals) PARTITION BY LIST (grain);
CREATE TABLE usage_by_key_hour PARTITION OF usage_totals FOR VALUES IN ('key_hour');
CREATE TABLE usage_by_key_day PARTITION OF usage_totals FOR VALUES IN ('key_day');
CREATE TABLE usage_by_project_hour PARTITION OF usage_totals FOR VALUES IN ('project_hour');
CREATE TABLE usage_by_org_hour PARTITION OF usage_totals FOR VALUES IN ('org_hour');
INSERT INTO usage_totals SELECT * FROM unpartitioned_totals;
DROP TABLE unpartitioned_totals;

ALTER TABLE usage_totals ADD CONSTRAINT usage_totals_pkey
  PRIMARY KEY (grain, org_id, start, project_id, key_id, model, scope);
CREATE INDEX usage_totals_grain_project_id_start_idx ON usage_totals (grain, project_id, start);
