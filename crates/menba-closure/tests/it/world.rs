//! Private graphs built by hand, with their evidence in memory.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use menba_closure::graph::*;
use menba_closure::{Bundle, Checked, Evidence, Report, Request, Sink};
use menba_model::vocabulary::*;
use menba_model::{ArtifactId, AssertionId, Digest, Error, FileId, Id, Result, RunId, SourceId};
use menba_records::{Bytes, Dataset, LineageTable, Profile, Record, RecordSet, Row, Shard};

#[derive(Default)]
pub struct Store(pub Mutex<HashMap<Digest, Arc<Vec<u8>>>>);

impl Sink for Store {
    fn put(&self, source: &dyn menba_records::ByteSource) -> Result<Digest> {
        let mut bytes = vec![0; source.size() as usize];
        source.read_at(0, &mut bytes)?;
        let digest = Digest::of(&bytes);
        self.0.lock().unwrap().insert(digest, Arc::new(bytes));
        Ok(digest)
    }

    fn get(&self, sha256: Digest) -> Result<Bytes> {
        let bytes = self.0.lock().unwrap().get(&sha256).cloned();
        Ok(bytes.ok_or_else(|| Error::integrity("no such blob"))?)
    }
}

impl Evidence for Store {
    fn set(&self, members: &Members) -> Result<Arc<RecordSet>> {
        RecordSet::from_blob(self.get(members.blob.unwrap())?).map(Arc::new)
    }

    fn table(&self, members: &Members) -> Result<Arc<LineageTable>> {
        LineageTable::open(self.get(members.blob.unwrap())?).map(Arc::new)
    }

    fn records(&self, file: &File, rows: &[Row]) -> Result<Vec<Record>> {
        self.dataset(file)?.records(rows)
    }

    fn find(&self, file: &File, key: &[String]) -> Result<Vec<Row>> {
        self.dataset(file)?.find(key)
    }

    fn dataset(&self, file: &File) -> Result<Arc<Dataset>> {
        let shard = |part: &Part| {
            Ok(Shard {
                path: part.path.clone(),
                bytes: self.get(part.sha256)?,
                index: None,
            })
        };
        let shards = file.parts.iter().map(shard).collect::<Result<_>>()?;
        Ok(Arc::new(Dataset::new(
            &file.name,
            file.profile.clone(),
            shards,
        )))
    }
}

/// How an output depends on an input.
#[derive(Clone, Debug)]
pub enum Rule {
    Edges(Vec<(Row, Row)>),
    Whole,
    Nothing,
}

/// An output's rule for each input, by name.
type Rules<'a> = Vec<(&'a str, Rule)>;

pub fn edges(pairs: &[(Row, Row)]) -> Rule {
    Rule::Edges(pairs.to_vec())
}

/// The key of a record of a file that [`World`] made up.
pub fn key(name: &str, row: Row) -> String {
    format!(
        "{}-{row}",
        name.trim_end_matches(".csv").rsplit('/').next().unwrap()
    )
}

fn table_text(name: &str, records: Row) -> String {
    let line = |row| format!("{0},value of {0}\n", key(name, row));
    format!("key,value\n{}", (1..=records).map(line).collect::<String>())
}

pub struct World {
    pub graph: Graph,
    pub store: Store,
}

impl World {
    pub fn new() -> Self {
        let release = Release {
            name: "atlas".into(),
            license: Some("CC0-1.0".into()),
            ..Release::default()
        };
        let graph = Graph {
            project: "world".into(),
            release: Some(release),
            ..Graph::default()
        };
        Self {
            graph,
            store: Store::default(),
        }
    }

    /// `raw/a.csv` (6) → `work/b.csv` (4) → `out/c.csv` (3), which also cites `raw/codes.csv` (3).
    /// Row 4 of `work/b.csv`, and so row 5 of `raw/a.csv`, reaches no released record.
    pub fn chain(class: EvidenceClass) -> Self {
        let mut world = Self::new();
        world.source("raw/a.csv", class, 6);
        world.source("raw/codes.csv", EvidenceClass::Referenced, 3);
        world.step(
            "first",
            "work/b.csv",
            4,
            &[(
                "raw/a.csv",
                edges(&[(1, 1), (2, 2), (2, 3), (3, 4), (4, 5)]),
            )],
        );
        let from = [
            ("work/b.csv", edges(&[(1, 1), (2, 2), (3, 3)])),
            ("raw/codes.csv", edges(&[(1, 2), (2, 2)])),
        ];
        world.step("second", "out/c.csv", 3, &from);
        world.release_file("out/c.csv");
        world
    }

    pub fn plain() -> Self {
        Self::chain(EvidenceClass::Bundled)
    }

    pub fn set(&self, rows: impl IntoIterator<Item = Row>) -> Members {
        let set: RecordSet = rows.into_iter().collect();
        Members {
            count: set.count(),
            root: set.root(),
            blob: self.store.put(&set.to_blob()).ok(),
        }
    }

    pub fn table(&self, pairs: &[(Row, Row)]) -> Members {
        let table = LineageTable::from_pairs(pairs.iter().copied());
        let blob = self.store.put(&table.to_blob().unwrap()).ok();
        Members {
            count: table.count(),
            root: table.root().unwrap(),
            blob,
        }
    }

    fn add_file(&mut self, name: &str, profile: Profile, bytes: &[u8], origin: Origin) -> FileId {
        let (artifact, sha256, size) = (
            ArtifactId::fresh(),
            self.store.put(&bytes.to_vec()).unwrap(),
            bytes.len() as u64,
        );
        let part = Part {
            executable: false,
            path: name.into(),
            sha256,
            size,
            records: 0,
            index: None,
        };
        let id = File::id_of(artifact, &profile);
        let mut file = File {
            id,
            artifact,
            name: name.into(),
            origin,
            profile,
            sha256,
            size,
            records: 0,
            parts: vec![part],
        };
        file.records = self.store.dataset(&file).unwrap().count().unwrap();
        file.parts[0].records = file.records;
        self.graph.files.push(file);
        id
    }

    fn keyed(name: &str) -> Profile {
        Profile {
            key: vec!["key".into()],
            ..Profile::for_path(name)
        }
    }

    pub fn source(&mut self, name: &str, class: EvidenceClass, records: Row) {
        self.source_of(
            name,
            class,
            Self::keyed(name),
            table_text(name, records).as_bytes(),
        );
    }

    pub fn source_of(&mut self, name: &str, class: EvidenceClass, profile: Profile, bytes: &[u8]) {
        let source = SourceId::fresh();
        self.graph.sources.push(Source {
            id: source,
            class,
            system: Some(Id::fresh()),
            name: Some(key(name, 0)),
            url: Some(format!("https://example.org/{name}")),
            version: None,
            license: Some("CC0-1.0".into()),
            attribution: Some("The makers".into()),
            commit: None,
            import: None,
            inherits: None,
        });
        let origin = SourceOrigin {
            source,
            class,
            retention: Retention::Retained,
            private: vec![],
            license_field: None,
        };
        self.add_file(name, profile, bytes, Origin::Source(origin));
    }

    pub fn step(&mut self, step: &str, output: &str, records: Row, from: &[(&str, Rule)]) {
        self.step_of(
            step,
            &[(output, table_text(output, records), from.to_vec())],
        );
    }

    pub fn forked_step(&mut self, step: &str, outputs: &[(&str, Row, Rules<'_>)]) {
        let outputs = outputs
            .iter()
            .map(|(name, records, from)| (*name, table_text(name, *records), from.clone()));
        self.step_of(step, &outputs.collect::<Vec<_>>());
    }

    /// Each output names the same inputs. What none of them cites is excluded as unused.
    pub fn step_of(&mut self, step: &str, outputs: &[(&str, String, Rules<'_>)]) {
        let inputs: Vec<&str> = outputs[0].2.iter().map(|(input, _)| *input).collect();
        let id = self.add_run(step, RunKind::Transformation, &inputs);
        let mut cited: BTreeMap<&str, RecordSet> = BTreeMap::new();
        for (name, text, from) in outputs {
            let origin = Origin::Output(OutputOrigin {
                run: id,
                entity: (*name).into(),
                editorial: None,
            });
            let output = self.add_file(name, Self::keyed(name), text.as_bytes(), origin);
            self.run(step).outputs.push(output);
            for (input, rule) in from {
                let (basis, edges) = match rule {
                    Rule::Edges(pairs) => {
                        cited
                            .entry(input)
                            .or_default()
                            .extend(pairs.iter().map(|pair| pair.1));
                        (Basis::Match, Some(self.table(pairs)))
                    }
                    Rule::Whole => (Basis::Whole, None),
                    Rule::Nothing => (Basis::None, None),
                };
                let link = Link {
                    spans: Vec::new(),
                    output,
                    input: self.id(input),
                    role: Role::DirectSource,
                    basis,
                    edges,
                    copies: vec![],
                    compares: None,
                    via: None,
                    context: Vec::new(),
                    trial: None,
                };
                self.run(step).account.links.push(link);
            }
        }
        for (input, cited) in cited {
            let rest = &RecordSet::all(self.file(input).records) - &cited;
            let partition = Partition {
                input: self.id(input),
                included: self.set(cited.iter()),
                excluded: vec![self.exclusion(ExclusionReason::Unused, rest.iter())],
            };
            self.run(step).account.partitions.push(partition);
        }
        self.seal(step);
    }

    pub fn add_run(&mut self, step: &str, kind: RunKind, inputs: &[&str]) -> RunId {
        let id = RunId::fresh();
        self.graph.runs.push(Run {
            id,
            step: step.into(),
            kind,
            status: TerminalStatus::Succeeded,
            executor: ExecutorClass::Command,
            reuses: None,
            sandbox: Some(SandboxLevel::Full),
            deterministic: true,
            inputs: inputs
                .iter()
                .map(|name| RunInput {
                    file: self.id(name),
                    withheld: None,
                })
                .collect(),
            outputs: vec![],
            seal: None,
            account: Account {
                evaluation: Some(RunId::fresh()),
                ..Account::default()
            },
        });
        self.seal(step);
        id
    }

    pub fn seal(&mut self, step: &str) {
        let run = self.run(step).clone();
        let artifact = |id: FileId| {
            self.graph
                .file(id)
                .map(|file| (file.artifact, file.sha256))
                .unwrap()
        };
        self.run(step).seal = Some(RunSeal {
            recipe: None,
            environment: None,
            contract: Id::fresh(),
            execution: Digest::of(b"execution"),
            rules: Digest::of(b"rules"),
            input_root: RunSeal::root_of(run.inputs.iter().map(|input| artifact(input.file))),
            output_root: RunSeal::root_of(run.outputs.iter().copied().map(artifact)),
            code: vec![Digest::of(b"code")],
            reports: vec![],
        });
    }

    pub fn exclusion(
        &self,
        reason: ExclusionReason,
        rows: impl IntoIterator<Item = Row>,
    ) -> Exclusion {
        Exclusion {
            reason,
            rows: self.set(rows),
            of: None,
            assertion: None,
            note: Some("a private note".into()),
            rule: None,
            unchecked: false,
        }
    }

    pub fn assertion(&mut self) -> AssertionId {
        let id = AssertionId::fresh();
        self.graph.assertions.push(Assertion {
            id,
            kind: "editorial".into(),
            reason: "a public reason".into(),
            name: Some("private-name".into()),
            author: Some("private-author".into()),
            statement: Some("a private statement".into()),
            decision: None,
        });
        id
    }

    /// Makes these rows of the step's first output cite a new assertion.
    pub fn support(&mut self, step: &str, rows: &[Row], fields: &[&str]) -> AssertionId {
        let (assertion, rows) = (self.assertion(), self.set(rows.iter().copied()));
        let fields = fields.iter().map(|field| (*field).into()).collect();
        let run = self.run(step);
        run.account.supports.push(Support {
            output: run.outputs[0],
            assertion,
            rows,
            fields,
            through: vec![],
        });
        assertion
    }

    pub fn editorial(&mut self, name: &str, editorial: Editorial) {
        let Origin::Output(origin) = &mut self.file(name).origin else {
            panic!("{name} is a source")
        };
        origin.editorial = Some(editorial);
    }

    pub fn origin(&mut self, name: &str) -> &mut SourceOrigin {
        let Origin::Source(origin) = &mut self.file(name).origin else {
            panic!("{name} is an output")
        };
        origin
    }

    pub fn id(&self, name: &str) -> FileId {
        self.graph.file_named(name).unwrap().id
    }

    pub fn file(&mut self, name: &str) -> &mut File {
        self.graph
            .files
            .iter_mut()
            .find(|file| file.name == name)
            .unwrap()
    }

    pub fn run(&mut self, step: &str) -> &mut Run {
        self.graph
            .runs
            .iter_mut()
            .find(|run| run.step == step)
            .unwrap()
    }

    pub fn release(&mut self) -> &mut Release {
        self.graph.release.as_mut().unwrap()
    }

    pub fn release_file(&mut self, name: &str) {
        let id = self.id(name);
        self.release().outputs.push(id);
    }

    pub fn try_check(&self, earlier: &[&Bundle], limit: usize) -> Result<Checked> {
        let (graph, store) = (&self.graph, &self.store);
        menba_closure::check(Request {
            withdrawn: None,
            precedent: None,
            graph,
            evidence: store,
            findings: vec![],
            earlier,
            sink: store,
            limit,
        })
    }

    pub fn report(&self) -> Report {
        self.try_check(&[], 0).unwrap().report
    }

    /// Asserts that this set alone blocks, with this count, and gives the rows that it lists.
    #[track_caller]
    pub fn blocked(&self, set: BlockingSet, count: u64) -> Vec<Row> {
        let checked = self.try_check(&[], 0).unwrap();
        let blocking = &checked.report.blocking;
        assert!(blocking.keys().eq(BlockingSet::ALL));
        let filled: Vec<_> = blocking
            .iter()
            .filter(|(_, it)| it.count > 0)
            .map(|(set, it)| (*set, it.count))
            .collect();
        assert_eq!(filled, [(set, count)], "{blocking:#?}");
        assert!(!checked.report.publishable && checked.sealed.is_none());
        blocking[&set]
            .items
            .iter()
            .filter_map(|item| item.row)
            .collect()
    }
}
