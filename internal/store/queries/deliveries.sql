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
           unnest(@indications::text[]) AS indication, unnest(@forms::text[]) AS form, unnest(@doses::text[]) AS dose,
           unnest(@sponsor_codes::text[]) AS sponsor_codes, unnest(@doubts::text[]) AS doubt, unnest(@agreeing::text[]) AS agreeing
), added AS (
    INSERT INTO terms (dataset_id, key, verbatim, route, indication, form, dose, sponsor_codes, doubt, agreeing)
    SELECT @dataset_id, key, verbatim, route, indication, form, dose, string_to_array(sponsor_codes, E'\n'), doubt, string_to_array(agreeing, E'\n') FROM given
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

-- name: CarryOverrides :exec
INSERT INTO overrides (delivery_id, position, codes, decided_by, decided_at)
SELECT now.delivery_id, now.position, o.codes, o.decided_by, o.decided_at
FROM (SELECT unnest(@old_positions::integer[]) AS old_position, unnest(@new_positions::integer[]) AS new_position) p
JOIN overrides o ON o.delivery_id = @old_delivery AND o.position = p.old_position
JOIN records was ON was.delivery_id = o.delivery_id AND was.position = o.position
JOIN records now ON now.delivery_id = @new_delivery AND now.position = p.new_position AND now.term_id = was.term_id;

-- The present deliveries that a viewer may see: one study's first, then the latest.
-- name: MappedDeliveries :many
SELECT v.dataset_id, v.meta, v.mapping, (lower(s.name) = lower(@study))::boolean AS same_study
FROM datasets d JOIN deliveries v ON v.id = d.delivery_id JOIN studies s ON s.id = d.study_id
WHERE d.study_id IN (SELECT visible_studies(@viewer)) AND v.mapping ? 'verbatim'
ORDER BY same_study DESC, v.id DESC LIMIT 300;
