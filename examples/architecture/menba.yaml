menba: 1
project: library-architecture

sources:
  models:
    license: CC0-1.0
    attribution: Models made up for this example
    evidence: bundled
    files:
      catalog/*.yaml: { key: [kind, /metadata/name] }
      lending.bpmn: { key: id }

steps:
  catalog:
    run: menba arch convert backstage catalog --base-iri https://example.org/kg/ --model-id library -o out/catalog.trig
    inputs: [catalog/*.yaml]
    outputs:
      out/catalog.trig:
        context: [content]
        from:
          catalog/*.yaml: { by: reported }
      out/catalog.concepts.jsonl:
        key: iri
        context: [line]
        from:
          catalog/*.yaml: { by: reported }
  lending:
    run: menba arch convert bpmn lending.bpmn --include-di --base-iri https://example.org/kg/ --model-id library -o out/lending.trig
    inputs: [lending.bpmn]
    outputs:
      out/lending.trig:
        context: [content]
        from:
          lending.bpmn: { by: reported }
      out/lending.concepts.jsonl:
        key: iri
        context: [line]
        from:
          lending.bpmn: { by: reported }

releases:
  graphs:
    license: CC0-1.0
    require: records
    outputs:
      - out/catalog.trig
      - out/catalog.concepts.jsonl
      - out/lending.trig
      - out/lending.concepts.jsonl
