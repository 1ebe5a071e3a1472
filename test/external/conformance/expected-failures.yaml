# What the conformance suite tests and a REST API does not offer. An entry is a scenario, or scenario:check.
# A failure that is not listed fails the test, and so does an entry that no longer fails.
server:
  # Resources. An operation is a tool, so the server declares that capability alone.
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
  - sep-2164-resource-not-found
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints

  # Prompts and their completion. An OpenAPI document has none.
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - completion-complete
  - caching:sep-2549-prompts-list-caching-hints

  # Log messages and progress. A REST call reports progress only for a stream.
  - logging-set-level
  - tools-call-with-logging
  - tools-call-with-progress

  # Sampling, elicitation and roots. An operation asks its client nothing, so it needs no capability of theirs.
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  - input-required-result-basic-elicitation
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-request-state
  - input-required-result-multiple-input-requests
  - input-required-result-multi-round
  - input-required-result-missing-input-response
  - input-required-result-non-tool-request
  - input-required-result-result-type
  - input-required-result-tampered-state
  - input-required-result-capability-check
  - input-required-result-ignore-extra-params
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream

  # An image and a resource in one result. An HTTP answer has one body.
  - tools-call-mixed-content

  # Schemas passed on as written, with $schema and $anchor. They are rewritten into a form that every client accepts.
  - json-schema-2020-12

  # Arguments mirrored into Mcp-Param headers. No tool asks for that.
  - http-custom-header-server-validation
