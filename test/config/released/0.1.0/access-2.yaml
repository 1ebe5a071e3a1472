listen: { host: 0.0.0.0, public_url: https://mcp.example.com }
apis:
  zoo: { openapi: ./zoo.yaml }
servers:
  zoo:
    tools:
      feed: { scopes: [write] }
oauth:
  issuer: https://login.example.com
  subscriptions:
    zoo: { rate_limit: 60/minute }
consumers:
  keeper-bot:
    client_ids: [keeper]
    subscriptions:
      zoo: { scopes: [write], rate_limit: 600/minute }
