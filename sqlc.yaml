version: "2"
sql:
  - engine: postgresql
    schema: migrations
    queries: internal/store/queries
    gen:
      go:
        package: store
        out: internal/store
        sql_package: pgx/v5
        emit_pointers_for_null_types: true
        query_parameter_limit: 3
        omit_unused_structs: true
        output_db_file_name: dbtx.sql.go
        output_models_file_name: rows.sql.go
        output_copyfrom_file_name: copy.sql.go
        overrides:
          - { db_type: timestamptz, go_type: time.Time }
          - { db_type: timestamptz, nullable: true, go_type: { import: time, type: Time, pointer: true } }
