menba: 1
project: springs

# The data is invented for this demo.
sources:
  survey:
    license: CC-BY-4.0
    attribution: The menba demo's spring survey
    evidence: bundled
    files:
      raw/springs.csv: { key: id }
  map:
    license: CC0-1.0
    evidence: bundled
    files:
      raw/valleys.csv: { key: id }

steps:
  join:
    run: sh join.sh
    code: [join.sh]
    trial: on # needed only with unconfined_run
    inputs: [raw/springs.csv, raw/valleys.csv]
    outputs:
      out/springs.csv:
        key: id
        from:
          raw/springs.csv: { match: { id: id }, copies: { name: name, flow: flow } }
          raw/valleys.csv: { match: { valley: id }, copies: { valley_name: name } }
    excluded:
      raw/springs.csv:
        - { reason: out_of_scope, where: { state: dry } }
        - { reason: unverifiable, where: { flow: { empty: true } }, note: never measured }

releases:
  springs:
    license: CC-BY-4.0
    outputs: [out/springs.csv]
    limitations: [unconfined_run] # needed only where the system has no sandbox
