# Two replicas on one Redis; see docs/hosting.md. Tokens and keys go in .env,
# and towel.yaml and the library in ./home.
name: towel

services:
  towel:
    build: .
    deploy:
      replicas: 2
    env_file: .env
    environment:
      TOWEL_STORE: redis://redis:6379
    volumes:
      - ./home:/data:ro
    ports:
      - 127.0.0.1:4242-4243:4242
    depends_on:
      redis:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 35s # running tools get 25
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  # It has no password, so it publishes no port.
  redis:
    image: redis:7
    command: redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes:
      - redis:/data
    healthcheck:
      test: redis-cli ping | grep PONG # not while it loads its data
      interval: 5s
      start_period: 1m
    restart: unless-stopped

volumes:
  redis:
