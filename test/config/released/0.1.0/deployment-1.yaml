listen: { host: 0.0.0.0, port: 8080, public_url: https://mcp.example.com }
admin: { host: 0.0.0.0, port: 8081, console: false, metrics_token: "${env.METRICS_TOKEN}" }
redis: ${env.REDIS_URL}
apis:
  zoo: { openapi: ./zoo.yaml }
oauth:
  issuer: https://login.example.com
  subscriptions:
    zoo: { rate_limit: 60/minute }
