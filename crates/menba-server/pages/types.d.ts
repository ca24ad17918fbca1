// The members of the API's answers that the pages read. `openapi.yaml` describes them all.

type Child = Node | string | null | undefined | false | Child[];
type Query = Record<string, string | number | string[] | null | undefined>;
type Pairs = [string, string][];
type Piece = [side: string, text: string];

interface Route {
  page: string;
  params: URLSearchParams;
  scope: Query;
  session: Session;
  /** False once a later click has overtaken it. */
  isCurrent: () => boolean;
}
interface Member {
  name: string;
  key: string;
  roles: string[];
}
interface Session {
  ledger: boolean;
  member: Member | null;
}
interface Scope {
  kind: string;
  project: string;
  release?: string;
  candidate?: string;
  retracted?: string;
  withdrawals?: { file: string | null; count: number | null; cause: string }[];
}
interface Catalog {
  project: string;
  releases: string[];
  release_count: number;
  candidates: {
    id: string;
    name: string;
    frozen: string;
    blocking: number;
    state: string;
    published_as: string[];
  }[];
  candidate_count: number;
  selection: string | null;
}
interface Place {
  file: string;
  row: number;
  key: string[];
}
interface RecordInfo extends Place {
  id: string | null;
  sha256: string | null;
  values: Map<string, string | null> | null;
  withdrawn?: true;
}
interface Listing {
  scope: Scope;
  file: string;
  key_fields: string[];
  count: number;
  records: RecordInfo[];
  exclusions?: { row: number; excluded: Dropped[] }[];
}
interface Search {
  scope: Scope;
  count: number;
  files: { file: string; count: number }[];
  records: (RecordInfo & { fields: string[] })[];
}
interface Assertion {
  kind: string;
  reason: string;
  statement?: string;
}
interface TextRange {
  field: string;
  start: number;
  end: number;
}
interface Passage extends TextRange {
  before: string;
  text: string;
  after: string;
}
interface Lineage extends RecordInfo {
  shard?: string;
  line?: number;
  spans?: TextRange[];
  passages?: Passage[];
  run?: { step: string };
  from?: Branch[];
  context?: { fields: string[]; file: string }[];
  restricted?: { id: string }[];
  asserted?: Assertion[];
  continues?: { release: string; record: Lineage | null };
  repeated?: boolean;
}
interface Branch {
  file: string;
  source: string | null;
  class: string | null;
  basis: string;
  assurance: string;
  trial: { verdict: string; records?: number; why?: string } | null;
  copies: Pairs;
  whole: boolean;
  count: number;
  records: Lineage[];
}
interface Trace {
  scope: Scope;
  records: Lineage[];
}
interface Dropped extends Place {
  step: string;
  reason: string;
  note: string | null;
  rule?: string;
  unchecked?: true;
  representative: Place | null;
}
interface Explained extends Place {
  uncited?: Passage[];
  used_by: (Place & { path: { step: string | null }[] })[];
  used_by_count: number;
  excluded: Dropped[];
  unaccounted: { step: string }[];
}
interface Intake {
  file: string;
  records: number;
  by_record: boolean;
  kept: number;
  unaccounted: number;
  excluded: { reason: string; count: number; notes: string[] }[];
}
interface Step {
  step: string;
  kind: string;
  inputs: Intake[];
  outputs: string[];
  restricted: string[];
}
interface FileInfo {
  name: string;
  key: string[];
  records: number;
  held: number;
  format: string;
  paths?: string[];
  final: boolean;
  source: string | null;
}
interface Source {
  class: string;
  name: string | null;
  url: string | null;
  version: string | null;
  license: string | null;
  license_fields?: string[];
  attribution: string | null;
  import: string | null;
  files: string[];
}
interface Blocker {
  file: string | null;
  row: number | null;
  key: string[];
  cause: string;
  cure: string;
}
interface Summary {
  scope: Scope;
  name: string | null;
  license: string | null;
  sources: Source[];
  files: FileInfo[];
  steps: Step[];
  publishable?: boolean;
  totals: Record<
    "source_records" | "final_records" | "excluded" | "unaccounted" | "undisclosed_sources",
    number
  >;
  limitation_meanings: { code: string; meaning: string }[];
  lineage: { step: string; summary: string }[];
  blocking?: Record<string, { count: number; items: Blocker[] }>;
  validator?: string;
  public_root?: string;
  private_root?: string;
}
interface Diagram {
  width: number;
  height: number;
  nodes: {
    kind: string;
    name: string;
    label: string;
    detail: string;
    x: number;
    y: number;
    width: number;
    height: number;
  }[];
  edges: { whole: boolean; path: string }[];
}
interface FieldChange {
  field: string;
  before: string | null;
  after: string | null;
}
interface Change extends RecordInfo {
  causes: string[];
  fields: FieldChange[];
}
interface Diff {
  to: Scope;
  files: { unchanged: number }[];
  steps: {
    step: string;
    change: string;
    code: boolean;
    rules: boolean;
    environment?: unknown[];
    curation?: boolean;
  }[];
  marks: Piece[][];
  added: Change[];
  removed: Change[];
  changed: Change[];
  added_count: number;
  removed_count: number;
  changed_count: number;
}
interface Proposal {
  id: string;
  revision: number;
  status: string;
  reason: string;
  author: string;
  actions: number;
  files: string[];
  reviews: { reviewer: string; verdict: string; time: string; counts: boolean }[];
  counts: Record<string, number>;
  approvals: number;
  quorum: number;
}
interface ProposedChange {
  ordinal: number;
  kind: string;
  file: string;
  key: string[];
  field: string | null;
  before: string | null;
  after: string | null;
  into: string[] | null;
  values: RecordInfo["values"];
}
interface ProposalDetail extends Proposal {
  changes: ProposedChange[];
  evidence: RecordInfo[];
  matching: number;
  thread: ThreadEntry[];
  marks: Piece[][];
}
interface ThreadEntry {
  act: string;
  revision: number;
  who: string;
  text: string;
  time: string;
}
interface Correction {
  file: string;
  key: string[];
  field: string | null;
  before: string | null;
  after: string | null;
}
interface Suggestion extends Correction {
  id: string;
  generator: string;
  score: string | null;
  kind: string;
  refusal: string | null;
}
interface Conflict extends Correction {
  proposal: string | null;
  cause: string;
}
