-- +goose Up

-- The counts of terms that pages show, kept by triggers, since counting half a
-- million terms takes longer than a page may. A delivery's terms share one
-- created_at, so a dataset has few rows here.
CREATE TABLE tallies (
    dataset_id bigint NOT NULL,
    state      text NOT NULL,
    approved   boolean NOT NULL,
    created_at timestamptz NOT NULL,
    terms      bigint NOT NULL,
    records    bigint NOT NULL,
    delivered_uncoded bigint NOT NULL, -- the records that came without a sponsor's code
    PRIMARY KEY (dataset_id, state, approved, created_at)
);

CREATE TYPE tally_change AS (sign integer, dataset_id bigint, state text, approved boolean, created_at timestamptz, records integer, uncoded boolean);

CREATE FUNCTION tally_change(t terms, sign integer) RETURNS tally_change LANGUAGE sql IMMUTABLE
RETURN (sign, t.dataset_id, t.state, t.approved_by <> '', t.created_at, t.records, cardinality(t.sponsor_codes) = 0)::tally_change;

-- +goose StatementBegin
CREATE FUNCTION tally_terms() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    changes tally_change[];
BEGIN
    IF TG_OP <> 'DELETE' THEN
        changes := ARRAY(SELECT tally_change(t, 1) FROM added t WHERE records > 0);
    END IF;
    IF TG_OP <> 'INSERT' THEN
        changes := changes || ARRAY(SELECT tally_change(t, -1) FROM removed t WHERE records > 0);
    END IF;
    INSERT INTO tallies AS had
    SELECT * FROM (
        SELECT dataset_id, state, approved, created_at, sum(sign) AS terms, sum(sign * records) AS records,
            sum(sign * records * uncoded::integer) AS uncoded
        FROM unnest(changes) GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
    ) net WHERE (terms, records, uncoded) <> (0, 0, 0)
    ON CONFLICT (dataset_id, state, approved, created_at) DO UPDATE SET terms = had.terms + excluded.terms,
        records = had.records + excluded.records, delivered_uncoded = had.delivered_uncoded + excluded.delivered_uncoded;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER tally_inserts AFTER INSERT ON terms REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION tally_terms();
CREATE TRIGGER tally_updates AFTER UPDATE ON terms REFERENCING OLD TABLE AS removed NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION tally_terms();
CREATE TRIGGER tally_deletes AFTER DELETE ON terms REFERENCING OLD TABLE AS removed
    FOR EACH STATEMENT EXECUTE FUNCTION tally_terms();
