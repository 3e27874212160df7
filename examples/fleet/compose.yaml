# Two proxyd nodes behind nginx, sharing one Valkey. See docs/fleet.md.
name: proxyd-fleet

x-node: &node
  build: ../..
  restart: unless-stopped
  stop_grace_period: 135s # longer than --drain-timeout, so that open replies finish
  depends_on: [store]
  networks: [default, store]
  environment:
    ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:?}
    PROXYD_TEAM_KEY: ${PROXYD_TEAM_KEY:?}
    PROXYD_ADMIN_KEY: ${PROXYD_ADMIN_KEY:?}

services:
  balancer:
    image: nginx:1.28-alpine
    restart: unless-stopped
    depends_on: [node-a, node-b]
    ports: ["127.0.0.1:4040:4040"]
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro"]

  # The config's folder is mounted, not the file, so that the nodes see an editor's save.
  node-a:
    <<: *node
    hostname: node-a
    volumes: ["./:/etc/proxyd:ro", "node-a:/var/lib/proxyd"]

  node-b:
    <<: *node
    hostname: node-b
    volumes: ["./:/etc/proxyd:ro", "node-b:/var/lib/proxyd"]

  store:
    image: valkey/valkey:9-alpine
    restart: unless-stopped
    command: [valkey-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    networks: [store]
    volumes: ["store:/data"]

networks:
  store: {internal: true} # the store has no password, so only the nodes may reach it

volumes:
  node-a:
  node-b:
  store:
