apis:
  zoo: { openapi: ./zoo.yaml }
  farm: { openapi: ./farm.yaml, overlays: [./farm.overlay.yaml] }
servers:
  animals:
    apis: { zoo: {}, farm: { read_only: true } }
    tools:
      zoo_list: { name: list_birds }
