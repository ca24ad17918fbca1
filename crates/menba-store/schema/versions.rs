// Generated from contract/provenance-contract.yml. Do not edit.

pub(super) const CURRENT: Version = Version { number: 2, root: "10f463d064ee252449da9e3d96528deff2bd6e65cca8ab58d89a18d9506f4b54", sqlite: include_str!("sqlite.sql"), postgres: include_str!("postgres.sql") };

const EARLIER: &[Version] = &[
    Version { number: 1, root: "0f5f1c80a2fa809b30cf3bfa0c8a42fa77e2b6784a84537d989c5def662d92a8", sqlite: include_str!("released/1/sqlite.sql"), postgres: include_str!("released/1/postgres.sql") },
];
