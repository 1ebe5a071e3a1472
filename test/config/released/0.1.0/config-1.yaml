apis:
  zoo:
    openapi: ./zoo.yaml
    base_url: https://zoo.example.com/v1
    credentials:
      token: ${env.ZOO_TOKEN}
servers:
  zoo:
    apis:
      zoo: { include: ["tag:birds", "GET /nests/**"], exclude: ["POST /birds"] }
    tools:
      feed: { name: feed_bird, rate_limit: 10/minute }
