listen: { host: 0.0.0.0 }
apis:
  zoo: { openapi: ./zoo.yaml }
servers:
  zoo:
    tools:
      feed: { scopes: [write], rate_limit: 10/minute }
consumers:
  keeper-bot:
    keys: ["sha256:2c70e12b7a0646f92279f427c7b38e7334d8e5389cff167a1dc30e73f826b683"]
    subscriptions:
      zoo: { scopes: [write], rate_limit: 600/minute }
