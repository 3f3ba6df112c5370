# Needs two secrets in .env; docs/operating.md shows how to make them.
services:
  cornerpoint:
    build: .
    environment:
      CORNERPOINT_API_KEY: ${CORNERPOINT_API_KEY:?set it in .env}
      CORNERPOINT_DATABASE_URL: postgresql://cornerpoint@postgres/cornerpoint
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    ports:
      - 127.0.0.1:8000:8000 # Other machines come through a proxy that adds TLS.
    volumes:
      - kernels:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 1m
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: cornerpoint
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - cases:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cornerpoint]
      interval: 5s
    restart: unless-stopped

volumes:
  cases:
  kernels:
