-- One import at a time for a study's name, which exists before its row does.
-- name: HoldImports :exec
SELECT pg_advisory_xact_lock(2, hashtext(lower(@study::text)));

-- name: AddDelivery :one
INSERT INTO deliveries (dataset_id, file_name, checksum, mapping, delivered_by)
VALUES ($1, $2, $3, $4, $5) RETURNING id;

-- name: Delivery :one
SELECT * FROM deliveries WHERE id = $1;

-- name: KeepTerms :many
WITH given AS (
    SELECT unnest(@keys::bytea[]) AS key, unnest(@verbatims::text[]) AS verbatim, unnest(@routes::text[]) AS route,
           unnest(@indications::text[]) AS indication, unnest(@forms::text[]) AS form, unnest(@doses::text[]) AS dose
), added AS (
    INSERT INTO terms (dataset_id, key, verbatim, route, indication, form, dose)
    SELECT @dataset_id, key, verbatim, route, indication, form, dose FROM given
    ON CONFLICT DO NOTHING RETURNING id, key
)
SELECT id, key FROM added
UNION ALL
SELECT t.id, t.key FROM terms t WHERE t.dataset_id = @dataset_id AND t.key = ANY (@keys::bytea[]);

-- name: AddRecords :copyfrom
INSERT INTO records (delivery_id, position, term_id, cells) VALUES ($1, $2, $3, $4);

-- name: ClearRecordCounts :exec
UPDATE terms SET records = 0 WHERE dataset_id = $1 AND records > 0;

-- name: SetRecordCounts :exec
UPDATE terms SET records = c.records
FROM (SELECT unnest(@ids::bigint[]) AS id, unnest(@records::integer[]) AS records) c WHERE terms.id = c.id;

-- name: AdoptDelivery :exec
WITH counted AS (UPDATE deliveries SET records = @records, meta = @meta WHERE deliveries.id = @id RETURNING deliveries.id, dataset_id)
UPDATE datasets SET delivery_id = counted.id FROM counted WHERE datasets.id = counted.dataset_id;
