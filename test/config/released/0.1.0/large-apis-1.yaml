apis:
  zoo: { openapi: ./zoo.yaml }
servers:
  zoo:
    discovery: search
    instructions: The birds of our zoo. Search before you call. # replaces the generated text
    max_result_size: 40000 # characters
    tools:
      list_birds:
        pinned: true # listed beside the four
        select: "birds[*].{id: id, name: name}" # always applied; the tool then has no outputSchema
