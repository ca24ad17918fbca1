//! An in-toto statement of SLSA provenance, in a signed DSSE envelope.

use std::io::Write;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use menba_closure::graph::{File, Run};
use menba_closure::signature::SigningKey;
use menba_closure::{Bundle, MANIFEST};
use menba_model::{Result, canonical};
use serde_json::{Value, json};

use crate::Export;
use crate::files::{PARTS_ROOT, data_path, is_single, segment};
use crate::json::pruned;
use crate::target::Target;

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

impl Export {
    /// Writes the envelope on one line, which makes the file an attestation bundle too.
    pub fn in_toto(&self, key: &SigningKey, out: &Path) -> Result<()> {
        let payload = canonical::to_vec(&pruned(self.statement()?));
        let envelope = json!({
            "payloadType": PAYLOAD_TYPE,
            "payload": BASE64.encode(&payload),
            "signatures": [{
                "keyid": key.public_key().fingerprint(),
                "sig": BASE64.encode(key.sign_dsse(PAYLOAD_TYPE, &payload)?),
            }],
        });
        Target::claim(out, self.readers())?.write_file(|out| writeln!(out, "{envelope}"))
    }

    fn statement(&self) -> Result<Value> {
        let graph = self.graph();
        let manifest = self.bundle().and_then(Bundle::manifest_digest);
        let parts = self.output_parts()?.into_iter();
        let subject: Value = parts
            .map(|(.., part)| (data_path(part), part.sha256))
            .chain(manifest.map(|digest| (MANIFEST.into(), digest)))
            .map(|(name, digest)| json!({ "name": name, "digest": { "sha256": digest } }))
            .collect();
        let opaque = self.opaque_sources().map(|source| {
            json!({
                "uri": format!("urn:uuid:{}", source.id),
                "annotations": { "class": source.class, "attribution": source.attribution },
            })
        });
        let files = graph.files.iter().filter_map(|file| self.dependency(file));
        let steps = graph.runs.iter().map(|run| self.step(run));
        let periods = || graph.runs.iter().filter_map(|run| self.period(run));
        let (started, finished) = (
            periods().map(|it| &it.started).min(),
            periods().map(|it| &it.finished).max(),
        );
        Ok(json!({
            "_type": "https://in-toto.io/Statement/v1",
            "subject": subject,
            "predicateType": "https://slsa.dev/provenance/v1",
            "predicate": {
                "buildDefinition": {
                    "buildType": "urn:menba:build:v1",
                    "externalParameters": {
                        "project": graph.project,
                        "release": self.release().map(|release| &release.name),
                        "version": self.version(),
                    },
                    "internalParameters": {
                        "steps": steps.collect::<Result<Value>>()?,
                        "limitations": self.release().map(|release| &release.limitations),
                    },
                    "resolvedDependencies": files.chain(opaque).collect::<Value>(),
                },
                "runDetails": {
                    "builder": { "id": format!("urn:menba:project:{}", segment(&graph.project)) },
                    "metadata": started.map(|_| json!({ "startedOn": started, "finishedOn": finished })),
                },
            },
        }))
    }

    /// `None` for an output.
    fn dependency(&self, file: &File) -> Option<Value> {
        let source = self.source_of(file)?;
        let algorithm = if is_single(file) {
            "sha256"
        } else {
            PARTS_ROOT
        };
        Some(json!({
            "name": file.name,
            "digest": { algorithm: file.sha256 },
            "annotations": {
                "source": source.name,
                "class": file.as_source()?.class,
                "url": source.url,
                "version": source.version,
                "commit": source.commit,
                "license": source.license,
                "attribution": source.attribution,
            },
        }))
    }

    fn step(&self, run: &Run) -> Result<Value> {
        let name = |id| Ok(self.file(id)?.name.as_str());
        let inputs = run.inputs.iter().map(|input| name(input.file));
        let outputs = run.outputs.iter().copied().map(name);
        Ok(json!({
            "name": run.step,
            "run": run.id,
            "kind": run.kind,
            "sandbox": run.sandbox,
            "inputs": inputs.collect::<Result<Value>>()?,
            "outputs": outputs.collect::<Result<Value>>()?,
        }))
    }
}
