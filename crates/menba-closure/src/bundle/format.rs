//! The versions of the bundle format.

menba_model::vocabulary! {
    /// A bundle is judged by the rules of its own format, so that it stays valid.
    #[non_exhaustive]
    BundleFormat {
        V1 = "menba-bundle-v1",
        V2 = "menba-bundle-v2",
    }
}

impl BundleFormat {
    /// The format that `check` seals.
    pub const CURRENT: Self = Self::V2;

    pub(crate) const fn disclosure_policy(self) -> &'static str {
        match self {
            Self::V1 => "menba-disclosure-policy-v1",
            Self::V2 => "menba-disclosure-policy-v2",
        }
    }
}
