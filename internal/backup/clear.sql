-- Opens a restore's transaction, and drops all that is not an extension's. The
-- schema and its extensions stay, since Rubric's role may be unable to make them again.
BEGIN;
SET client_min_messages = warning;
-- Until pgvector's library is loaded, only a superuser may name an hnsw setting in a function.
CREATE EXTENSION IF NOT EXISTS vector;
SELECT '[1]'::vector;
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('DROP %s IF EXISTS %s CASCADE', replace(o.type, 'composite ', ''), o.identity)
        FROM pg_depend d, pg_identify_object(d.classid, d.objid, 0) o
        WHERE d.refclassid = 'pg_namespace'::regclass AND d.refobjid = current_schema()::regnamespace
          AND d.classid IN ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_type'::regclass)
          AND NOT EXISTS (SELECT FROM pg_depend e WHERE (e.classid, e.objid) = (d.classid, d.objid) AND e.deptype IN ('e', 'i'))
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;
