//! Compares two makings of an output by their records.

use menba_model::{Digest, Result};
use menba_records::{Dataset, Row};

/// The row, and how it differs.
pub(crate) fn first_difference(
    released: &Dataset,
    replayed: &Dataset,
) -> Result<Option<(Row, String)>> {
    let witnesses = |dataset: &Dataset| {
        let mut witnesses: Vec<Digest> = Vec::new();
        let scanned = dataset.scan(&[], |record| {
            record.sha256().map(|witness| witnesses.push(witness))
        });
        (witnesses, scanned)
    };
    let ((then, scanned), (now, rescanned)) =
        rayon::join(|| witnesses(released), || witnesses(replayed));
    scanned?;
    if rescanned.is_ok() && released.columns()? != replayed.columns()? {
        return Ok(Some((1, "the header differs".into())));
    }
    let same = then
        .iter()
        .zip(&now)
        .take_while(|(then, now)| then == now)
        .count();
    let cause = match (then.get(same), now.get(same), rescanned) {
        (Some(_), Some(_), _) => "the record differs".into(),
        (_, None, Err(malformed)) => malformed.to_string(),
        (Some(_), None, Ok(_)) => "the replay ends before this record".into(),
        (None, Some(_), _) => "the replay has more records".into(),
        (None, None, Ok(_)) => return Ok(None),
    };
    Ok(Some((same as Row + 1, cause)))
}
