-- name: VectorSet :one
SELECT id FROM vector_sets WHERE dictionary_id = $1 AND model = $2;

-- name: AddVectorSet :one
INSERT INTO vector_sets (dictionary_id, model) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id;

-- name: BuildVectorSet :exec
SELECT build_vector_set(@set_id::bigint, @model::text, @dimensions::integer, @concepts::integer[], @hashes::bytea[]);

-- name: KnownEmbeddings :many
SELECT text_hash FROM embeddings WHERE model = $1 AND text_hash = ANY (@hashes::bytea[]);

-- name: AddEmbeddings :exec
INSERT INTO embeddings (model, text_hash, embedding)
SELECT @model, unnest(@hashes::bytea[]), unnest(@embeddings::vector[])::halfvec ON CONFLICT DO NOTHING;

-- name: NearestConcepts :many
SELECT query::bigint, concept::integer, cosine::double precision
FROM nearest_concepts(@set_id::bigint, @queries::vector[], @k::integer);
