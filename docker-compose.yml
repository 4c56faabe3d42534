# Put POSTGRES_PASSWORD, and any of Rubric's settings, in a file named .env beside this one.
name: rubric

x-rubric: &rubric
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://rubric@postgres/rubric?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
  volumes:
    - rubric:/var/lib/rubric
  depends_on:
    postgres:
      condition: service_healthy
  healthcheck:
    test: [CMD, curl, -fsS, "http://127.0.0.1:9090/readyz"]
    interval: 10s
    timeout: 5s
    start_period: 60s

services:
  app:
    <<: *rubric
    command: [serve]
    ports:
      - 127.0.0.1:8080:8080

  worker:
    <<: *rubric
    command: [worker]

  postgres:
    image: pgvector/pgvector:0.8.1-pg18
    restart: unless-stopped
    shm_size: 2g # a parallel index build needs maintenance_work_mem of it
    # Statements and their errors can quote clinical text, so they stay out of the log.
    command:
      - postgres
      - --log_min_messages=log
      - --log_min_error_statement=panic
      - --max_connections=300
      - --shared_buffers=256MB
      - --maintenance_work_mem=1GB
      - --client_connection_check_interval=2s
      - --jit=off
    environment:
      POSTGRES_USER: rubric
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, rubric]
      interval: 5s
      timeout: 5s
      retries: 12

volumes:
  postgres:
  rubric:
