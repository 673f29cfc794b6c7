global:
  scrape_interval: 10s
scrape_configs:
  - job_name: ray
    authorization:
      credentials_file: /run/secrets/ray_token
    dns_sd_configs:
      - {names: [head, worker], type: A, port: 8080}
