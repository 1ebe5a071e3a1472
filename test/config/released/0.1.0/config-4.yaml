apis:
  zoo:
    openapi: https://zoo.example.com/openapi.json
    document_headers: { Authorization: "Bearer ${env.DOCS_TOKEN}" }
    credentials:
      api_key: ${env.ZOO_KEY}
      basic: { username: gateway, password: "${env.ZOO_PASSWORD}" }
      oauth: { client_id: gateway, client_secret: "${env.ZOO_SECRET}" }
