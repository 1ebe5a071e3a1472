apis:
  zoo:
    openapi: https://zoo.example.com/openapi.json
    base_url: https://zoo.example.com/v1
    empty_body: json
oauth: { issuer: https://login.example.com }
consumers:
  keeper-app:
    client_ids: [keeper]
    subscriptions:
      zoo: { rate_limit: 1000/minute }
