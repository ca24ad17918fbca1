openapi: 3.1.0
info:
  title: menba
  version: "1"
  description: >-
    The answers of the `menba` command. Without a token, a caller sees only the public projection of
    published releases. A query needs exactly one scope: `release`, `candidate` or `selection`.
    A parameter that a route does not list is refused. Answers may gain members.
servers: [{ url: /api/v1 }]
security: [{}, { token: [] }]

paths:
  /health:
    get:
      operationId: health
      summary: Whether the server is up
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema: { type: object, required: [status], properties: { status: { const: ok } } }
        default: &refusal { $ref: "#/components/responses/Refusal" }
  /openapi.json:
    get:
      operationId: openapi
      summary: This document
      security: []
      responses:
        "200": { description: The document., content: { application/json: { schema: { type: object } } } }
        default: *refusal
  /session:
    get:
      operationId: session
      summary: Who the token acts for
      responses: &session
        "200": { description: The session., content: { application/json: { schema: { $ref: "#/components/schemas/Session" } } } }
        default: *refusal
    delete:
      operationId: signOut
      summary: Revoke the token of this request
      security: &signed-in [{ token: [] }]
      responses: *session
  /releases:
    get:
      operationId: releases
      summary: The published releases and, with a token, the candidates and the workspace
      parameters:
        - &limit { $ref: "#/components/parameters/limit" }
        - &offset { $ref: "#/components/parameters/offset" }
      responses:
        "200": { description: The scopes., content: { application/json: { schema: { $ref: "#/components/schemas/Catalog" } } } }
        default: *refusal
  /trace:
    get:
      operationId: trace
      summary: From a record back to its runs, source records and assertions
      description: Name the record by `file` with `key` or `row`, or by `id`.
      parameters: &about-a-record
        - &release { $ref: "#/components/parameters/release" }
        - &candidate { $ref: "#/components/parameters/candidate" }
        - &selection { $ref: "#/components/parameters/selection" }
        - &file { $ref: "#/components/parameters/file" }
        - &key { $ref: "#/components/parameters/key" }
        - &row { $ref: "#/components/parameters/row" }
        - &id { $ref: "#/components/parameters/id" }
        - *limit
        - *offset
      responses:
        "200": { description: As `menba trace`., content: { application/json: { schema: { $ref: "#/components/schemas/Trace" } } } }
        default: *refusal
  /search:
    get:
      operationId: search
      summary: The records that hold some text, whatever its letter case and accents
      description: It covers the final outputs and the `bundled` sources, and no restricted, private or withdrawn value.
      parameters:
        - *release
        - *candidate
        - *selection
        - { name: q, in: query, required: true, schema: { type: string, minLength: 1 } }
        - *limit
        - *offset
      responses:
        "200": { description: As `menba search`., content: { application/json: { schema: { $ref: "#/components/schemas/Search" } } } }
        default: *refusal
  /why:
    get:
      operationId: why
      summary: What uses a record or a node, or why a record was left out
      description: Name a record by `file` with `key` or `row`, or any node by `id`.
      parameters: *about-a-record
      responses:
        "200": { description: As `menba why`., content: { application/json: { schema: { $ref: "#/components/schemas/Why" } } } }
        default: *refusal
  /impact:
    get:
      operationId: impact
      summary: From a source or a record forward to output records and releases
      description: >-
        Give `source`, or `file` with `key`, `row` or `keys`, or either with `where`. With the scope
        `selection` it also searches every published release.
      parameters:
        - *release
        - *candidate
        - *selection
        - { name: source, in: query, description: A source or a whole file., schema: { type: string } }
        - *file
        - *key
        - *row
        - { name: keys, in: query, description: Keys of `file`. Tabs part the values of a compound key., schema: { type: array, items: { type: string } } }
        - { name: where, in: query, description: "Tests such as `url:host=example.org`, as `menba withdraw` takes them.", schema: { type: array, items: { type: string } } }
        - *limit
        - *offset
      responses:
        "200": { description: As `menba impact`., content: { application/json: { schema: { $ref: "#/components/schemas/Impact" } } } }
        default: *refusal
  /show:
    get:
      operationId: show
      summary: One node, such as a source occurrence
      description: Name a record by `file` with `key` or `row`, or any node by `id`.
      parameters: [*release, *candidate, *selection, *file, *key, *row, *id]
      responses:
        "200": { description: As `menba show`., content: { application/json: { schema: { $ref: "#/components/schemas/Shown" } } } }
        default: *refusal
  /summary:
    get:
      operationId: summary
      summary: The sources, the flow of records through each step, and the closure report
      parameters: [*release, *candidate, *selection, *limit]
      responses:
        "200": { description: As `menba summary`., content: { application/json: { schema: { $ref: "#/components/schemas/Summary" } } } }
        default: *refusal
  /diff:
    get:
      operationId: diff
      summary: What changed between two releases, and why
      parameters:
        - { name: from, in: query, required: true, schema: &release-name { $ref: "#/components/schemas/ReleaseName" } }
        - { name: to, in: query, required: true, schema: *release-name }
        - &marks
          name: marks
          in: query
          description: Adds `marks`, which cuts each pair of values into pieces that are in `both`, only `before` or only `after`.
          schema: { type: boolean }
        - *limit
        - *offset
      responses:
        "200": { description: As `menba diff`., content: { application/json: { schema: { $ref: "#/components/schemas/Diff" } } } }
        default: *refusal
  /diagram:
    get:
      operationId: diagram
      summary: The pipeline, laid out
      parameters: [*release, *candidate, *selection]
      responses:
        "200": { description: As `menba graph`., content: { application/json: { schema: { $ref: "#/components/schemas/Diagram" } } } }
        default: *refusal
  /records:
    get:
      operationId: records
      summary: A page of a file's records
      parameters: &listing
        - *release
        - *candidate
        - *selection
        - { name: file, in: query, required: true, schema: { type: string } }
        - *key
        - { name: step, in: query, description: With `band`., schema: { type: string } }
        - name: band
          in: query
          description: Only the records that `step` treated so.
          schema:
            enum: [kept, unaccounted, out_of_scope, unused, duplicate, stale, unsafe, unverifiable, rights_blocked, negative_test]
        - { name: left_out, in: query, description: Only the records that reach no final output., schema: { type: boolean } }
        - { name: cited_by, in: query, description: Only the records that `row` of this output cites., schema: { type: string } }
        - *row
        - &q { name: q, in: query, description: Only those with this text in any value., schema: { type: string } }
        - { name: column, in: query, description: One for each `contains`., schema: { type: array, items: { type: string } } }
        - { name: contains, in: query, description: Only those with this text in that column., schema: { type: array, items: { type: string } } }
        - { name: sort, in: query, description: A column. Numbers come before text., schema: { type: string } }
        - { name: descending, in: query, description: With `sort`., schema: { type: boolean } }
        - *limit
        - *offset
      responses:
        "200": { description: The records., content: { application/json: { schema: { $ref: "#/components/schemas/Listing" } } } }
        default: *refusal
  /records.csv:
    get:
      operationId: recordsCsv
      summary: The same page, for a spreadsheet
      description: An apostrophe stands before each value that a spreadsheet would take for a formula.
      parameters: *listing
      responses:
        "200": { description: The records., content: { text/csv: { schema: { type: string } } } }
        default: *refusal
  /file:
    get:
      operationId: file
      summary: One file of a released output
      description: One that holds a withdrawn record is refused with 410.
      parameters:
        - &published { name: release, in: query, required: true, schema: *release-name }
        - { name: path, in: query, required: true, description: One of a summary's `paths`., schema: { type: string } }
      responses:
        "200": { description: Its bytes., content: { application/octet-stream: {} } }
        default: *refusal
  /bundle.tar:
    get:
      operationId: bundle
      summary: The whole bundle, in a folder named as the release
      description: One that holds a withdrawn record is refused with 410.
      parameters: [*published]
      responses:
        "200": { description: A tar archive., content: { application/x-tar: {} } }
        default: *refusal
  /curation/suggestions:
    get:
      operationId: suggestions
      summary: Machines' candidates, the best first
      security: *signed-in
      parameters:
        - { name: status, in: query, schema: { enum: [open, proposed, refused], default: open } }
        - { name: generator, in: query, schema: { type: string } }
        - { name: min_score, in: query, schema: { type: number } }
        - *marks
        - *limit
        - *offset
      responses:
        "200": { description: The answer., content: { application/json: { schema: { type: object, required: [count, suggestions] } } } }
        default: *refusal
  /curation/conflicts:
    get:
      operationId: conflicts
      summary: The applied corrections whose records upstream has changed since
      security: *signed-in
      parameters: [*marks, *limit, *offset]
      responses:
        "200": { description: The answer., content: { application/json: { schema: { type: object, required: [count, conflicts] } } } }
        default: *refusal
  /curation/promote:
    post:
      operationId: promote
      summary: Propose suggestions
      security: *signed-in
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Choose" } } } }
      responses:
        "200": { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Proposal" } } } }
        default: *refusal
  /curation/refuse:
    post:
      operationId: refuse
      summary: Refuse suggestions
      security: *signed-in
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Choose" } } } }
      responses:
        "200": { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Made" } } } }
        default: *refusal
  /curation/comment:
    post:
      operationId: comment
      summary: Add to a proposal's thread
      security: *signed-in
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Say" } } } }
      responses:
        "200": { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Made" } } } }
        default: *refusal
  /curation/proposals:
    get:
      operationId: proposals
      summary: The review queue, newest first
      security: *signed-in
      parameters:
        - { name: status, in: query, schema: &status { enum: [open, accepted, rejected, applied, withdrawn] } }
        - *limit
        - *offset
      responses:
        "200": { description: The answer., content: { application/json: { schema: { $ref: "#/components/schemas/Proposals" } } } }
        default: *refusal
  /curation/proposal:
    get:
      operationId: proposal
      summary: A proposal's changes, with before, after and evidence
      security: *signed-in
      parameters:
        - { name: proposal, in: query, required: true, schema: { type: string, format: uuid } }
        - { name: revision, in: query, description: Refuses any other latest revision., schema: { type: integer, minimum: 0 } }
        - *q
        - { name: kind, in: query, schema: { enum: [set, add, retire, restore, merge] } }
        - *marks
        - *limit
        - *offset
      responses:
        "200": { description: The answer., content: { application/json: { schema: { $ref: "#/components/schemas/ProposalDetail" } } } }
        default: *refusal
  /curation/state:
    get:
      operationId: curationState
      summary: The corrections in force, now or in a curation release
      security: *signed-in
      parameters:
        - *release
        - *limit
        - *offset
      responses:
        "200": { description: The answer., content: { application/json: { schema: { $ref: "#/components/schemas/CurationState" } } } }
        default: *refusal
  /curation/log:
    get:
      operationId: curationLog
      summary: The events of curation
      security: *signed-in
      parameters: [*limit, *offset]
      responses:
        "200": { description: The answer., content: { application/json: { schema: { $ref: "#/components/schemas/Events" } } } }
        default: *refusal
  /curation/propose:
    post:
      operationId: propose
      summary: Freeze a proposal
      security: *signed-in
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Draft" } } } }
      responses:
        "200": { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Proposal" } } } }
        default: *refusal
  /curation/revise:
    post:
      operationId: revise
      summary: Start a new revision, from a draft or by restating the last
      security: *signed-in
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Revise" } } } }
      responses:
        "200": { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Proposal" } } } }
        default: *refusal
  /curation/withdraw:
    post:
      operationId: withdraw
      summary: Withdraw a proposal
      security: *signed-in
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/AboutProposal" } } } }
      responses:
        "200": { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Proposal" } } } }
        default: *refusal
  /curation/text-to-sign:
    post:
      operationId: textToSign
      summary: The text that a reviewer signs for a verdict
      security: *signed-in
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Vote" } } } }
      responses:
        "200": { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/TextToSign" } } } }
        default: *refusal
  /curation/review:
    post:
      operationId: review
      summary: Record a review, with its reviewer's SSHSIG
      security: *signed-in
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/SignedVote" } } } }
      responses:
        "200": { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Made" } } } }
        default: *refusal
  /curation/decide:
    post:
      operationId: decide
      summary: Record the decision of a quorum
      security: *signed-in
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/AboutProposal" } } } }
      responses:
        "200": { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Made" } } } }
        default: *refusal
  /curation/apply:
    post:
      operationId: apply
      summary: Apply an accepted proposal
      security: *signed-in
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/AboutProposal" } } } }
      responses:
        "200": { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Made" } } } }
        default: *refusal
  /curation/release:
    post:
      operationId: curationRelease
      summary: Publish the applied corrections as a curation release
      security: *signed-in
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Publish" } } } }
      responses:
        "200": { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Made" } } } }
        default: *refusal

components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: From `menba token issue`. }

  parameters:
    release: { name: release, in: query, description: A published release., schema: *release-name }
    candidate: { name: candidate, in: query, description: Needs a token., schema: &uuid { type: string, format: uuid } }
    selection:
      name: selection
      in: query
      description: A state of the workspace, as `/releases` names it. Needs a token.
      schema: &digest { type: string, pattern: "^[0-9a-f]{64}$" }
    file: { name: file, in: query, schema: &text { type: string } }
    key: { name: key, in: query, description: One value for each field of the key., schema: &texts { type: array, items: { type: string } } }
    row: { name: row, in: query, schema: &row-number { type: integer, minimum: 1, maximum: 4294967295 } }
    id: { name: id, in: query, schema: *uuid }
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
    offset: { name: offset, in: query, schema: { type: integer, minimum: 0, default: 0 } }

  responses:
    Refusal:
      description: >-
        400 bad input, or no scope; 401 no valid token; 403 the key lacks a role, or the request is
        from another site or for another host; 404 not in this scope; 408 a slow body; 409 refused;
        410 `evidence_unavailable`; 413 a body past 16 MiB; 415 not JSON; 500 `integrity_error`;
        503 the answer took too long, or the data cannot be read.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [code, message, hint]
                properties: { code: *text, message: *text, hint: &maybe-text { type: [string, "null"] } }

  schemas:
    ReleaseName: { type: string, pattern: "^[^@]+@[^@]+$", description: "`NAME@VERSION`" }
    Session:
      type: object
      required: [ledger, member]
      properties:
        ledger: &flag { type: boolean }
        member:
          type: [object, "null"]
          required: [name, key, roles]
          properties: { name: *text, key: *text, roles: { type: array, items: { enum: [admin, approver, reviewer] } } }
    Catalog:
      type: object
      required: [project, releases, release_count, candidates, candidate_count, selection]
      properties:
        project: *text
        releases: *texts
        release_count: &count { type: integer, minimum: 0 }
        candidates:
          type: array
          items:
            type: object
            required: [id, name, frozen, blocking, state, published_as]
            properties: { id: *uuid, state: { enum: [published, current, superseded] }, name: *text, frozen: { type: string, format: date-time }, blocking: *count }
        candidate_count: *count
        selection: *maybe-text
    Runs:
      type: array
      items: { type: object, required: [id, step], properties: { id: *uuid, step: *text } }
    Scope:
      type: object
      required: [kind, project, runs]
      properties:
        kind: { enum: [workspace, candidate, release, bundle], description: "`bundle` is the public projection." }
        project: *text
        release: *text
        candidate: *uuid
        selection: *digest
        runs: &runs { $ref: "#/components/schemas/Runs" }
        retracted: { type: string, description: When the release was retracted. }
        withdrawals:
          type: array
          items:
            type: object
            required: [file, count, cause]
            properties: { file: *maybe-text, count: &maybe-count { type: [integer, "null"] }, cause: *text }
    Record:
      type: object
      required: [id, file, row, key, sha256, values]
      properties:
        id: &maybe-id { type: [string, "null"], format: uuid }
        file: *text
        row: *row-number
        key: *texts
        sha256: *maybe-text
        values: &values { type: [object, "null"], additionalProperties: *maybe-text }
        withdrawn: { const: true, description: "It has only its file and row: it is withdrawn, or was made from a record that is." }
        erased: { type: string, format: uuid, description: The erasure that took it. }
    Assertions:
      type: array
      items: { type: object, required: [id, kind, reason], properties: { id: *uuid, kind: *text, reason: *text, statement: *text } }
    Lineage:
      allOf: [&record { $ref: "#/components/schemas/Record" }]
      properties:
        shard: *text
        line: *count
        spans: &spans
          type: array
          description: Ranges of its text, in characters from 0, the end exclusive.
          items: { type: object, required: [field, start, end], properties: { field: *text, start: *count, end: *count } }
        passages: &passages
          type: array
          items: { type: object, required: [field, start, end, before, text, after] }
        from:
          type: array
          items:
            type: object
            required: [file, role, basis, copies, whole, count, records]
            properties:
              file: *text
              role: *text
              basis: { enum: [match, position, reported, experiment, curation, whole, undeclared] }
              assurance: { enum: [declared, checked, confirmed] }
              trial: { type: [object, "null"], required: [verdict] }
              copies: { type: array, items: *texts }
              whole: *flag
              count: *count
              records: { type: array, items: &lineage { $ref: "#/components/schemas/Lineage" } }
        context: { type: array, items: { type: object, required: [fields, file] } }
        asserted: &assertions { $ref: "#/components/schemas/Assertions" }
        continues: { type: object, required: [release, manifest, record] }
    Terminal:
      description: Restricted evidence in the public projection has only `id`, `role` and `class`.
      type: object
      required: [id, role, class]
      properties:
        id: *maybe-id
        role: *text
        class: &class { enum: [bundled, referenced, restricted] }
        source: *maybe-text
        file: *text
        row: *maybe-count
        key: *texts
        sha256: *maybe-text
        basis: *maybe-text
        exact: *flag
        shard: *text
        line: *count
        spans: *spans
        passages: *passages
        values: *values
        release: *text
    Trace:
      type: object
      required: [scope, count, records]
      properties:
        scope: &scope { $ref: "#/components/schemas/Scope" }
        count: *count
        records:
          type: array
          items:
            allOf: [*lineage]
            required: [runs, sources, source_count, assertions]
            properties:
              runs: *runs
              sources: { type: array, items: { $ref: "#/components/schemas/Terminal" } }
              source_count: *count
              assertions: *assertions
    Uses:
      type: array
      items:
        allOf: [*record]
        required: [path]
        properties:
          path: { type: array, items: { type: object, required: [file, row, key, step, run, role, basis] } }
    Node: { type: object, required: [id, node], properties: { id: *uuid, node: *text } }
    Why:
      type: object
      required: [scope, count, records]
      properties:
        scope: *scope
        count: *count
        records:
          type: array
          items:
            allOf: [*record]
            required: [used_by, used_by_count, excluded, excluded_count, unaccounted, fixtures]
            properties:
              used_by: &uses { $ref: "#/components/schemas/Uses" }
              used_by_count: *count
              excluded:
                type: array
                items:
                  type: object
                  required: [step, reason, file, row, of]
                  properties: { step: *text, reason: *text, file: *text, row: *row-number, of: *maybe-count }
              excluded_count: *count
              uncited: *passages
        node: &node { $ref: "#/components/schemas/Node" }
        used_by: *uses
        used_by_count: *count
        bound_as: *texts
    Impact:
      type: object
      required: [scope, records, missing, duplicates, outputs, releases, affected, unsearched]
      properties:
        scope: *scope
        records: *count
        missing: { type: array, items: *texts }
        outputs: &reached
          type: array
          items:
            type: object
            required: [file, final, count, of, rows, keys]
            properties:
              file: *text
              final: *flag
              count: *count
              of: *count
              rows: { type: array, items: *row-number }
              keys: { type: array, items: *texts }
        duplicates: *reached
        releases: *texts
        affected: { type: array, items: { type: object, required: [release, outputs], properties: { release: *text, outputs: *reached } } }
        unsearched: *texts
    Shown: { allOf: [*node], required: [scope], properties: { scope: *scope } }
    Summary:
      type: object
      required: [scope, name, license, totals, sources, files, steps, assertions, envelope]
      properties:
        scope: *scope
        name: *maybe-text
        license: *maybe-text
        sources:
          type: array
          items: { type: object, required: [id, class, name, license, attribution, files], properties: { id: *uuid, class: *class, files: *texts } }
        files:
          type: array
          items:
            type: object
            required: [id, name, format, key, records, held, sha256, final]
            properties: { name: *text, key: *texts, records: *count, held: *count, sha256: *digest, final: *flag }
        steps:
          type: array
          items:
            type: object
            required: [step, run, kind, inputs, outputs, links]
            properties:
              outputs: *texts
              inputs:
                type: array
                items:
                  type: object
                  required: [file, records, by_record, kept, excluded, unaccounted]
                  properties:
                    kept: *count
                    unaccounted: *count
                    excluded: { type: array, items: { type: object, required: [reason, count, notes] } }
        assertions: *assertions
        envelope: { type: array, items: *node }
        publishable: *flag
        limitations: *texts
        blocking:
          type: object
          minProperties: 13
          additionalProperties:
            type: object
            required: [count, items]
            properties:
              count: *count
              items: { type: array, items: { type: object, required: [file, row, key, cause, cure] } }
        public_root: *digest
        private_root: *digest
    Changes:
      type: array
      items:
        allOf: [*record]
        required: [cause, causes, fields]
        properties:
          cause: *text
          causes: *texts
          fields: { type: array, items: { type: object, required: [field, before, after] } }
    Diff:
      type: object
      required: [from, to, files, steps, added, removed, changed, added_count, removed_count, changed_count, causes]
      properties:
        from: *scope
        to: *scope
        added: &changes { $ref: "#/components/schemas/Changes" }
        removed: *changes
        changed: *changes
        added_count: *count
        removed_count: *count
        changed_count: *count
        causes: { type: object, additionalProperties: *count }
    Diagram:
      type: object
      required: [width, height, nodes, edges]
      properties:
        nodes: { type: array, items: { type: object, required: [kind, name, label, detail, x, "y", width, height] } }
        edges: { type: array, items: { type: object, required: [from, to, whole, path] } }
    Listing:
      type: object
      required: [scope, file, key_fields, count, records]
      properties:
        scope: *scope
        file: *text
        key_fields: *texts
        count: *count
        records: { type: array, items: *record }
        exclusions: { type: array, items: { type: object, required: [row, excluded] } }
    Search:
      type: object
      required: [scope, count, files, records]
      properties:
        scope: *scope
        count: *count
        files: { type: array, items: { type: object, required: [file, count] } }
        records: { type: array, items: { allOf: [*record], required: [fields], properties: { fields: *texts } } }
    Choose:
      type: object
      required: [reason]
      additionalProperties: false
      properties: { ids: { type: array, items: *uuid }, generator: *maybe-text, min_score: { type: [number, "null"] }, reason: *text }
    Say:
      type: object
      required: [proposal, text]
      additionalProperties: false
      properties:
        proposal: *uuid
        revision: &read { type: [integer, "null"], minimum: 0, description: The revision that was read. Any other latest one is refused. }
        text: *text
    Draft:
      description: The members of a proposal file.
      type: object
      required: [reason, actions]
      properties: { reason: {}, actions: {}, evidence: {} }
      examples:
        - reason: The gazetteer spells it with a dotted capital
          actions: [{ set: { file: out/regions.csv, key: TR-34, field: name, value: İstanbul } }]
          evidence: [{ file: raw/gazetteer.csv, key: "34" }]
    AboutProposal: { type: object, required: [proposal], additionalProperties: false, properties: { proposal: *uuid, revision: *read } }
    Revise:
      type: object
      required: [proposal]
      additionalProperties: false
      properties:
        proposal: *uuid
        revision: *read
        draft: { oneOf: [{ $ref: "#/components/schemas/Draft" }, { type: "null" }] }
        amend:
          description: In place of `draft`, edits to the latest revision. Actions are named by their `ordinal`.
          type: [object, "null"]
          additionalProperties: false
          properties: { reason: *maybe-text, drop: { type: array, items: *count }, values: { type: object, additionalProperties: *text } }
    Vote:
      type: object
      required: [proposal, revision, verdict]
      additionalProperties: false
      properties: { proposal: *uuid, revision: *count, verdict: &verdict { enum: [approved, rejected] }, comment: *text, signature: *maybe-text }
    SignedVote: { allOf: [{ $ref: "#/components/schemas/Vote" }], required: [signature], properties: { signature: *text } }
    Publish: { type: object, required: [release], additionalProperties: false, properties: { release: *release-name } }
    TextToSign: { type: object, required: [namespace, text], properties: { namespace: *text, text: *text } }
    Made: { description: As the `menba curate` command of that name., type: object, required: [id], properties: { id: *uuid } }
    Proposal:
      type: object
      required: [id, revision, status, reason, author, actions, files, reviews, approvals, quorum, decision]
      properties:
        id: *uuid
        revision: *count
        status: *status
        reason: *text
        actions: *count
        files: *texts
        reviews:
          type: array
          items: { type: object, required: [reviewer, verdict, comment, counts], properties: { verdict: *verdict } }
        approvals: *count
        quorum: *count
    Proposals:
      type: object
      required: [count, proposals]
      properties: { count: *count, proposals: { type: array, items: &proposal { $ref: "#/components/schemas/Proposal" } } }
    ProposalDetail:
      allOf: [*proposal]
      required: [matching, changes, evidence, thread]
      properties:
        changes: { type: array, items: { type: object, required: [kind, file, key, field, before, after, into, values] } }
        evidence: { type: array, items: { type: object, required: [id, file, row, key, values] } }
    CurationState: { type: object, required: [count, records], properties: { count: *count, records: { type: array } } }
    Events:
      type: object
      required: [count, events]
      properties: { count: *count, events: { type: array, items: { type: object, required: [id, sequence, kind, actor] } } }
