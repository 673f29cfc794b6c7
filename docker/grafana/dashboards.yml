apiVersion: 1
providers:
  - {name: flywill, type: file, options: {path: /var/lib/grafana/dashboards}}
