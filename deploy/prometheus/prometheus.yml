# Scrapes services that run under `gcblame serve`. Merge it into your own configuration.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - gcblame.rules.yml

scrape_configs:
  # One job for the whole fleet, and a `service` label for each group of like processes.
  - job_name: gcblame
    static_configs:
      - targets: ["127.0.0.1:9464"]
        labels: {service: example}
