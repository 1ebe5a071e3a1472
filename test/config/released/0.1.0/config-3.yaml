apis:
  zoo:
    openapi: ./zoo.yaml
    base_url: https://${http_x_region}.zoo.example.com/v1
    allowed_hosts: ["*.zoo.example.com"]
    headers: { X-Tenant: "${http_x_tenant}" }
