//! Tells a record that came back changed from one that did not come back.

use std::collections::{HashMap, HashSet};

use menba_records::Row;

use super::print::{Seen, are_alike, field_print};

/// How many records are looked for among all the new ones, where nothing names their twin.
const MOST_SEARCHED: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Fate {
    Back,
    Changed(Vec<Difference>),
    Absent,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Difference {
    pub field: String,
    pub recorded: String,
    pub rerun: String,
}

pub(super) struct Pairing<'a> {
    pub context: &'a [String],
    pub matched: &'a [String],
}

impl Pairing<'_> {
    /// What a record shares with a changed form of itself: its matched fields, and its key.
    pub fn identities(&self, seen: &Seen) -> impl Iterator<Item = u64> + use<> {
        let matched = self.matched.iter();
        let matched = matched.map(|field| field_print(field, seen.value(field)));
        let key = seen.key.iter().enumerate();
        let key = key.map(|(place, value)| field_print("", value).rotate_left(place as u32) | 1);
        let prints = [
            matched.fold(0, u64::wrapping_add),
            key.fold(0, u64::wrapping_add),
        ];
        prints.into_iter().filter(|print| *print != 0)
    }

    /// `novel` are the rerun's records that the recorded run lacks; all of them, if `is_complete`.
    pub fn pair(&self, missing: &[Seen], novel: &[Seen], is_complete: bool) -> HashMap<Row, Fate> {
        let mut named: HashMap<u64, Vec<usize>> = HashMap::new();
        for (place, seen) in novel.iter().enumerate() {
            for identity in self.identities(seen) {
                named.entry(identity).or_default().push(place);
            }
        }
        let prints: Vec<Vec<u64>> = novel.iter().map(|seen| self.prints(seen)).collect();
        // As many new records as lost ones are the lost ones, whatever their fields.
        let stand_in = is_complete && novel.len() == missing.len();
        let mut searches = 0..MOST_SEARCHED;
        let mut fates = HashMap::new();
        for (turn, seen) in missing.iter().enumerate() {
            let own: HashSet<u64> = self.prints(seen).into_iter().collect();
            let likeness = |place: &usize| {
                let shared = prints[*place].iter().filter(|it| own.contains(it));
                (shared.count(), *place == turn)
            };
            let twins = self.identities(seen).filter_map(|it| named.get(&it));
            let twins = twins.flat_map(|twins| twins.iter().take(MOST_SEARCHED));
            let mut twin = twins.copied().max_by_key(likeness);
            let is_plain = twin.is_some_and(|twin| likeness(&twin).0 + 1 >= own.len());
            // A key that counts records names another record, so the likest is the better guess.
            if !is_plain && (twin.is_some() || stand_in) && searches.next().is_some() {
                let likest = (0..novel.len()).max_by_key(likeness);
                let both = likest.into_iter().chain(twin);
                twin = both.max_by_key(|place| likeness(place).0);
            }
            let fate = match twin.map(|twin| self.differences(seen, &novel[twin])) {
                None => Fate::Absent,
                Some(differences) if differences.is_empty() => Fate::Back,
                Some(differences) => Fate::Changed(differences),
            };
            fates.insert(seen.row, fate);
        }
        fates
    }

    fn prints(&self, seen: &Seen) -> Vec<u64> {
        let fields = seen
            .fields
            .iter()
            .filter(|it| !self.context.contains(&it.0));
        let prints = fields.map(|(name, value)| field_print(name, value));
        prints.filter(|print| *print != 0).collect()
    }

    fn differences(&self, recorded: &Seen, rerun: &Seen) -> Vec<Difference> {
        let mut named = HashSet::new();
        let fields = recorded.fields.iter().chain(&rerun.fields).map(|it| &it.0);
        fields
            .filter(|field| !self.context.contains(field) && named.insert(*field))
            .filter(|field| !are_alike(recorded.value(field), rerun.value(field)))
            .map(|field| Difference {
                field: field.clone(),
                recorded: recorded.value(field).to_owned(),
                rerun: rerun.value(field).to_owned(),
            })
            .collect()
    }
}
