redis: ${env.REDIS_URL}
listen: { host: 0.0.0.0, public_url: https://mcp.example.com }
apis:
  zoo: { openapi: ./zoo.yaml }
oauth:
  issuer: https://login.example.com
  subscriptions:
    zoo: { rate_limit: 60/minute }
