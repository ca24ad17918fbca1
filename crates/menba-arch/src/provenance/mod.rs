//! The provenance graph: the run, its agent, the sources that it read and the graphs that it wrote.

mod git;
pub(crate) mod identity;
mod metadata;

use std::collections::HashSet;

use jiff::{Timestamp, Unit};
use menba_model::prov::{self, dct, schema};
use menba_model::{Code, Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use self::identity::{Identity, repository_name};
use crate::context::Context;
use crate::model::Node;
use crate::revision::{self, Revision};
use crate::sources::{SourceId, folder_of};
use crate::writer::Writer;
use crate::{Notation, Options, RunTimestamp, iri};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
/// Keeps a person's segment usable as a file name.
const MAX_ADDRESS_SEGMENT: usize = 200;

/// A named graph that was written, and the sources that it was lifted from.
pub(crate) struct Bundle {
    pub iri: String,
    pub sources: Vec<SourceId>,
}

pub(crate) struct Run {
    pub identities: Vec<Identity>,
    /// `{base}provenance`.
    namespace: String,
    token: String,
    iri: String,
    agent: Node,
    job_url: Option<String>,
    timestamp: RunTimestamp,
    started: Option<Timestamp>,
}

pub(crate) fn now() -> Timestamp {
    let now = Timestamp::now();
    now.round(Unit::Millisecond).unwrap_or(now)
}

impl Run {
    pub fn new(cx: &mut Context<'_>, clock: Timestamp) -> Result<Self> {
        let options = cx.options;
        let first = &cx.sources.all[cx.inputs[0].sources[0]].canonical;
        let checkout = git::describe(options, folder_of(first))?;
        let identities = identity::identify(cx, &checkout)?;
        let default = if options.is_step() {
            RunTimestamp::None
        } else {
            RunTimestamp::Now
        };
        let timestamp = options.run_timestamp.unwrap_or(default);
        let started = match timestamp {
            RunTimestamp::Now => Some(clock),
            RunTimestamp::None => None,
            RunTimestamp::Commit => {
                let pulled = identities
                    .iter()
                    .filter_map(|source| source.origin.revision.time)
                    .max();
                Some(checkout.revision.time.or(pulled).ok_or_else(|| {
                    Error::input(Code::NoCommitTime, "--run-timestamp commit needs the time of a commit")
                        .with_hint("add --git-provenance auto or --source-commit-time, or use --run-timestamp none")
                })?)
            }
        };
        let namespace = format!("{}provenance", cx.base);
        let agent = agent(options, &namespace)?;
        let key = match (&checkout.job_url, started) {
            (Some(url), _) => url.clone(),
            (None, Some(time)) => format!("{time}\0{}", agent.iri),
            // With neither, what it read is all that tells one run from another.
            (None, None) => identities.iter().fold(agent.iri.clone(), |key, source| {
                key + "\0" + &source.revision_key + "\0" + &source.sha256
            }),
        };
        let token = iri::digest(&key, 8);
        Ok(Self {
            iri: format!("{namespace}/run/{token}"),
            job_url: checkout.job_url,
            identities,
            namespace,
            token,
            agent,
            timestamp,
            started,
        })
    }

    fn source_iri(&self, source: SourceId) -> String {
        format!(
            "{}/source/{}",
            self.namespace, self.identities[source].revision_key
        )
    }

    fn derivation_iri(&self, source: SourceId) -> String {
        let key = &self.identities[source].revision_key;
        format!("{}/derivation/{key}/{}", self.namespace, self.token)
    }

    /// Says that the run made `iri` from `sources`, in the plain and in the qualified form.
    fn output(&self, iri: &str, sources: &[SourceId]) -> Node {
        let mut node = Node::new(iri);
        node.link(prov::WAS_GENERATED_BY, self.iri.clone());
        for source in sources {
            node.link(prov::WAS_DERIVED_FROM, self.source_iri(*source));
        }
        for source in sources {
            node.link(prov::QUALIFIED_DERIVATION, self.derivation_iri(*source));
        }
        node
    }

    fn cite(&self, output: &mut Node, source: SourceId) {
        let identity = &self.identities[source];
        match identity.blob_url().or_else(|| identity.origin.api.clone()) {
            Some(url) => output.link(dct::SOURCE, url),
            None => output.text(
                dct::SOURCE,
                identity.path.rsplit('/').next().unwrap_or_default(),
            ),
        };
    }

    /// Writes the provenance graph, which describes `bundles` and itself.
    pub fn write(&self, cx: &Context<'_>, mut bundles: Vec<Bundle>, out: &mut Writer<'_>) {
        let graph = format!("{}/graph/provenance", cx.namespace);
        out.begin_graph(&graph);
        bundles.push(Bundle {
            iri: graph,
            sources: cx.index.source.into_iter().collect(),
        });
        let ended = match self.timestamp {
            RunTimestamp::Now => self.started.max(Some(now())),
            RunTimestamp::Commit | RunTimestamp::None => self.started,
        };

        let mut run = Node::new(&self.iri);
        run.a(prov::ACTIVITY);
        time(&mut run, prov::STARTED_AT_TIME, self.started);
        time(&mut run, prov::ENDED_AT_TIME, ended);
        run.link(prov::WAS_ASSOCIATED_WITH, self.agent.iri.clone());
        run.maybe(dct::IDENTIFIER, self.job_url.as_deref());
        for source in 0..self.identities.len() {
            run.link(prov::USED, self.source_iri(source));
        }
        out.node(&run);
        out.node(&self.agent);

        let mut described = HashSet::new();
        for source in 0..self.identities.len() {
            for node in self.describe_source(source, cx.options) {
                if described.insert(node.clone()) {
                    out.node(&node);
                }
            }
        }
        for bundle in bundles {
            let mut node = self.output(&bundle.iri, &bundle.sources);
            time(node.a(prov::BUNDLE), prov::GENERATED_AT_TIME, ended);
            out.node(&node);
        }
        self.write_outputs(cx, ended, out);
        metadata::write(cx, out);
    }

    /// The derivation is stated of each view, and of the model for an input that has none.
    fn write_outputs(&self, cx: &Context<'_>, ended: Option<Timestamp>, out: &mut Writer<'_>) {
        let mut without_view = Vec::new();
        for input in &cx.inputs {
            let sources: Vec<_> = input.sources.iter().copied().collect();
            for (view, _) in input.views() {
                let mut node = self.output(&view.node.iri, &sources);
                self.cite(&mut node, sources[0]);
                out.node(&node);
            }
            if input.views().next().is_none() {
                without_view.extend(&sources);
            }
            if cx.options.notation == Notation::Backstage {
                let mut derived = self.output("", &sources);
                for concept in &input.concepts {
                    derived.iri.clone_from(&concept.node.iri);
                    out.node(&derived);
                }
            }
        }
        let mut model = self.output(&cx.model.iri, &without_view);
        time(&mut model, prov::GENERATED_AT_TIME, ended);
        for source in without_view {
            self.cite(&mut model, source);
        }
        // Many descriptors have the same file name.
        let mut stated = HashSet::new();
        model.facts.retain(|fact| stated.insert(fact.clone()));
        // Other graphs may name the model by its bare namespace. These triples join their
        // statements to it, and tell which of the two IRIs to prefer.
        out.node(model.link(term!(dct:replaces), cx.namespace.clone()));
        let mut alias = Node::new(&cx.namespace);
        alias.link(term!(owl:sameAs), model.iri.clone());
        out.node(alias.link(term!(dct:isReplacedBy), model.iri));
    }

    fn describe_source(&self, source: SourceId, options: &Options) -> Vec<Node> {
        let identity = &self.identities[source];
        let (origin, revision) = (&identity.origin, &identity.origin.revision);
        let mut derivation = Node::new(self.derivation_iri(source));
        derivation
            .a(prov::DERIVATION)
            .link(prov::ENTITY_PROPERTY, self.source_iri(source))
            .link(prov::HAD_ACTIVITY, self.iri.clone());
        let mut nodes = vec![derivation];

        let mut file = Node::new(self.source_iri(source));
        file.a(prov::ENTITY)
            .text(schema::NAME, &identity.path)
            .text(schema::SHA256, &identity.sha256)
            .maybe(dct::IDENTIFIER, revision.commit.as_deref());
        if let Some(url) = &revision.repository {
            file.link(dct::IS_PART_OF, url.clone());
            let mut repository = Node::new(url);
            repository
                .a(prov::COLLECTION)
                .text(schema::NAME, repository_name(url));
            nodes.push(repository);
        }
        for (predicate, url) in [
            (prov::ALTERNATE_OF, identity.blob_url()),
            (prov::SPECIALIZATION_OF, origin.api.clone()),
        ] {
            if let Some(url) = url {
                let mut other = Node::new(&url);
                other.a(prov::ENTITY);
                nodes.push(other);
                file.link(predicate, url);
            }
        }
        if origin.api.is_some() {
            file.maybe(schema::VERSION, origin.etag.as_deref());
            time(&mut file, prov::GENERATED_AT_TIME, origin.retrieved_at);
        }
        if let Some(short) = &identity.short_commit {
            let mut commit = Node::new(format!("{}/commit/{short}", self.namespace));
            file.link(prov::WAS_GENERATED_BY, commit.iri.clone());
            commit
                .a(prov::ACTIVITY)
                .maybe(dct::IDENTIFIER, revision.commit.as_deref());
            if self.timestamp != RunTimestamp::None {
                time(&mut commit, prov::ENDED_AT_TIME, revision.time);
            }
            if let Some(page) = revision.page("commit") {
                commit.link(schema::URL, page);
            }
            if let Some(person) = self.person(revision, options) {
                commit.link(prov::WAS_ASSOCIATED_WITH, person.iri.clone());
                nodes.push(person);
            }
            nodes.push(commit);
        }
        nodes.insert(0, file);
        nodes
    }

    /// What a step writes may be released, so it holds no address.
    fn person(&self, revision: &Revision, options: &Options) -> Option<Node> {
        let address = revision.address.as_deref().filter(|_| !options.is_step());
        let key = match address {
            Some(address) => address_segment(address),
            None => iri::digest(revision.author.as_ref()?, 8),
        };
        let mut person = Node::new(format!("{}/person/{key}", self.namespace));
        person
            .a(prov::PERSON)
            .maybe(schema::NAME, revision.author.as_deref())
            .maybe(schema::EMAIL, address);
        Some(person)
    }
}

fn time(node: &mut Node, predicate: &'static str, time: Option<Timestamp>) {
    if let Some(time) = time {
        node.typed(predicate, time, term!(xsd:dateTime));
    }
}

fn address_segment(address: &str) -> String {
    let encoded = utf8_percent_encode(address, RESERVED).to_string();
    if encoded.len() <= MAX_ADDRESS_SEGMENT {
        return encoded;
    }
    let prefix = &encoded[..MAX_ADDRESS_SEGMENT - 65];
    let broken_escape = prefix.rfind('%').filter(|at| at + 3 > prefix.len());
    format!(
        "{}-{}",
        &prefix[..broken_escape.unwrap_or(prefix.len())],
        iri::digest(address, 64)
    )
}

fn agent(options: &Options, namespace: &str) -> Result<Node> {
    let converter = options.notation.profile().converter;
    let candidates = [
        options.image_ref.as_deref(),
        options.variable("LA_IMAGE_REF"),
        options.variable("CI_JOB_IMAGE"),
        options.build.image_ref.as_deref(),
    ];
    let image = candidates
        .into_iter()
        .flatten()
        .find(|image| !image.is_empty());
    let key = image.map_or_else(|| format!("{converter}:{VERSION}"), str::to_owned);
    let mut agent = Node::new(format!("{namespace}/agent/{}", iri::digest(&key, 8)));
    agent
        .a(prov::SOFTWARE_AGENT)
        .a(schema::SOFTWARE_APPLICATION)
        .text(schema::NAME, converter)
        .text(schema::SOFTWARE_VERSION, VERSION)
        .maybe(dct::IDENTIFIER, image);
    if let Some(commit) = &options.build.source_revision {
        let commit = revision::commit_id(commit)?;
        let revision = Revision {
            repository: options
                .build
                .source_url
                .as_deref()
                .map(revision::repository_url)
                .transpose()?,
            commit: Some(commit.clone()),
            ..Revision::default()
        };
        // A Software Heritage identifier names a commit without naming a host.
        agent.link(
            schema::URL,
            revision
                .page("commit")
                .unwrap_or(format!("swh:1:rev:{commit}")),
        );
    }
    Ok(agent)
}
