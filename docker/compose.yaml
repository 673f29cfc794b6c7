# A Ray cluster on one machine, with Prometheus and Grafana. All ports are on loopback.
#   export RAY_AUTH_TOKEN=$(openssl rand -hex 32)
#   docker compose -f docker/compose.yaml up --build
#   ray job submit --address http://127.0.0.1:8265 --working-dir . -- python -m flywill train
# Runs go to the volume `results`. Grafana's user is admin, and its password is the token.
name: flywill

x-ray: &ray
  image: flywill:cpu
  build: {context: .., dockerfile: docker/Dockerfile}
  init: true
  shm_size: 4gb
  environment:
    RAY_AUTH_MODE: token
    RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?set it to a secret of your own}

services:
  head:
    <<: *ray
    # The port can be forwarded only if the dashboard listens on the containers' own network.
    command: >-
      ray start --block --head --num-cpus=0 --dashboard-host=0.0.0.0 --metrics-export-port=8080
    ports: ["127.0.0.1:8265:8265"]
    volumes: ["results:/home/fly/flywill"]
  worker:
    <<: *ray
    command: ray start --block --address=head:6379 --num-cpus=2 --metrics-export-port=8080
    depends_on: [head]
    restart: on-failure
    deploy: {replicas: 2}
  prometheus:
    image: prom/prometheus:v3.5.0
    secrets: [ray_token]
    volumes: ["./prometheus.yml:/etc/prometheus/prometheus.yml:ro"]
  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${RAY_AUTH_TOKEN}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/flywill.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/flywill.yml:ro
      - ./grafana/flywill.json:/var/lib/grafana/dashboards/flywill.json:ro

secrets:
  ray_token: {environment: RAY_AUTH_TOKEN}
volumes:
  results:
