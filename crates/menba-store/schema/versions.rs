// Generated from contract/provenance-contract.yml. Do not edit.

pub(super) const CURRENT: Version = Version { number: 2, root: "bc0e6cba8a84116e2c46f6991d371dfeb605909100acf8c027f2ad6d4d5e1c1b", sqlite: include_str!("sqlite.sql"), postgres: include_str!("postgres.sql") };

const EARLIER: &[Version] = &[
    Version { number: 1, root: "0f5f1c80a2fa809b30cf3bfa0c8a42fa77e2b6784a84537d989c5def662d92a8", sqlite: include_str!("released/1/sqlite.sql"), postgres: include_str!("released/1/postgres.sql") },
];
