//! Licences and release names, which several maps hold.

use menba_model::{ReleaseName, Result};

use crate::yaml::Node;

pub(crate) fn license(node: &Node) -> Result<String> {
    let text = node.string()?;
    match menba_closure::check_license(&text) {
        Ok(()) => Ok(text),
        Err(cause) => Err(node.unknown(
            format!(
                "`{text}` is not an SPDX licence expression: {}",
                cause.message()
            ),
            spdx::identifiers::LICENSES
                .iter()
                .map(|license| license.name),
            "use an SPDX id such as `CC-BY-4.0`, or `LicenseRef-NAME` for terms of your own",
        )),
    }
}

pub(crate) fn versioned_name(node: &Node) -> Result<String> {
    let text = node.string()?;
    match text.parse::<ReleaseName>() {
        Ok(_) => Ok(text),
        Err(_) => Err(node.error(
            format!("`{text}` does not name one version of a release"),
            "write `NAME@VERSION`, such as `regions@1`",
        )),
    }
}
