//! The trusted registry: what an approver signs.

use menba_closure::signature::{MANIFEST_NAMESPACE, PublicKey, SigningKey};
use menba_closure::{Policies, Sink, signature};
use menba_model::rows::RegistryEntry;
use menba_model::vocabulary::AuthorityRole;
use menba_model::{
    CandidateId, Code, Digest, Error, Id, LedgerId, ReleaseName, Result, canonical, contract,
    require_format,
};
use menba_store::Blobs;
use menba_workspace::history::authority::Authority;
use serde::{Deserialize, Serialize};

use crate::frozen::{Frozen, SignedManifest, parse};

const FORMAT: &str = "menba-registry-entry-v1";
const NAMESPACE: &str = "menba-approval";

/// Privately binds both roots, both reports, both attestations and both manifests of one version.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    format: String,
    ledger: LedgerId,
    project: String,
    pub release: ReleaseName,
    pub candidate: CandidateId,
    pub private_root: Digest,
    pub public_root: Digest,
    pub report: Digest,
    public_report: Digest,
    attestation: Digest,
    public_attestation: Digest,
    pub audit_manifest: Digest,
    pub signed: SignedManifest,
    policies: Policies,
    pub contract: Digest,
    pub epoch: u64,
    pub authority: Digest,
    pub approver: PublicKey,
}

impl Entry {
    /// Stores both manifests and the public one's signature, and gives the signature's blob.
    pub fn store_manifests(
        release: &ReleaseName,
        frozen: &Frozen,
        key: &SigningKey,
        sink: &dyn Sink,
    ) -> Result<Digest> {
        let (sealed, name) = (frozen.sealed()?, release.to_string());
        let manifest = sealed.manifest(&name);
        sink.put(&sealed.audit_manifest(&name))?;
        sink.put(&manifest)?;
        sink.put(&key.sign(MANIFEST_NAMESPACE, &manifest)?.into_bytes())
    }

    pub fn of(
        release: &ReleaseName,
        frozen: &Frozen,
        authority: &Authority,
        approver: PublicKey,
        signature: Digest,
    ) -> Result<Self> {
        let (sealed, name) = (frozen.sealed()?, release.to_string());
        Ok(Self {
            format: FORMAT.into(),
            ledger: authority.ledger,
            project: frozen.graph().project.clone(),
            release: release.clone(),
            candidate: frozen.id(),
            private_root: sealed.private_root,
            public_root: sealed.public_root,
            report: sealed.report,
            public_report: sealed.public_report,
            attestation: sealed.attestation,
            public_attestation: sealed.public_attestation,
            audit_manifest: Digest::of(&sealed.audit_manifest(&name)),
            signed: SignedManifest {
                manifest: Digest::of(&sealed.manifest(&name)),
                signature,
            },
            policies: frozen.report().policies.clone(),
            contract: contract::root(),
            epoch: authority.epoch,
            authority: authority.root(),
            approver,
        })
    }

    pub fn root(&self) -> Digest {
        canonical::root(FORMAT, self)
    }

    pub fn manifest_id(&self) -> Id {
        Id::derived("menba-release-manifest-v1", &self.audit_manifest)
    }

    pub fn sign(&self, key: &SigningKey) -> Result<RegistryEntry> {
        let time = jiff::Timestamp::now().to_string();
        Ok(RegistryEntry {
            id: Id::derived(FORMAT, self),
            project: self.project.clone(),
            name: self.release.name().into(),
            version: self.release.version().into(),
            candidate_id: self.candidate,
            authority_epoch: self.epoch,
            approver: self.approver.fingerprint(),
            entry: canonical::to_string(self),
            entry_root: self.root(),
            signature: key.sign(NAMESPACE, &canonical::envelope(FORMAT, self))?,
            details: canonical::to_string(&serde_json::json!({ "time": time })),
        })
    }

    /// The entry in a row, if its approver really signed it.
    pub fn read(row: &RegistryEntry) -> Result<Self> {
        let entry: Self = parse("a registry entry", row.entry.as_bytes())?;
        require_format(&entry.format, FORMAT)?;
        let signed = canonical::envelope(FORMAT, &entry);
        let signer = signature::verify(NAMESPACE, &signed, row.signature.as_bytes());
        if signer.ok() != Some(entry.approver) || entry.root() != row.entry_root {
            return Err(entry.damaged("is not what its approver signed"));
        }
        Ok(entry)
    }

    /// Whether the approval still stands. The transaction that publishes asks again.
    pub fn require_current(&self, authority: &Authority) -> Result<()> {
        let again = format!(
            "a current approver repeats `menba approve {} --candidate {}`",
            self.release, self.candidate
        );
        let refusal = |code, cause: String| {
            let message = format!("the approval of `{}` is void: {cause}", self.release);
            Err(Error::refused(code, message).with_hint(again))
        };
        if (authority.require(&self.approver, AuthorityRole::Approver)).is_err() {
            let key = self.approver.fingerprint();
            refusal(Code::RevokedKey, format!("its key {key} was revoked"))
        } else if self.authority != authority.root() {
            let (then, now) = (self.epoch, authority.epoch);
            let cause = format!("it was given in authority epoch {then}, and this is epoch {now}");
            refusal(Code::StaleEpoch, cause)
        } else if self.contract != contract::root() {
            refusal(
                Code::StaleContract,
                "it was given under another contract".into(),
            )
        } else {
            Ok(())
        }
    }

    /// Derives the entry afresh from the candidate, and checks the signature that would go out.
    pub fn verify(
        &self,
        release: &ReleaseName,
        frozen: &Frozen,
        authority: &Authority,
        blobs: &Blobs,
    ) -> Result<()> {
        let SignedManifest {
            manifest,
            signature,
        } = self.signed;
        if *self != Self::of(release, frozen, authority, self.approver, signature)? {
            return Err(self.damaged("does not bind this candidate, version and ledger"));
        }
        let (manifest, signature) = (blobs.read(manifest)?, blobs.read(signature)?);
        let signer = signature::verify(MANIFEST_NAMESPACE, &manifest, &signature);
        if signer.ok() != Some(self.approver) {
            return Err(self.damaged("has a manifest that its approver did not sign"));
        }
        Ok(())
    }

    fn damaged(&self, cause: &str) -> Error {
        Error::integrity(format!(
            "the registry's entry for `{}` {cause}",
            self.release
        ))
        .with_hint("restore the ledger from a backup")
    }
}
