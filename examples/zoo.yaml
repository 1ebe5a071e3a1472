openapi: 3.1.0
info: { title: Zoo, version: "1.0" }
servers: [{ url: "https://zoo.example.com/v1" }]
security: [{ key: [] }]
paths:
  /birds:
    get:
      operationId: list_birds
      summary: List the birds
      parameters:
        - { name: diet, in: query, explode: false, schema: { type: array, items: { type: string } } }
      responses:
        "200": { description: The birds. }
    post:
      operationId: add_bird
      summary: Add a bird
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Bird" }
      responses:
        "201": { description: It was added. }
  /birds/{id}:
    get:
      operationId: get_bird
      summary: Get one bird
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer } }
      responses:
        "200":
          description: The bird.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Bird" }
components:
  securitySchemes:
    key: { type: apiKey, in: header, name: X-Key }
  schemas:
    Bird:
      type: object
      required: [name]
      properties:
        id: { type: integer, readOnly: true }
        name: { type: string }
