listen: { host: 0.0.0.0 }
apis:
  zoo:
    openapi: ./zoo.yaml
    credentials: { key: "${env.ZOO_KEY}" }
consumers:
  my-agent:
    keys: ["sha256:50d858e0985ecc7f60418aaf0cc5ab587f42c2570a884095a9e8ccacd0f6545c"]
    subscriptions: { zoo: { rate_limit: 600/minute } }
