-- Stores settles once each, and returns the ids that were known. Every gateway call waits for it.
-- A function keeps its plan, which takes longer to make than to run; unlike a prepared statement,
-- it does so behind any pooler.
CREATE FUNCTION store_settles(
  bigint[], text[], text[], text[], text[], text[], text[],
  bigint[], bigint[], bigint[], bigint[], bigint[], bigint[]
) RETURNS SETOF text LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_nestloop = off AS $$
BEGIN
  RETURN QUERY
  WITH sent AS (
    SELECT to_timestamp(admitted_ms / 1000.0)::timestamptz(3) AS admitted_at, *
    FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) AS call (
      admitted_ms, id, org_id, project_id, key_id, model, scope,
      input_tokens, output_tokens, cached_input_tokens, cache_write_tokens, pixel_tokens, pixels
    )
  ), fresh AS (
    -- In key order, so that two replicas with the same settles cannot deadlock.
    INSERT INTO settled_reservations (admitted_at, id)
    SELECT admitted_at, id::uuid FROM sent ORDER BY 1, 2
    ON CONFLICT DO NOTHING
    RETURNING replace(id::text, '-', '') AS id
  ), kept AS (
    -- A release is remembered like any settle, but has no usage to keep.
    INSERT INTO settles (
      admitted_at, id, org_id, project_id, key_id, model, scope,
      input_tokens, output_tokens, cached_input_tokens, cache_write_tokens, pixel_tokens, pixels
    )
    SELECT admitted_at, id::uuid, org_id, project_id, key_id, model, scope,
      input_tokens, output_tokens, cached_input_tokens, cache_write_tokens, pixel_tokens, pixels
    FROM sent JOIN fresh USING (id)
    WHERE input_tokens + output_tokens + pixels > 0
  )
  SELECT id FROM sent EXCEPT ALL SELECT id FROM fresh;
END $$;
